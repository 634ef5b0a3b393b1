// Package catalog loads and validates file-based and ConfigMap catalogs.
package catalog

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/blang/semver/v4"
	registryapi "github.com/operator-framework/operator-registry/pkg/api"
)

// Catalog is a valid set of packages, by name. It must not be changed once it is served.
type Catalog struct {
	Packages map[string]*Package
}

// Package is a package with its channels and bundles, by name.
type Package struct {
	PackageDoc
	Channels    map[string]*Channel
	Bundles     map[string]*Bundle
	Deprecation *registryapi.Deprecation
}

// Channel is an upgrade graph. Each of its entries names a bundle of the package.
type Channel struct {
	ChannelDoc
	Head        string
	Deprecation *registryapi.Deprecation
}

// Sorted returns the packages, channels or bundles of a map in the order of their names.
func Sorted[T any](byName map[string]*T) []*T {
	values := make([]*T, 0, len(byName))
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		values = append(values, byName[name])
	}
	return values
}

// New validates documents as opm does and joins them into a catalog. It reports every fault found.
func New(documents Documents) (*Catalog, error) {
	c := &Catalog{Packages: map[string]*Package{}}
	var faults []error
	for _, doc := range documents.Packages {
		faults = append(faults, c.addPackage(doc))
	}
	for _, doc := range documents.Bundles {
		faults = append(faults, c.inPackage(doc.Package, func(p *Package) error { return p.addBundle(doc) }))
	}
	// A bundle that was refused would also be reported as missing from its channels, and so on.
	if err := errors.Join(faults...); err != nil {
		return nil, err
	}
	for _, doc := range documents.Channels {
		faults = append(faults, c.inPackage(doc.Package, func(p *Package) error { return p.addChannel(doc) }))
	}
	if err := errors.Join(faults...); err != nil {
		return nil, err
	}
	for _, doc := range documents.Deprecations {
		faults = append(faults, c.inPackage(doc.Package, func(p *Package) error { return p.deprecate(doc) }))
	}
	for _, p := range Sorted(c.Packages) {
		faults = append(faults, c.inPackage(p.Name, (*Package).validate))
	}
	if err := errors.Join(faults...); err != nil {
		return nil, err
	}
	return c, nil
}

func (c *Catalog) addPackage(doc PackageDoc) error {
	if doc.Name == "" || c.Packages[doc.Name] != nil {
		return fmt.Errorf("package name %q is empty or used twice", doc.Name)
	}
	c.Packages[doc.Name] = &Package{PackageDoc: doc, Channels: map[string]*Channel{}, Bundles: map[string]*Bundle{}}
	return nil
}

func (c *Catalog) inPackage(name string, do func(*Package) error) error {
	if c.Packages[name] == nil {
		return fmt.Errorf("package %q has no %s document", name, SchemaPackage)
	}
	if err := do(c.Packages[name]); err != nil {
		return fmt.Errorf("package %q: %w", name, err)
	}
	return nil
}

func (p *Package) addChannel(doc ChannelDoc) error {
	if doc.Name == "" || p.Channels[doc.Name] != nil {
		return fmt.Errorf("channel name %q is empty or used twice", doc.Name)
	}
	head, err := p.head(doc.Entries)
	if err != nil {
		return fmt.Errorf("channel %q: %w", doc.Name, err)
	}
	p.Channels[doc.Name] = &Channel{ChannelDoc: doc, Head: head}
	return nil
}

func (p *Package) deprecate(doc DeprecationsDoc) error {
	for _, entry := range doc.Entries {
		deprecation := &registryapi.Deprecation{Message: entry.Message}
		switch ref := entry.Reference; {
		case ref.Schema == SchemaPackage:
			p.Deprecation = deprecation
		case ref.Schema == SchemaChannel && p.Channels[ref.Name] != nil:
			p.Channels[ref.Name].Deprecation = deprecation
		case ref.Schema == SchemaBundle && p.Bundles[ref.Name] != nil:
			p.Bundles[ref.Name].API.Deprecation = deprecation
		default:
			return fmt.Errorf("cannot deprecate %s %q, which it does not have", ref.Schema, ref.Name)
		}
	}
	return nil
}

func (p *Package) validate() error {
	if p.Channels[p.DefaultChannel] == nil {
		return fmt.Errorf("the default channel %q is not one of its channels", p.DefaultChannel)
	}
	unlisted := maps.Clone(p.Bundles)
	for _, channel := range p.Channels {
		for _, entry := range channel.Entries {
			delete(unlisted, entry.Name)
		}
	}
	if len(unlisted) > 0 {
		return fmt.Errorf("bundles %q are in no channel", slices.Sorted(maps.Keys(unlisted)))
	}
	return nil
}

// head returns the one entry that no other replaces or skips, provided that every other entry is
// either skipped or on the chain of replacements that leads to it.
func (p *Package) head(entries []ChannelEntry) (string, error) {
	replaces := map[string]string{}
	replaced, skipped := map[string]bool{}, map[string]bool{}
	for _, entry := range entries {
		if _, twice := replaces[entry.Name]; twice || p.Bundles[entry.Name] == nil {
			return "", fmt.Errorf("entry %q is listed twice or has no bundle", entry.Name)
		}
		if entry.SkipRange != "" {
			if _, err := semver.ParseRange(entry.SkipRange); err != nil {
				return "", fmt.Errorf("entry %q: skipRange %q: %w", entry.Name, entry.SkipRange, err)
			}
		}
		replaces[entry.Name], replaced[entry.Replaces] = entry.Replaces, true
		for _, name := range entry.Skips {
			skipped[name] = true
		}
	}
	heads := namesWhere(entries, func(name string) bool { return !replaced[name] && !skipped[name] })
	if len(heads) == 0 {
		return "", fmt.Errorf("it has no head: its %d entries all are replaced or skipped", len(entries))
	}
	if len(heads) > 1 {
		return "", fmt.Errorf("nothing replaces or skips %q, so all but one of them are stranded", heads)
	}
	chain := map[string]bool{}
	for name := heads[0]; name != "" && !skipped[name]; name = replaces[name] {
		if chain[name] {
			return "", fmt.Errorf("its replacements form a cycle through %q", name)
		}
		chain[name] = true
	}
	if stranded := namesWhere(entries, func(name string) bool { return !chain[name] && !skipped[name] }); stranded != nil {
		return "", fmt.Errorf("%q are stranded: no upgrade leads from them to the head %q", stranded, heads[0])
	}
	return heads[0], nil
}

func namesWhere(entries []ChannelEntry, keep func(name string) bool) []string {
	var names []string
	for _, entry := range entries {
		if keep(entry.Name) {
			names = append(names, entry.Name)
		}
	}
	slices.Sort(names)
	return names
}
