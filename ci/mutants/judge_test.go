package main

import (
	"fmt"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/olmconform/olmconform/internal/report"
	"github.com/olmconform/olmconform/internal/spec/scenario"
)

func TestSample(t *testing.T) {
	var all []*mutant
	for i := range 100 {
		all = append(all, &mutant{id: fmt.Sprint(i), kind: kinds[max(0, i%10-6)]})
	}
	drawn := sample(all, 1, 8)
	for i, m := range drawn {
		assert.Equal(t, kinds[i%len(kinds)], m.kind)
	}
	assert.Equal(t, drawn, sample(all, 1, 20)[:8], "a larger sample extends a smaller one")
	assert.NotEqual(t, drawn, sample(all, 2, 8))
	assert.Len(t, sample(all, 1, 0), 100)
	assert.Len(t, sample(all, 1, 101), 100)
	slices.Reverse(all)
	assert.Equal(t, drawn, sample(all, 1, 8), "the order of the code plays no part")
}

func TestSuspects(t *testing.T) {
	m := &mutant{id: "resolver/search.go", number: 7}
	var scenarios []scenario.Scenario
	baseline := map[string]sighting{}
	add := func(id, area string, passed bool, visits int) {
		s := scenario.Scenario{ID: id, Area: area, File: area}
		scenarios, baseline[keyOf(s)] = append(scenarios, s), sighting{passed, 1, map[int]int{7: visits}}
	}
	ids := func(everyArea bool) (ids []string) {
		for _, s := range suspects(m, scenarios, baseline, everyArea) {
			ids = append(ids, s.ID)
		}
		return ids
	}
	add("elsewhere", "csvs", true, 9)
	add("second area", "subscriptions", true, 9)
	add("seldom", "resolution", true, 1)
	add("often", "resolution", true, 5)
	add("never", "resolution", true, 0)
	add("fails anyway", "resolution", false, 9)
	assert.Equal(t, []string{"often", "seldom", "second area", "elsewhere"}, ids(false))
	for i := range fewScenarios {
		add(fmt.Sprint(i), "csvs", true, 1)
	}
	assert.Equal(t, []string{"often", "seldom", "second area"}, ids(false))
	assert.Len(t, ids(true), 4+fewScenarios)
}

func TestVerdicts(t *testing.T) {
	scenarios := []scenario.Scenario{{ID: "a"}, {ID: "b"}}
	baseline := map[string]sighting{keyOf(scenarios[0]): {Passed: true}, keyOf(scenarios[1]): {Passed: true}}
	ran := func(a, b report.Status, fault string) outcome {
		return outcome{results: []report.Scenario{{ID: "a", Status: a}, {ID: "b", Status: b}}, fault: fault}
	}
	harnessFault, skipped := ran(report.Failed, report.Skipped, "exit status 3"), ran(report.Skipped, report.Skipped, "")
	breach := outcome{results: []report.Scenario{{ID: "a", Status: report.Passed, Breaches: []report.Breach{{Law: "data-stays"}}}}}
	for name, c := range map[string]struct {
		runs        []outcome
		interrupted bool
		want        verdict
	}{
		"a failure kills":             {runs: []outcome{ran(report.Passed, report.Failed, "")}, want: killed},
		"so does a broken law":        {runs: []outcome{breach}, want: killed},
		"laws were not yet judged":    {runs: []outcome{ran(report.Passed, report.Passed, "")}, interrupted: true, want: open},
		"all pass":                    {runs: []outcome{ran(report.Passed, report.Passed, "")}, want: survived},
		"one is left":                 {runs: []outcome{ran(report.Passed, report.Skipped, "")}, want: open},
		"passes add up":               {runs: []outcome{ran(report.Passed, "", ""), ran("", report.Passed, "")}, want: survived},
		"a harness fault is no kill":  {runs: []outcome{harnessFault}, want: open},
		"nor is it tried for ever":    {runs: []outcome{harnessFault, harnessFault}, want: notJudged},
		"nor are skips":               {runs: []outcome{skipped, skipped}, want: notJudged},
		"an interruption is no fault": {runs: []outcome{skipped, skipped}, interrupted: true, want: open},
	} {
		var tried trial
		for _, o := range c.runs {
			tried = o.recordIn(tried, scenarios, c.interrupted)
		}
		got, _ := tried.judge(scenarios, baseline)
		assert.Equal(t, c.want, got, name)
	}
}

func TestAKillLastsAsLongAsItsScenario(t *testing.T) {
	path, m := filepath.Join(t.TempDir(), "state.json"), &mutant{id: "m"}
	original := scenario.Scenario{ID: "a", Steps: []scenario.Step{{Stage: scenario.Outcome, Text: "this"}}}
	edited := scenario.Scenario{ID: "a", Steps: []scenario.Step{{Stage: scenario.Outcome, Text: "that"}}}
	s, err := loadState(path, nil)
	require.NoError(t, err)
	require.NoError(t, s.change(func() {
		s.Baseline[keyOf(original)], s.Trials[m.id] = sighting{Passed: true}, trial{Killer: keyOf(original)}
	}))
	for want, scenarios := range map[verdict][]scenario.Scenario{killed: {original}, open: {edited}} {
		s, err := loadState(path, scenarios)
		require.NoError(t, err)
		got, _ := s.trialOf(m).judge(scenarios, s.Baseline)
		assert.Equal(t, want, got)
	}
}

func TestVisitsAreToldByTheirTime(t *testing.T) {
	visits := parseTrace("1 1000\n2 21000\n2 22000\n3 40000\n4")
	result := report.Scenario{ID: "a", Seconds: 5}
	o := outcome{results: []report.Scenario{result}, ended: map[string]time.Time{"a": time.UnixMilli(25000)}}
	assert.Equal(t, map[int]int{2: 2}, reached(visits, o.ended["a"], lengthOf(result)))
	assert.Equal(t, map[int]int{1: 1}, reachedAtStart(visits, o))
}
