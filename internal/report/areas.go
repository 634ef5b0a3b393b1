package report

import (
	"cmp"
	"maps"
	"slices"
)

// area is the scenarios of one area, in the order of the report.
type area struct {
	Name      string
	Scenarios []Scenario
}

func (a area) Summary() Summary { return summarize(a.Scenarios) }

func (s Scenario) areaName() string { return cmp.Or(s.Area, "other") }

func (r *Report) areas() []area {
	byName := map[string][]Scenario{}
	for _, s := range r.Scenarios {
		byName[s.areaName()] = append(byName[s.areaName()], s)
	}
	var areas []area
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		areas = append(areas, area{name, byName[name]})
	}
	return areas
}
