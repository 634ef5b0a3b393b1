package render

import (
	"cmp"
	"maps"
	"slices"

	"github.com/olmconform/olmconform/internal/report"
)

// area is the scenarios of one area, failures first.
type area struct {
	Name      string
	Scenarios []report.Scenario
}

func (a area) Summary() report.Summary { return report.Summarize(a.Scenarios) }

func areaName(s report.Scenario) string { return cmp.Or(s.Area, "other") }

func areas(r *report.Report) []area {
	byName := map[string][]report.Scenario{}
	for _, s := range failuresFirst(r) {
		byName[areaName(s)] = append(byName[areaName(s)], s)
	}
	var sorted []area
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		sorted = append(sorted, area{name, byName[name]})
	}
	slices.SortStableFunc(sorted, func(a, b area) int { return urgency(b.Scenarios[0]) - urgency(a.Scenarios[0]) })
	return sorted
}

func failuresFirst(r *report.Report) []report.Scenario {
	return slices.SortedStableFunc(slices.Values(r.Scenarios), func(a, b report.Scenario) int { return urgency(b) - urgency(a) })
}

func urgency(s report.Scenario) int {
	if s.FailsRun() {
		return 1
	}
	return 0
}
