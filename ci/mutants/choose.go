package main

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/olmconform/olmconform/internal/spec/scenario"
)

// sample takes the kinds in turns, since conditions outnumber the rest. Each mutant's place follows from
// the seed and its id alone, so an edit of the reference changes little of the sample, and a larger one extends it.
func sample(mutants []*mutant, seed int64, size int) []*mutant {
	lot := func(m *mutant) []byte { return new(sha256.Sum256(fmt.Append(nil, seed, " ", m.id)))[:] }
	drawn := slices.SortedFunc(slices.Values(mutants), func(a, b *mutant) int { return bytes.Compare(lot(a), lot(b)) })
	turn, taken := map[*mutant]int{}, map[kind]int{}
	for _, m := range drawn {
		turn[m] = taken[m.kind]*len(kinds) + slices.Index(kinds, m.kind)
		taken[m.kind]++
	}
	slices.SortFunc(drawn, func(a, b *mutant) int { return turn[a] - turn[b] })
	return drawn[:min(cmp.Or(size, len(drawn)), len(drawn))]
}

// areas has the folders of features/ that are about each part of the reference, the likeliest first. The
// first prefix that fits counts. Code that none fits serves every area.
var areas = []struct{ prefixes, areas string }{
	{"controllers/catalogsource/ registrypod/", "catalogs"},
	{"catalogcache/", "catalogs package-manifests resolution faults"},
	{"helperpod/", "catalogs install-plans"},
	{"controllers/packageserver/", "package-manifests tooling"},
	{"controllers/subscription/ subscribed/", "subscriptions resolution install-plans"},
	{"resolver/ kubeversion/", "resolution subscriptions"},
	{"controllers/installplan/ plansteps/ crdupgrade/ unpack/", "install-plans subscriptions"},
	{"controllers/grantrecord/ grant/", "csvs install-plans hand-over faults"},
	{"adoption/", "hand-over csvs"},
	{"controllers/csv/server controllers/csv/conversion serving/ certs/", "webhooks hand-over"},
	{"controllers/csv/", "csvs operator-groups config operators webhooks"},
	{"requirement/", "csvs webhooks operators"},
	{"deployment/", "config csvs hand-over"},
	{"controllers/operatorgroup/ controllers/csvcopy/ membership/ access/", "operator-groups csvs"},
	{"controllers/operator/ controllers/operatorcondition/", "operators tooling"},
	{"metrics/", "tooling"},
}

func areasOf(m *mutant) []string {
	for _, entry := range areas {
		if slices.ContainsFunc(strings.Fields(entry.prefixes), func(prefix string) bool { return strings.HasPrefix(m.id, prefix) }) {
			return strings.Fields(entry.areas)
		}
	}
	return nil
}

// fewScenarios is as many as are tried whatever their area, if no more reach a mutant.
const fewScenarios = 40

// suspects returns the scenarios that might kill a mutant, the likeliest first. Each has passed on the baseline.
func suspects(m *mutant, scenarios []scenario.Scenario, baseline map[string]sighting, everyArea bool) []scenario.Scenario {
	density := map[string]float64{}
	var found []scenario.Scenario
	for _, s := range scenarios {
		if seen := baseline[keyOf(s)]; seen.Passed && seen.Reached[m.number] > 0 {
			found, density[s.ID] = append(found, s), float64(seen.Reached[m.number])/seen.Seconds
		}
	}
	own := areasOf(m)
	rank := func(s scenario.Scenario) int { return slices.Index(append(slices.Clip(own), s.Area), s.Area) }
	if own != nil && !everyArea && len(found) > fewScenarios {
		found = slices.DeleteFunc(found, func(s scenario.Scenario) bool { return rank(s) == len(own) })
	}
	// One scenario of each file comes before a second of any, so that the first few differ.
	slices.SortStableFunc(found, func(a, b scenario.Scenario) int { return cmp.Compare(density[b.ID], density[a.ID]) })
	turn, taken := map[string]int{}, map[string]int{}
	for _, s := range found {
		turn[s.ID] = taken[s.File]
		taken[s.File]++
	}
	slices.SortStableFunc(found, func(a, b scenario.Scenario) int { return cmp.Or(rank(a)-rank(b), turn[a.ID]-turn[b.ID]) })
	return found
}

// keyOf changes when a scenario does, so that what is known of the old one no longer counts.
func keyOf(s scenario.Scenario) string {
	return fmt.Sprintf("%s %x", s.ID, new(sha256.Sum256([]byte(s.Gherkin())))[:4])
}
