package selfcheck

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/olmconform/olmconform/internal/report"
	"github.com/olmconform/olmconform/internal/run"
	"github.com/olmconform/olmconform/internal/spec/scenario"
)

func TestShippedSaboteursNameShippedStepsAndCoverTheFoundingBugs(t *testing.T) {
	suite, err := run.Shipped()
	require.NoError(t, err)
	saboteurs, err := Saboteurs()
	require.NoError(t, err)

	founding := 0
	for _, saboteur := range saboteurs {
		trials, gaps := planTrials(&saboteur, suite, suite)
		require.Empty(t, gaps, saboteur.ID)
		victims := trials[:len(trials)-1]
		for _, victim := range victims {
			require.True(t, slices.ContainsFunc(victim.scenario.Steps, func(step scenario.Step) bool {
				return step.Stage == scenario.Outcome && strings.Contains(step.Text, victim.step)
			}), "%s: %s has no outcome %q", saboteur.ID, victim.scenario.ID, victim.step)
		}
		if victims[0].scenario.Has("@founding") && victims[0].scenario.Has("@"+saboteur.ID) {
			founding++
		}
	}
	require.Equal(t, 5, founding)
}

func TestPlanTrials(t *testing.T) {
	suite := []scenario.Scenario{{ID: "first"}, {ID: "second"}, {ID: "control"}}
	saboteur := &Saboteur{Control: "control", Victims: []Victim{{"first", "a"}, {"second", "b"}, {"deleted", "c"}}}

	trials, gaps := planTrials(saboteur, suite[1:2], suite)
	require.Equal(t, []trial{{saboteur, suite[1], "b"}, {saboteur, suite[2], ""}}, trials)
	require.Equal(t, []string{"there is no scenario deleted"}, gaps)

	trials, _ = planTrials(saboteur, suite[2:], suite)
	require.Empty(t, trials, "a control alone proves nothing")
}

func TestSlip(t *testing.T) {
	victim, control := trial{step: "has been replaced"}, trial{}
	atTheStep := report.Scenario{Status: report.Failed, FailedStep: "Then the pod has been replaced within 10 seconds"}
	inSetUp := atTheStep
	inSetUp.FailedInSetup = true

	require.Empty(t, victim.slip(atTheStep, 1))
	require.Empty(t, control.slip(report.Scenario{Status: report.Passed}, 0))
	for want, got := range map[string]string{
		"passed, but must fail": victim.slip(report.Scenario{Status: report.Passed}, 1),
		"was skipped":           victim.slip(report.Scenario{Status: report.Skipped}, 1),
		"in set-up":             victim.slip(inSetUp, 1),
		"at the wrong step":     victim.slip(report.Scenario{Status: report.Failed, FailedStep: "Then it is ready"}, 1),
		"touched nothing":       victim.slip(atTheStep, 0),
		"did not pass":          control.slip(atTheStep, 1),
	} {
		require.Contains(t, got, want)
	}
}

func TestOnlyAMissedOutcomeCountsAgainstNone(t *testing.T) {
	require.Empty(t, slipAgainstNone(report.Scenario{Status: report.Failed, Wanted: "a ready catalog"}))
	require.Contains(t, slipAgainstNone(report.Scenario{Status: report.Failed, Reason: "forbidden"}), "broke instead")
	require.Contains(t, slipAgainstNone(report.Scenario{Status: report.Skipped}), "skipped")
	require.Contains(t, slipAgainstNone(report.Scenario{Status: report.Passed}), "passed")
}

func TestParseSaboteurIsStrict(t *testing.T) {
	const valid = "symptom: s\ncontrol: c\nvictims: [{scenario: v, step: s}]\nrules: [{verbs: [create], action: drop}]\n"
	_, err := parseSaboteur("id", []byte(valid))
	require.NoError(t, err)
	for want, edit := range map[string][2]string{
		"field verb not found":   {"verbs", "verb"},
		"rule 1: unknown action": {"drop", "hide"},
		"a victim needs":         {", step: s", ""},
		"and a control":          {"control: c", ""},
	} {
		_, err := parseSaboteur("id", []byte(strings.Replace(valid, edit[0], edit[1], 1)))
		require.ErrorContains(t, err, want)
	}
}
