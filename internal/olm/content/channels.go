package content

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/blang/semver/v4"
	"github.com/operator-framework/operator-registry/alpha/declcfg"

	"github.com/olmconform/olmconform/internal/olm/catalog"
)

const (
	// soleChannel is the channel of a bundle that names none.
	soleChannel = "default"
	// noImage stands for an image that does not exist yet or is not known, since opm insists on one.
	noImage = "unpublished"
)

func (b *Bundle) doc(image string) declcfg.Bundle {
	return declcfg.Bundle{Schema: declcfg.SchemaBundle, Package: b.Package, Name: b.Name, Image: image, Properties: b.Properties}
}

func channelDoc(packageName, name string, entries []catalog.ChannelEntry) declcfg.Channel {
	return declcfg.Channel{Schema: declcfg.SchemaChannel, Package: packageName, Name: name, Entries: entries}
}

func packageDoc(name, defaultChannel string) declcfg.Package {
	return declcfg.Package{Schema: declcfg.SchemaPackage, Name: name, DefaultChannel: defaultChannel}
}

func isListed(channels []declcfg.Channel, name string) bool {
	return slices.ContainsFunc(channels, func(channel declcfg.Channel) bool { return indexOf(channel.Entries, name) >= 0 })
}

func indexOf(entries []catalog.ChannelEntry, name string) int {
	return slices.IndexFunc(entries, func(entry catalog.ChannelEntry) bool { return entry.Name == name })
}

// addPackage has opm validate a package's channels, with those of the bundles that they list.
func (s *Source) addPackage(doc declcfg.Package, channels []declcfg.Channel, bundles []*Bundle) error {
	documents := declcfg.DeclarativeConfig{Packages: []declcfg.Package{doc}, Channels: channels}
	var unlisted []*Bundle
	for _, b := range bundles {
		if isListed(channels, b.Name) {
			documents.Bundles = append(documents.Bundles, b.doc(noImage))
		} else {
			unlisted = append(unlisted, b)
		}
	}
	c, err := catalog.New(documents)
	if err == nil {
		s.Catalog.Packages[doc.Name] = c.Packages[doc.Name]
		s.warnUnlisted(unlisted)
	}
	return err
}

func (s *Source) warnUnlisted(bundles []*Bundle) {
	var names []string
	for _, b := range bundles {
		names = append(names, b.Name)
	}
	if names != nil {
		s.warn("these are in no channel, so they are not installed: %s", strings.Join(names, ", "))
	}
}

// addDeclared adds a package whose package file names the heads of its channels.
func (s *Source) addDeclared(declared catalog.PackageManifest, bundles []*Bundle) error {
	csvs := map[string]catalog.CSV{}
	for _, b := range bundles {
		csvs[b.Name] = b.declared
	}
	var channels []declcfg.Channel
	for _, channel := range declared.Channels {
		entries, err := channel.Entries(csvs)
		if err != nil {
			return fmt.Errorf("package %q: %w", declared.PackageName, err)
		}
		channels = append(channels, channelDoc(declared.PackageName, channel.Name, entries))
	}
	if newest := bundles[len(bundles)-1]; !isListed(channels, newest.Name) {
		return fmt.Errorf("package %q: no channel of its package file leads to %s", declared.PackageName, newest.Name)
	}
	return s.addPackage(declared.Doc(), channels, bundles)
}

// addAnnotated adds a package whose bundles, oldest first, name their own channels.
func (s *Source) addAnnotated(bundles []*Bundle, graph updateGraph) error {
	packageName, newest := bundles[0].Package, bundles[len(bundles)-1]
	if !graph.isOrdered() {
		graph = inferredOrder
		if slices.ContainsFunc(bundles, func(b *Bundle) bool { return namesAnEdge(b.entry()) }) {
			graph = replacesMode
		}
	}
	s.graphs[packageName] = graph
	members := channelMembers(bundles, graph)
	names := slices.Sorted(maps.Keys(members))
	defaultChannel := names[0]
	for _, b := range bundles {
		if members[b.defaultChannel] != nil {
			defaultChannel = b.defaultChannel
		}
	}
	var channels []declcfg.Channel
	for _, name := range names {
		var entries []catalog.ChannelEntry
		if graph == replacesMode {
			entries = followEdges(members[name], name == defaultChannel || slices.Contains(members[name], newest))
		} else {
			entries = inOrder(members[name], graph)
		}
		if graph == inferredOrder && len(entries) > 1 {
			s.warn("no CSV of %s replaces or skips another, so channel %s is taken in the order of its versions", packageName, name)
		}
		s.dropBrokenRanges(entries, newest)
		channels = append(channels, channelDoc(packageName, name, entries))
	}
	return s.addPackage(packageDoc(packageName, defaultChannel), channels, bundles)
}

// dropBrokenRanges spares the newest version the fault of an earlier one, which was published and cannot be changed.
func (s *Source) dropBrokenRanges(entries []catalog.ChannelEntry, newest *Bundle) {
	for i, entry := range entries {
		if _, err := semver.ParseRange(entry.SkipRange); entry.SkipRange != "" && err != nil && entry.Name != newest.Name {
			s.warn("the skipRange %q of %s is not a range of versions, and is passed over", entry.SkipRange, entry.Name)
			entries[i].SkipRange = ""
		}
	}
}

// channelMembers returns the bundles of each channel, oldest first. As with opm, a channel whose edges are
// those of the CSVs also holds whatever its bundles replace.
func channelMembers(bundles []*Bundle, graph updateGraph) map[string][]*Bundle {
	byName := map[string]*Bundle{}
	for _, b := range bundles {
		byName[b.Name] = b
	}
	members := map[string][]*Bundle{}
	for _, b := range bundles {
		channels := b.channels
		if channels == nil {
			channels = []string{soleChannel}
		}
		for _, channel := range channels {
			for member := b; member != nil && !slices.Contains(members[channel], member); member = byName[member.entry().Replaces] {
				members[channel] = append(members[channel], member)
				if graph != replacesMode {
					break
				}
			}
		}
	}
	for _, channel := range members {
		slices.SortFunc(channel, byVersion)
	}
	return members
}

// inOrder makes each bundle replace the one before it, whatever its CSV says.
func inOrder(bundles []*Bundle, graph updateGraph) []catalog.ChannelEntry {
	var entries []catalog.ChannelEntry
	for i, b := range bundles {
		entry := catalog.ChannelEntry{Name: b.Name, SkipRange: b.entry().SkipRange}
		for _, earlier := range slices.Backward(bundles[:i]) {
			if graph != skipPatchMode || earlier.Version.Major != b.Version.Major || earlier.Version.Minor != b.Version.Minor {
				entry.Replaces = earlier.Name
				break
			}
			entry.Skips = append(entry.Skips, earlier.Name)
		}
		entries = append(entries, entry)
	}
	return entries
}

// followEdges returns a channel's entries with the edges that its bundles declare. As "opm index add" does, it drops
// the history that the head does not lead back to. But in a channel that is current, the version before the head has
// users who would be stranded; then every entry stays, for validation to refuse.
func followEdges(bundles []*Bundle, current bool) []catalog.ChannelEntry {
	var entries []catalog.ChannelEntry
	for _, b := range bundles {
		entries = append(entries, b.entry())
	}
	head := len(bundles) - 1
	for head > 0 && slices.ContainsFunc(entries, bundles[head].IsNamedBy) {
		head--
	}
	var chain []int
	skipped := map[string]bool{}
	for i := head; i >= 0 && !skipped[entries[i].Name] && !slices.Contains(chain, i); i = indexOf(entries, entries[i].Replaces) {
		chain = append(chain, i)
		for _, name := range entries[i].Skips {
			skipped[name] = true
		}
	}
	var kept []catalog.ChannelEntry
	for i, b := range bundles {
		inRange := slices.IndexFunc(chain, func(later int) bool { return later > i && b.IsInRangeOf(entries[later]) })
		switch {
		case slices.Contains(chain, i):
			continue
		case skipped[b.Name]:
		case inRange >= 0:
			// A file-based catalog does not count a range as a way to the head.
			entries[chain[inRange]].Skips = append(slices.Clip(entries[chain[inRange]].Skips), b.Name)
		case current && i >= head-1:
			return entries
		default:
			continue
		}
		kept = append(kept, entries[i])
	}
	for _, i := range chain {
		kept = append(kept, entries[i])
	}
	return kept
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

func byVersion(a, b *Bundle) int {
	return cmp.Or(a.Version.Compare(b.Version), cmp.Compare(a.Name, b.Name))
}
