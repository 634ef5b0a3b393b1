package selfcheck

import (
	"fmt"
	"slices"
	"strings"

	"github.com/olmconform/olmconform/internal/report"
	"github.com/olmconform/olmconform/internal/spec/scenario"
)

// trial is one run of a scenario under a saboteur.
type trial struct {
	saboteur *Saboteur
	scenario scenario.Scenario
	// step is where the scenario must fail. It is empty for a control.
	step string
}

// planTrials pairs a saboteur with those of its victims that are selected, and then with its control.
// Victims that suite no longer has are returned as gaps, since nothing would catch their bug.
func planTrials(saboteur *Saboteur, selected, suite []scenario.Scenario) (trials []trial, gaps []string) {
	named := func(all []scenario.Scenario, id string) []scenario.Scenario {
		return slices.DeleteFunc(slices.Clone(all), func(s scenario.Scenario) bool { return !s.Has(scenario.IDPrefix + id) })
	}
	for _, victim := range saboteur.Victims {
		if len(named(suite, victim.Scenario)) == 0 {
			gaps = append(gaps, fmt.Sprintf("there is no scenario %s", victim.Scenario))
		}
		for _, s := range named(selected, victim.Scenario) {
			trials = append(trials, trial{saboteur: saboteur, scenario: s, step: victim.Step})
		}
	}
	if len(trials) == 0 {
		return nil, gaps
	}
	controls := named(suite, saboteur.Control)
	if len(controls) == 0 {
		return trials, append(gaps, fmt.Sprintf("there is no control scenario %s", saboteur.Control))
	}
	return append(trials, trial{saboteur: saboteur, scenario: controls[0]}), gaps
}

// slip says how a result differs from what the saboteur demands, or is empty if it does not.
func (t trial) slip(result report.Scenario, hits int) string {
	id := t.scenario.ID
	switch {
	case t.step == "" && result.Status == report.Passed:
		return ""
	case t.step == "":
		return fmt.Sprintf("the control %s did not pass: %s", id, whereAndWhy(result))
	case result.Status == report.Passed:
		return fmt.Sprintf("%s passed, but must fail at: %s", id, t.step)
	case result.Status != report.Failed:
		return fmt.Sprintf("%s was %s: %s", id, result.Status, result.Reason)
	case result.FailedInSetup:
		return fmt.Sprintf("%s failed in set-up: %s", id, whereAndWhy(result))
	case !strings.Contains(result.FailedStep, t.step):
		return fmt.Sprintf("%s failed at the wrong step: %s", id, whereAndWhy(result))
	case hits == 0:
		return fmt.Sprintf("%s failed although the saboteur touched nothing: %s", id, whereAndWhy(result))
	}
	return ""
}

func whereAndWhy(result report.Scenario) string {
	parts := []string{result.FailedStep, result.Reason, result.LastSeen}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "; ")
}
