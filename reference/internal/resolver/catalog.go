package resolver

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/blang/semver/v4"
	registryapi "github.com/operator-framework/operator-registry/pkg/api"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/lru"
)

// rememberedScans is for how many requirements a catalog keeps the result of testing every operator.
const rememberedScans = 1024

// Catalog is a catalog's content, indexed once for every namespace that resolves against it.
type Catalog struct {
	packages map[string]*registryapi.Package
	// index fills the fields below when a resolution first needs them.
	index func()

	// byPackage has each package's default channel first, and the others by name.
	byPackage map[string][]*channel
	// offered is in the order of preference: default channels first, then by package and channel, each from its head.
	offered []*Operator
	// byKey divides offered by the keys of requirements.
	byKey map[string][]*Operator
	// scans has the providers of requirements without a key, by their text.
	scans *lru.Cache
}

type channel struct {
	pkg, name string
	isDefault bool
	entries   []*Operator
	// chain runs from the head along replaces, without the entries that are skipped.
	chain []*Operator
	// err says why the channel has no chain.
	err error
}

// NewCatalog takes what a registry serves. Both maps are by package name, and packages may lack some.
func NewCatalog(packages map[string]*registryapi.Package, bundles map[string][]*registryapi.Bundle) *Catalog {
	c := &Catalog{packages: packages, byPackage: map[string][]*channel{}, byKey: map[string][]*Operator{}, scans: lru.New(rememberedScans)}
	c.index = sync.OnceFunc(func() {
		for _, ch := range c.channelsOf(bundles) {
			c.byPackage[ch.pkg] = append(c.byPackage[ch.pkg], ch)
			c.offered = append(c.offered, ch.chain...)
		}
		for _, g := range groupBy(c.offered, keysOf) {
			c.byKey[g.key] = g.members
		}
	})
	return c
}

func (c *Catalog) channelsOf(bundles map[string][]*registryapi.Bundle) []*channel {
	var channels []*channel
	for pkg, entries := range bundles {
		byChannel := map[string][]*Operator{}
		for _, bundle := range entries {
			byChannel[bundle.ChannelName] = append(byChannel[bundle.ChannelName], fromBundle(bundle, c))
		}
		for name, operators := range byChannel {
			// Any channel of a package that is not described may be its default, so none gives way to another package.
			isDefault := !c.isDescribed(pkg) || name == c.packages[pkg].GetDefaultChannelName()
			ch := &channel{pkg: pkg, name: name, isDefault: isDefault, entries: operators}
			ch.chain, ch.err = chainOf(operators)
			channels = append(channels, ch)
		}
	}
	slices.SortFunc(channels, func(a, b *channel) int {
		return cmp.Or(trueFirst(a.isDefault, b.isDefault), cmp.Compare(a.pkg, b.pkg), cmp.Compare(a.name, b.name))
	})
	return channels
}

func (c *Catalog) isDescribed(pkg string) bool {
	return c.packages[pkg] != nil
}

// chainOf orders a channel's entries from its head, which nothing replaces or skips.
func chainOf(entries []*Operator) ([]*Operator, error) {
	byName := map[string]*Operator{}
	replaced, skipped := sets.New[string](), sets.New[string]()
	for _, o := range entries {
		byName[o.Name] = o
		replaced.Insert(o.Bundle.Replaces)
		skipped.Insert(o.Bundle.Skips...)
	}
	heads := slices.DeleteFunc(slices.Sorted(maps.Keys(byName)), func(name string) bool {
		return replaced.Has(name) || skipped.Has(name)
	})
	if len(heads) != 1 {
		found := fmt.Sprintf("%d [%s]", len(heads), strings.Join(heads, ", "))
		return nil, fmt.Errorf("needs one head, an entry that no other replaces or skips, but has %s", found)
	}
	var chain []*Operator
	seen := sets.New[*Operator]()
	for o := byName[heads[0]]; o != nil; o = byName[o.Bundle.Replaces] {
		if seen.Has(o) {
			return nil, fmt.Errorf("has a cycle of replacements through %s", o.Name)
		}
		seen.Insert(o)
		if !skipped.Has(o.Name) {
			chain = append(chain, o)
		}
	}
	return chain, nil
}

// upgradesOf returns the entries that may replace current, nearest to the head first.
func (ch *channel) upgradesOf(current *Operator) []*Operator {
	var upgrades []*Operator
	for _, o := range ch.chain {
		if o.Name == current.Name {
			break // However wide a skipRange is, it never leads back down the chain.
		}
		if o.Bundle.Replaces == current.Name || slices.Contains(o.Bundle.Skips, current.Name) || o.skipsByRange(current.version) {
			upgrades = append(upgrades, o)
		}
	}
	return upgrades
}

// skipsByRange never leads to an earlier version. Unlike an edge that names a CSV,
// a range such as ">=1.0.0" does not show that the author meant a later one too.
func (o *Operator) skipsByRange(version *semver.Version) bool {
	if o.Bundle.SkipRange == "" || version == nil || o.version != nil && o.version.LT(*version) {
		return false
	}
	inRange, err := semver.ParseRange(o.Bundle.SkipRange)
	return err == nil && inRange(*version)
}

// providersOf returns the catalog's operators that meet r, best first.
func (c *Catalog) providersOf(r requirement, proceed func() error) ([]*Operator, error) {
	if known, ok := c.scans.Get(r.text); ok {
		return known.([]*Operator), nil
	}
	candidates := c.offered
	if r.key != "" {
		candidates = c.byKey[r.key]
	}
	var providers []*Operator
	for _, o := range candidates {
		if err := proceed(); err != nil {
			return nil, err
		}
		if r.matches(o) {
			providers = append(providers, o)
		}
	}
	if r.key == "" {
		c.scans.Add(r.text, providers)
	}
	return providers, nil
}

// trueFirst compares two booleans for sorting.
func trueFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	}
	return 1
}
