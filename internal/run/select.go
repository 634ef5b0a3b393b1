package run

import (
	"fmt"
	"slices"
	"strings"

	"github.com/olmconform/olmconform/features"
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
	if len(paths) == 0 {
		s.Suite = all
		if len(selection.Profiles) == 0 {
			selection.Profiles = s.Bed.Target.Profiles
		}
		if err := s.checkKnownFailures(); err != nil {
			return err
		}
	}
	s.Scenarios, err = selection.Apply(all)
	return err
}

func (s *Session) checkKnownFailures() error {
	var ids []string
	for _, one := range s.Suite {
		ids = append(ids, one.ID)
	}
	for _, entry := range s.Bed.Target.KnownFailures {
		if slices.Contains(ids, entry.Scenario) {
			continue
		}
		hint := `"olmconform list" prints the ids`
		if nearest := phrase.Nearest(entry.Scenario, ids); nearest != "" {
			hint = fmt.Sprintf("did you mean %q?", nearest)
		}
		return fmt.Errorf("%s:%d: no scenario has the id %q; %s", s.Bed.Target.Path, entry.Line, entry.Scenario, hint)
	}
	return nil
}
