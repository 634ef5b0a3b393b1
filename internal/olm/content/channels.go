package content

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/operator-framework/operator-registry/alpha/declcfg"

	"github.com/olmconform/olmconform/internal/olm/catalog"
)

// soleChannel is the channel of a bundle that names none.
const soleChannel = "default"

// fromBundles builds the catalog that the bundles would be published in. A package file declares its
// package's channels; other packages take theirs from the bundles.
func fromBundles(bundles []*Bundle, declared []catalog.PackageManifest) *Source {
	source := &Source{Bundles: bundles}
	var documents declcfg.DeclarativeConfig
	byPackage := map[string][]*Bundle{}
	for _, b := range slices.SortedFunc(slices.Values(bundles), byVersion) {
		byPackage[b.Package] = append(byPackage[b.Package], b)
		documents.Bundles = append(documents.Bundles, b.doc("unpublished"))
	}
	for _, name := range slices.Sorted(maps.Keys(byPackage)) {
		if i := slices.IndexFunc(declared, func(m catalog.PackageManifest) bool { return m.PackageName == name }); i >= 0 {
			source.Fault = errors.Join(source.Fault, addDeclared(&documents, declared[i], byPackage[name]))
		} else {
			source.Warnings = append(source.Warnings, addAnnotated(&documents, byPackage[name])...)
		}
	}
	if source.Fault == nil {
		source.Catalog, source.Fault = catalog.New(documents)
	}
	return source
}

func (b *Bundle) doc(image string) declcfg.Bundle {
	return declcfg.Bundle{Schema: declcfg.SchemaBundle, Package: b.Package, Name: b.Name, Image: image, Properties: b.Properties}
}

func channelDoc(packageName, name string, entries []catalog.ChannelEntry) declcfg.Channel {
	return declcfg.Channel{Schema: declcfg.SchemaChannel, Package: packageName, Name: name, Entries: entries}
}

func packageDoc(name, defaultChannel string) declcfg.Package {
	return declcfg.Package{Schema: declcfg.SchemaPackage, Name: name, DefaultChannel: defaultChannel}
}

func addDeclared(documents *declcfg.DeclarativeConfig, declared catalog.PackageManifest, bundles []*Bundle) error {
	csvs := map[string]catalog.CSV{}
	for _, b := range bundles {
		csvs[b.Name] = b.declared
	}
	documents.Packages = append(documents.Packages, declared.Doc())
	for _, channel := range declared.Channels {
		entries, err := channel.Entries(csvs)
		if err != nil {
			return fmt.Errorf("package %q: %w", declared.PackageName, err)
		}
		documents.Channels = append(documents.Channels, channelDoc(declared.PackageName, channel.Name, entries))
	}
	return nil
}

// addAnnotated adds a package whose bundles, oldest first, name their own channels.
func addAnnotated(documents *declcfg.DeclarativeConfig, bundles []*Bundle) (warnings []string) {
	packageName := bundles[0].Package
	members := channelMembers(bundles)
	names := slices.Sorted(maps.Keys(members))
	defaultChannel := names[0]
	hasEdges := false
	for _, b := range bundles {
		if members[b.defaultChannel] != nil {
			defaultChannel = b.defaultChannel
		}
		hasEdges = hasEdges || b.declared.Spec.Replaces != "" || b.declared.Spec.Skips != nil
	}
	documents.Packages = append(documents.Packages, packageDoc(packageName, defaultChannel))
	for _, name := range names {
		var entries []catalog.ChannelEntry
		for _, b := range bundles {
			if members[name][b.Name] {
				entry := b.declared.Entry()
				entry.Name = b.Name
				entries = append(entries, entry)
			}
		}
		if !hasEdges && len(entries) > 1 {
			entries = chained(entries)
			warnings = append(warnings, fmt.Sprintf(
				"no CSV of %s replaces or skips another, so channel %s is taken in the order of its versions", packageName, name))
		}
		documents.Channels = append(documents.Channels, channelDoc(packageName, name, entries))
	}
	return warnings
}

// channelMembers returns the bundles of each channel. As with opm, a channel also holds whatever its
// bundles replace.
func channelMembers(bundles []*Bundle) map[string]map[string]bool {
	byName := map[string]*Bundle{}
	for _, b := range bundles {
		byName[b.Name] = b
	}
	members := map[string]map[string]bool{}
	for _, b := range bundles {
		channels := b.channels
		if channels == nil {
			channels = []string{soleChannel}
		}
		for _, channel := range channels {
			if members[channel] == nil {
				members[channel] = map[string]bool{}
			}
			for member := b; member != nil && !members[channel][member.Name]; member = byName[member.declared.Spec.Replaces] {
				members[channel][member.Name] = true
			}
		}
	}
	return members
}

// chained makes each entry replace the one before it, and skip nothing by name.
func chained(entries []catalog.ChannelEntry) []catalog.ChannelEntry {
	var chain []catalog.ChannelEntry
	previous := ""
	for _, entry := range entries {
		chain = append(chain, catalog.ChannelEntry{Name: entry.Name, Replaces: previous, SkipRange: entry.SkipRange})
		previous = entry.Name
	}
	return chain
}
