// Package catalog loads file-based and ConfigMap catalogs into operator-registry's model, and indexes them for serving.
package catalog

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/operator-framework/operator-registry/alpha/declcfg"
	"github.com/operator-framework/operator-registry/alpha/model"
	registryapi "github.com/operator-framework/operator-registry/pkg/api"
)

// Catalog is a valid set of packages, by name. It must not be changed once it is served.
type Catalog struct {
	Packages map[string]*Package
}

// Package is a package with its channels and bundles, by name.
type Package struct {
	Name, DefaultChannel string
	Channels             map[string]*Channel
	Bundles              map[string]*Bundle
	Deprecation          *model.Deprecation
}

// Channel is an upgrade graph. Each of its entries names a bundle of the package, oldest first.
type Channel struct {
	Name, Head  string
	Entries     []ChannelEntry
	Deprecation *model.Deprecation
}

// ChannelEntry places a bundle in a channel, with the edges that lead to it.
type ChannelEntry = declcfg.ChannelEntry

// Bundle is one version of a package. Its channel and its edges are those of the first channel that lists it.
type Bundle struct {
	*model.Bundle
	API *registryapi.Bundle
}

// Sorted returns the packages, channels or bundles of a map in the order of their names.
func Sorted[T any](byName map[string]*T) []*T {
	values := make([]*T, 0, len(byName))
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		values = append(values, byName[name])
	}
	return values
}

// New validates a file-based catalog's documents with opm's own code.
func New(documents declcfg.DeclarativeConfig) (*Catalog, error) {
	packages, err := declcfg.ConvertToModel(documents)
	if err != nil {
		return nil, err
	}
	return index(packages)
}

func index(packages model.Model) (*Catalog, error) {
	c := &Catalog{Packages: map[string]*Package{}}
	for _, pkg := range Sorted(packages) {
		p := &Package{
			Name: pkg.Name, DefaultChannel: pkg.DefaultChannel.Name, Deprecation: pkg.Deprecation,
			Channels: map[string]*Channel{}, Bundles: map[string]*Bundle{},
		}
		for _, channel := range Sorted(pkg.Channels) {
			if err := p.addChannel(channel); err != nil {
				return nil, fmt.Errorf("package %q, channel %q: %w", p.Name, channel.Name, err)
			}
		}
		c.Packages[p.Name] = p
	}
	return c, nil
}

func (p *Package) addChannel(channel *model.Channel) error {
	head, err := channel.Head()
	if err != nil {
		return err
	}
	added := &Channel{Name: channel.Name, Head: head.Name, Deprecation: channel.Deprecation}
	oldestFirst := func(a, b *model.Bundle) int { return cmp.Or(a.Compare(b), cmp.Compare(a.Name, b.Name)) }
	for _, b := range slices.SortedFunc(maps.Values(channel.Bundles), oldestFirst) {
		added.Entries = append(added.Entries, ChannelEntry{Name: b.Name, Replaces: b.Replaces, Skips: b.Skips, SkipRange: b.SkipRange})
		if p.Bundles[b.Name] != nil {
			continue
		}
		served, err := registryapi.ConvertModelBundleToAPIBundle(*b)
		if err != nil {
			return fmt.Errorf("bundle %q: %w", b.Name, err)
		}
		p.Bundles[b.Name] = &Bundle{Bundle: b, API: served}
	}
	p.Channels[channel.Name] = added
	return nil
}
