package report

import "github.com/olmconform/olmconform/internal/spec/scenario"

// Entry is a scenario as a report lists it, without a result.
func Entry(s scenario.Scenario) Scenario {
	return Scenario{ID: s.ID, Name: s.Name, Tags: append([]string{}, s.Tags...), Area: s.Area, Location: s.Location()}
}

// Entries applies Entry to each scenario.
func Entries(scenarios []scenario.Scenario) []Scenario {
	entries := make([]Scenario, len(scenarios))
	for i, s := range scenarios {
		entries[i] = Entry(s)
	}
	return entries
}
