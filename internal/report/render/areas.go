package render

import (
	"cmp"
	"maps"
	"slices"

	"github.com/olmconform/olmconform/internal/report"
)

// area is the scenarios of one area, in the order of the report.
type area struct {
	Name      string
	Scenarios []report.Scenario
}

func (a area) Summary() report.Summary { return report.Summarize(a.Scenarios) }

func areaName(s report.Scenario) string { return cmp.Or(s.Area, "other") }

func areas(r *report.Report) []area {
	byName := map[string][]report.Scenario{}
	for _, s := range r.Scenarios {
		byName[areaName(s)] = append(byName[areaName(s)], s)
	}
	var sorted []area
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		sorted = append(sorted, area{name, byName[name]})
	}
	return sorted
}
