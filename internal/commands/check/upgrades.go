package check

import (
	"slices"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"

	"github.com/olmconform/olmconform/internal/olm/catalog"
	"github.com/olmconform/olmconform/internal/olm/content"
)

// modesOf returns the install modes that every one of the bundles supports.
func modesOf(bundles ...*content.Bundle) []v1alpha1.InstallModeType {
	return slices.DeleteFunc(bundles[0].InstallModes(), func(mode v1alpha1.InstallModeType) bool {
		return slices.ContainsFunc(bundles, func(b *content.Bundle) bool { return !slices.Contains(b.InstallModes(), mode) })
	})
}

// edge is one upgrade.
type edge struct {
	from, to *content.Bundle
}

// edgesOf returns the upgrades in a package, from any of the bundles, which are ordered oldest first:
// those that an entry names, and the one that OLM would take from each bundle now. A skipRange thus
// counts only where no entry nearer to the head also applies, which keeps the number of edges linear.
func edgesOf(p *catalog.Package, bundles []*content.Bundle) []edge {
	byName := map[string]*content.Bundle{}
	for _, b := range bundles {
		byName[b.Name] = b
	}
	var edges []edge
	found := map[[2]string]bool{}
	for _, channel := range catalog.Sorted(p.Channels) {
		entries := nearestToHeadFirst(channel)
		for _, from := range bundles {
			taken := from.Name == channel.Head
			for _, entry := range entries {
				if entry.Name == from.Name {
					taken = true
					continue
				}
				if !from.IsNamedBy(entry) && (taken || !from.IsInRangeOf(entry)) {
					continue
				}
				if pair := [2]string{from.Name, entry.Name}; !found[pair] {
					edges, found[pair] = append(edges, edge{from, byName[entry.Name]}), true
				}
				taken = true
			}
		}
	}
	slices.SortStableFunc(edges, func(a, b edge) int {
		if a.from == b.from {
			return a.to.Version.Compare(b.to.Version)
		}
		return slices.Index(bundles, a.from) - slices.Index(bundles, b.from)
	})
	return edges
}

// nearestToHeadFirst returns the chain of replacements from the head, then the skipped entries.
func nearestToHeadFirst(channel *catalog.Channel) []catalog.ChannelEntry {
	rest := slices.Clone(channel.Entries)
	var chain []catalog.ChannelEntry
	for name := channel.Head; ; name = chain[len(chain)-1].Replaces {
		i := slices.IndexFunc(rest, func(entry catalog.ChannelEntry) bool { return entry.Name == name })
		if i < 0 {
			return append(chain, rest...)
		}
		chain = append(chain, rest[i])
		rest = slices.Delete(rest, i, i+1)
	}
}

// walk is a series of upgrades that one installation goes through.
type walk []edge

func (w walk) bundles() []*content.Bundle {
	bundles := []*content.Bundle{w[0].from}
	for _, e := range w {
		bundles = append(bundles, e.to)
	}
	return bundles
}

// walksOver covers each edge once, with walks that are as long as an install mode allows. A long walk
// is quicker than many short ones, and carries stored CRD versions along as a real cluster does.
func walksOver(edges []edge) []walk {
	var walks []walk
	for edges = slices.Clone(edges); len(edges) > 0; {
		w := walk{edges[0]}
		for edges = edges[1:]; ; {
			bundles := w.bundles()
			i := slices.IndexFunc(edges, func(e edge) bool {
				return e.from == w[len(w)-1].to && !slices.Contains(bundles, e.to) && len(modesOf(append(bundles, e.to)...)) > 0
			})
			if i < 0 {
				break
			}
			w = append(w, edges[i])
			edges = slices.Delete(edges, i, i+1)
		}
		walks = append(walks, w)
	}
	return walks
}
