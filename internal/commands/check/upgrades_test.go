package check

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/blang/semver/v4"
	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	"github.com/stretchr/testify/assert"
	"pgregory.net/rapid"

	"github.com/olmconform/olmconform/internal/olm/catalog"
	"github.com/olmconform/olmconform/internal/olm/content"
)

// graph returns a package whose one channel ends at the last entry, and its bundles "1", "2" and so on.
func graph(entries ...catalog.ChannelEntry) (*catalog.Package, []*content.Bundle) {
	var bundles []*content.Bundle
	for i := range entries {
		entries[i].Name = fmt.Sprint(i + 1)
		csv := &v1alpha1.ClusterServiceVersion{}
		csv.Spec.InstallModes = []v1alpha1.InstallMode{{Type: v1alpha1.InstallModeTypeOwnNamespace, Supported: true}}
		bundles = append(bundles, &content.Bundle{
			Name: entries[i].Name, Version: semver.Version{Major: uint64(i + 1)}, Manifests: &content.Manifests{CSV: csv},
		})
	}
	channel := &catalog.Channel{Entries: entries, Head: fmt.Sprint(len(entries))}
	return &catalog.Package{Channels: map[string]*catalog.Channel{"stable": channel}}, bundles
}

func routes(p *catalog.Package, bundles []*content.Bundle) string {
	var all []string
	for _, w := range walksOver(edgesOf(p, bundles)) {
		route := ""
		for _, b := range w.bundles() {
			route += b.Name
		}
		all = append(all, route)
	}
	return strings.Join(all, " ")
}

func TestWalks(t *testing.T) {
	type e = catalog.ChannelEntry
	assert.Empty(t, routes(graph(e{Replaces: "absent"})))
	assert.Equal(t, "1234", routes(graph(e{}, e{Replaces: "1"}, e{Replaces: "2"}, e{Replaces: "3"})))
	assert.Equal(t, "123 13", routes(graph(e{}, e{Replaces: "1"}, e{Replaces: "2", Skips: []string{"1"}})))
	assert.Equal(t, "1234 14 24",
		routes(graph(e{}, e{Replaces: "1"}, e{Replaces: "2", SkipRange: "<3.0.0"}, e{Replaces: "3", SkipRange: "<4.0.0"})),
		"the head's range hides that of 3")
	assert.Equal(t, "1234 13", routes(graph(e{}, e{Replaces: "1"}, e{Replaces: "2", SkipRange: "<3.0.0"}, e{Replaces: "3"})))

	p, bundles := graph(e{}, e{Replaces: "1"}, e{Replaces: "2"})
	everywhere := v1alpha1.InstallMode{Type: v1alpha1.InstallModeTypeAllNamespaces, Supported: true}
	bundles[1].CSV.Spec.InstallModes = append(bundles[1].CSV.Spec.InstallModes, everywhere)
	bundles[2].CSV.Spec.InstallModes = []v1alpha1.InstallMode{everywhere}
	assert.Equal(t, "12 23", routes(p, bundles), "no one install mode suits all three")
}

func TestWalksCoverEveryEdgeOnce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		entries := make([]catalog.ChannelEntry, rapid.IntRange(1, 9).Draw(t, "versions"))
		for i := range entries {
			entries[i] = catalog.ChannelEntry{Replaces: fmt.Sprint(i), Skips: []string{fmt.Sprint(rapid.IntRange(0, i).Draw(t, "skip"))}}
			if rapid.Bool().Draw(t, "range") {
				entries[i].SkipRange = fmt.Sprintf("<%d.0.0", i+1)
			}
		}
		edges := edgesOf(graph(entries...))
		assert.GreaterOrEqual(t, len(edges), len(entries)-1)
		assert.ElementsMatch(t, edges, slices.Concat(walksOver(edges)...))
	})
}
