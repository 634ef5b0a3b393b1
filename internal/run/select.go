package run

import (
	"fmt"
	"slices"
	"strings"

	"github.com/olmconform/olmconform/features"
	"github.com/olmconform/olmconform/internal/report"
	"github.com/olmconform/olmconform/internal/spec/phrase"
	"github.com/olmconform/olmconform/internal/spec/scenario"
)

// Shipped returns the specification's own scenarios.
func Shipped() ([]scenario.Scenario, error) {
	return scenario.LoadFS(features.Files, "features")
}

// Load returns the scenarios in the paths, or the shipped ones if there are no paths.
func Load(paths []string) ([]scenario.Scenario, error) {
	if len(paths) == 0 {
		return Shipped()
	}
	return scenario.LoadPaths(paths)
}

// Select loads scenarios, checks them with lint, and gives the session those that are selected.
// Without paths they are the shipped ones, in the profiles that the target claims unless the
// selection names others.
func (s *Session) Select(paths []string, selection scenario.Selection, lint func([]scenario.Scenario) error) error {
	all, err := Load(paths)
	if err != nil {
		return err
	}
	if err := lint(all); err != nil {
		return err
	}
	// Profiles and the opt-in lanes are no filter: what they omit is counted for each profile.
	if tags := strings.TrimSpace(selection.Tags); tags != "" {
		s.Filter = "--tags " + tags
	}
	s.Scope = report.Scope{Scenarios: report.Entries(all), Specification: len(paths) == 0}
	claimed := s.Bed.Target.Profiles
	if len(selection.Profiles) > 0 {
		claimed = selection.Profiles
	}
	if s.Options.Laws {
		if err := s.ApplyLaws(claimed); err != nil {
			return err
		}
	}
	if len(paths) > 0 {
		err = s.widenScope(all)
	} else {
		selection.Profiles = claimed
		err = s.checkKnownFailures()
	}
	if err != nil {
		return err
	}
	s.Scenarios, err = selection.Apply(all)
	return err
}

// widenScope adds the shipped scenarios that the user's files lack or have changed, since no bug is
// absent until those have passed too.
func (s *Session) widenScope(loaded []scenario.Scenario) error {
	shipped, err := Shipped()
	for _, original := range shipped {
		isCopy := func(one scenario.Scenario) bool {
			return one.ID == original.ID && one.Gherkin() == original.Gherkin() && slices.Equal(one.Tags, original.Tags)
		}
		if !slices.ContainsFunc(loaded, isCopy) {
			s.Scope.Scenarios = append(s.Scope.Scenarios, report.Scenario{ID: "shipped " + original.ID, Tags: original.Tags})
		}
	}
	return err
}

// checkKnownFailures refuses a misspelt id. One that is like none of the shipped ids is taken for that
// of a scenario in the user's own features.
func (s *Session) checkKnownFailures() error {
	var ids []string
	for _, one := range s.Scope.Scenarios {
		ids = append(ids, one.ID)
	}
	for _, entry := range s.Bed.Target.KnownFailures {
		if entry.Scenario == "" {
			continue
		}
		meant := phrase.Misspelt(entry.Scenario, ids)
		isRow := func(id string) bool { return strings.HasPrefix(id, entry.Scenario+"/") }
		if row := slices.IndexFunc(ids, isRow); row >= 0 {
			meant = ids[row]
		}
		if meant != "" {
			return fmt.Errorf("%s: no scenario has the id %q; did you mean %q?", entry.Location, entry.Scenario, meant)
		}
	}
	return nil
}
