package content

import (
	"errors"
	"fmt"
	"slices"

	"github.com/olmconform/olmconform/internal/olm/catalog"
)

// Versions returns a package's bundles from all the sources, oldest first. Of two with one name, the first counts.
func (l Library) Versions(packageName string) []*Bundle {
	var all []*Bundle
	seen := map[string]bool{}
	for _, source := range l {
		for _, b := range source.BundlesOf(packageName) {
			if !seen[b.Name] {
				all, seen[b.Name] = append(all, b), true
			}
		}
	}
	slices.SortStableFunc(all, func(a, b *Bundle) int { return a.Version.Compare(b.Version) })
	return all
}

// history is what has been released of a package.
type history struct {
	// bundles are oldest first.
	bundles  []*Bundle
	channels []*catalog.Channel
	// ordered is set if the order of versions is meant to decide, and named if any edge was declared.
	ordered, named bool
}

func (l Library) history(packageName string) history {
	var h history
	for _, source := range l {
		p, graph := source.Catalog.Packages[packageName], source.graphs[packageName]
		if p == nil {
			continue
		}
		h.ordered = h.ordered || graph.isOrdered()
		for _, channel := range catalog.Sorted(p.Channels) {
			if source.Bundle(packageName, channel.Head).unreleased {
				continue
			}
			h.channels = append(h.channels, channel)
			h.named = h.named || graph != inferredOrder && slices.ContainsFunc(channel.Entries, namesAnEdge)
		}
	}
	h.bundles = slices.DeleteFunc(l.Versions(packageName), func(b *Bundle) bool { return h.entries(b.Name) == nil })
	return h
}

// entries returns a bundle's entries in all the channels.
func (h history) entries(name string) []catalog.ChannelEntry {
	var entries []catalog.ChannelEntry
	for _, channel := range h.channels {
		if i := indexOf(channel.Entries, name); i >= 0 {
			entries = append(entries, channel.Entries[i])
		}
	}
	return entries
}

// in returns the bundles of a channel, oldest first.
func (h history) in(channelName string) []*Bundle {
	return slices.DeleteFunc(slices.Clone(h.bundles), func(b *Bundle) bool {
		hasIt := func(c *catalog.Channel) bool { return c.Name == channelName && indexOf(c.Entries, b.Name) >= 0 }
		return !slices.ContainsFunc(h.channels, hasIt)
	})
}

func newestBefore(b *Bundle, bundles []*Bundle) (newest *Bundle) {
	for _, other := range bundles {
		if other.Version.LT(b.Version) && (newest == nil || other.Version.GT(newest.Version)) {
			newest = other
		}
	}
	return newest
}

// Follow takes the source as the successor of what is released. Its bundles get the edges that they will have once they
// are published there. A channel that the released versions cannot reach is a fault of the source.
func (s *Source) Follow(released Library) {
	if s.Fault != nil {
		return
	}
	for _, p := range catalog.Sorted(s.Catalog.Packages) {
		h := released.history(p.Name)
		if len(h.bundles) == 0 {
			continue
		}
		for _, channel := range catalog.Sorted(p.Channels) {
			s.link(p.Name, channel, h)
			s.Fault = errors.Join(s.Fault, h.strandedBy(channel, s.Bundle(p.Name, channel.Head)))
		}
	}
	if s.Fault != nil {
		s.Catalog = nil
	}
}

// link gives the entries of a channel that was drawn from bundles their edges to released versions.
func (s *Source) link(packageName string, channel *catalog.Channel, h history) {
	graph := s.graphs[packageName]
	if graph == unstated || graph == semverTemplate {
		return
	}
	ordered := graph.isOrdered() || h.ordered || graph == inferredOrder && !h.named
	earlier := h.in(channel.Name)
	if len(earlier) == 0 {
		earlier = slices.Clone(h.bundles)
	}
	for i := range channel.Entries {
		entry := &channel.Entries[i]
		b := s.Bundle(packageName, entry.Name)
		published := h.entries(b.Name)
		for _, other := range published {
			entry.Skips = slices.Concat(entry.Skips, other.Skips)
			if other.Replaces != "" && other.Replaces != entry.Replaces {
				entry.Skips = append(entry.Skips, other.Replaces)
			}
			if entry.SkipRange == "" {
				entry.SkipRange = other.SkipRange
			}
		}
		if previous := newestBefore(b, earlier); published == nil && ordered && previous != nil {
			entry.Replaces = previous.Name
		}
		earlier = append(earlier, b)
	}
}

// strandedBy says whose users could not get to the head of a channel, if that head is new.
func (h history) strandedBy(channel *catalog.Channel, head *Bundle) error {
	if h.entries(head.Name) != nil || newestBefore(head, h.bundles) == nil {
		return nil
	}
	leadsIn := func(b *Bundle) bool {
		return slices.ContainsFunc(channel.Entries, func(e catalog.ChannelEntry) bool {
			return e.Name == b.Name || b.IsNamedBy(e) || b.IsInRangeOf(e)
		})
	}
	// Whoever follows the channel is at its released head. Into a new channel, any way will do.
	from := newestBefore(head, h.in(channel.Name))
	switch {
	case from != nil && leadsIn(from), from == nil && slices.ContainsFunc(h.bundles, leadsIn):
		return nil
	case from == nil:
		from = newestBefore(head, h.bundles)
	}
	return fmt.Errorf("no edge leads from the released %s to %s in channel %q, so its users would be stranded; "+
		"name it in replaces or skips, or cover it with olm.skipRange", from.Name, head.Name, channel.Name)
}
