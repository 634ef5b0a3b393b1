// Package catalog loads and validates file-based and ConfigMap catalogs.
package catalog

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/olmconform/olmconform/internal/registryapi"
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
