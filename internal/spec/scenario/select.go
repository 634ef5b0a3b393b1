package scenario

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Selection narrows a list of scenarios.
type Selection struct {
	Tags string
	// Profiles keeps only these profiles. Scenarios without a profile are always kept.
	Profiles []string
	// Slow and Exclusive admit the scenarios with those tags.
	Slow, Exclusive bool
}

// Apply returns the selected scenarios. Selecting none is an error, which says what left them out.
func (sel Selection) Apply(scenarios []Scenario) ([]Scenario, error) {
	wanted, err := ParseTags(sel.Tags)
	if err != nil {
		return nil, err
	}
	for _, profile := range sel.Profiles {
		if !slices.Contains(Profiles, profile) {
			return nil, fmt.Errorf("unknown profile %q; the profiles are %s", profile, strings.Join(Profiles, ", "))
		}
	}
	var selected []Scenario
	var obstacles []string
	for _, s := range scenarios {
		if !wanted(s) {
			continue
		}
		if obstacle := sel.obstacle(s); obstacle == "" {
			selected = append(selected, s)
		} else if !slices.Contains(obstacles, obstacle) {
			obstacles = append(obstacles, obstacle)
		}
	}
	switch {
	case len(selected) > 0:
		return selected, nil
	case len(obstacles) > 0:
		return nil, errors.New("no scenario is selected: those that match need " + strings.Join(obstacles, " or "))
	default:
		return nil, fmt.Errorf("no scenario is selected: none matches the tag expression %q", sel.Tags)
	}
}

// obstacle is the flag without which the scenario is left out.
func (sel Selection) obstacle(s Scenario) string {
	switch profile := s.Profile(); {
	case profile != "" && len(sel.Profiles) > 0 && !slices.Contains(sel.Profiles, profile):
		return "--profile " + profile
	case s.Has(Slow) && !sel.Slow:
		return "--slow"
	case s.Has(Exclusive) && !sel.Exclusive:
		return "--exclusive"
	}
	return ""
}
