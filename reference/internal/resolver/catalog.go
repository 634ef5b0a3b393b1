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

	"github.com/olmconform/olmconform/reference/internal/lists"
)

// Catalog is a catalog's content, indexed once for every namespace that resolves against it.
type Catalog struct {
	// channels is in the order of preference: default channels first, then by package and name.
	channels  []*channel
	byPackage map[string][]*channel
	// providers remembers the operators that match a requirement, by its text.
	providers sync.Map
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

// NewCatalog indexes what a registry serves. Both maps are by package name.
func NewCatalog(packages map[string]*registryapi.Package, bundles map[string][]*registryapi.Bundle) *Catalog {
	c := &Catalog{byPackage: map[string][]*channel{}}
	for pkg, entries := range bundles {
		byChannel := map[string][]*Operator{}
		for _, bundle := range entries {
			byChannel[bundle.ChannelName] = append(byChannel[bundle.ChannelName], fromBundle(bundle, c))
		}
		for name, operators := range byChannel {
			ch := &channel{pkg: pkg, name: name, isDefault: name == packages[pkg].GetDefaultChannelName(), entries: operators}
			ch.chain, ch.err = chainOf(operators)
			c.channels = append(c.channels, ch)
		}
	}
	slices.SortFunc(c.channels, func(a, b *channel) int {
		return cmp.Or(trueFirst(a.isDefault, b.isDefault), cmp.Compare(a.pkg, b.pkg), cmp.Compare(a.name, b.name))
	})
	for _, ch := range c.channels {
		c.byPackage[ch.pkg] = append(c.byPackage[ch.pkg], ch)
	}
	return c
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
		inRange, err := semver.ParseRange(o.Bundle.SkipRange)
		if o.Bundle.Replaces == current.Name || slices.Contains(o.Bundle.Skips, current.Name) || err == nil && inRange(*current.version) {
			upgrades = append(upgrades, o)
		}
	}
	return upgrades
}

// providersOf returns the catalog's operators that meet r, best first.
func (c *Catalog) providersOf(r requirement) []*Operator {
	if known, ok := c.providers.Load(r.text); ok {
		return known.([]*Operator)
	}
	providers := lists.FlatMap(c.channels, func(ch *channel) []*Operator { return lists.Filter(ch.chain, r.matches) })
	c.providers.Store(r.text, providers)
	return providers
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
