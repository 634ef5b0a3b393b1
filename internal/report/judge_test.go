package report_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/olmconform/olmconform/internal/report"
	"github.com/olmconform/olmconform/internal/report/render"
)

// judge judges core scenarios of one founding bug, the first being its literal replay. An outcome is
// a status, "set-up" before a status for a failure there, or "unselected".
func judge(outcomes ...string) *report.Report {
	var r report.Report
	var all []report.Scenario
	for i, outcome := range outcomes {
		s := report.Scenario{ID: fmt.Sprint("s", i), Tags: []string{"@core", "@bz-1749031"}}
		if i == 0 {
			s.Tags = append(s.Tags, "@as-reported")
		}
		all = append(all, s)
		status, inSetup := strings.CutPrefix(outcome, "set-up ")
		if outcome != "unselected" {
			s.Status, s.FailedInSetup = report.Status(status), inSetup
			r.Scenarios = append(r.Scenarios, s)
		}
	}
	r.Judge(report.Scope{Scenarios: all, Specification: true})
	return &r
}

func TestVerdicts(t *testing.T) {
	for _, test := range []struct {
		outcomes string
		verdict  report.Verdict
		detail   string
		standing string
	}{
		{"passed,passed", report.Absent, "2 scenarios passed", "conformant"},
		{"failed,passed", report.Present, "1 of 2 scenarios failed; the literal replay failed", "not conformant"},
		{"passed,known-failure", report.Present, "1 of 2 scenarios failed; the literal replay passed", "not conformant"},
		{"skipped,flaky", report.Present, "the literal replay was not judged", "not conformant"},
		{"unselected,failed", report.Present, "1 of 2 scenarios failed", "not conformant"},
		{"passed,set-up failed", report.NotJudged, "1 of 2", "not conformant"},
		{"passed,set-up known-failure", report.NotJudged, "1 of 2", "not conformant"},
		{"passed,skipped", report.NotJudged, "1 of 2", "incomplete"},
		{"passed,unselected", report.NotJudged, "1 of 2", "incomplete"},
		{"unselected", report.NotJudged, "1 of 1", "not run"},
	} {
		t.Run(test.outcomes, func(t *testing.T) {
			r := judge(strings.Split(test.outcomes, ",")...)
			assert.Equal(t, test.verdict, r.Bugs[0].Verdict)
			assert.Contains(t, r.Bugs[0].Detail(), test.detail)
			require.Len(t, r.Profiles, 1)
			assert.Equal(t, test.standing, r.Profiles[0].Standing())
		})
	}
}

func TestOnlyAllPassingClearsABugOrAProfile(t *testing.T) {
	choices := []string{"passed", "passed", "passed", "failed", "set-up failed", "flaky", "known-failure", "skipped", "unselected"}
	rapid.Check(t, func(t *rapid.T) {
		outcomes := rapid.SliceOfN(rapid.SampledFrom(choices), 1, 4).Draw(t, "outcomes")
		clean := !slices.ContainsFunc(outcomes, func(outcome string) bool { return outcome != "passed" })
		r := judge(outcomes...)
		assert.Equal(t, clean, r.Bugs[0].Verdict == report.Absent)
		assert.Equal(t, clean, r.Profiles[0].Conformant)
	})
}

func TestOnlyARunOfTheSpecificationEndsWithTheFoundingBugs(t *testing.T) {
	r := report.Report{Scenarios: []report.Scenario{{ID: "mine", Status: report.Failed, Tags: []string{"@core", "@gh-2201", "@CAT-07"}}}}
	r.Judge(report.Scope{Scenarios: r.Scenarios})
	assert.Empty(t, r.Profiles, "users' own features claim no profile")
	require.Len(t, r.Bugs, 1)
	assert.Equal(t, "https://github.com/operator-framework/operator-lifecycle-manager/issues/2201", r.Bugs[0].URL)
	var out strings.Builder
	render.Print(&out, &r)
	assert.Contains(t, out.String(), "present: gh-2201")
	assert.NotContains(t, out.String(), "Founding")

	r.Judge(report.Scope{Specification: true})
	render.Print(&out, &r)
	assert.Regexp(t, `\nFounding bugs:\n(  bz-\d+ +not judged .*\n){5}$`, out.String())
}

func TestSkipsThatLeaveARunInconclusive(t *testing.T) {
	for tag, want := range map[string]bool{"@core": true, "@mine": true, "@extended": false, "@beyond": false} {
		r := report.Report{Scenarios: []report.Scenario{{Status: report.Skipped, Tags: []string{tag}}}}
		assert.NotEmpty(t, r.Inconclusive(), "nothing but %s", tag)
		r.Scenarios = append(r.Scenarios, report.Scenario{Status: report.Passed})
		assert.Equal(t, want, r.Inconclusive() != "", tag)
	}
}

func TestRegressions(t *testing.T) {
	for change, want := range map[string]bool{
		"passed,failed": true, "passed,flaky": true, "passed,known-failure": true, "passed,skipped": true, "passed,unselected": true,
		"unselected,failed": true, "skipped,flaky": true, "flaky,failed": true,
		"passed,passed": false, "failed,passed": false, "failed,known-failure": false, "failed,unselected": false,
		"unselected,skipped": false, "skipped,unselected": false, "unselected,passed": false,
	} {
		before, after, _ := strings.Cut(change, ",")
		assert.Equal(t, want, len(report.Regressions(judge(before), judge(after))) == 1, change)
	}
}

// split deals a run's results out to parts, as the owners say.
func split(whole *report.Report, count int, owners []int) []report.Part {
	parts := make([]report.Part, count)
	for i := range parts {
		shard := &report.Shard{Index: i + 1, Count: count, Scope: report.Scope{Scenarios: whole.Scenarios, Specification: true}}
		for _, s := range whole.Scenarios {
			shard.Selected = append(shard.Selected, report.Scenario{ID: s.ID, Tags: s.Tags})
		}
		parts[i] = report.Part{Name: fmt.Sprint("part", i+1), Report: &report.Report{Shard: shard}}
	}
	for i, s := range whole.Scenarios {
		parts[owners[i]].Scenarios = append(parts[owners[i]].Scenarios, s)
	}
	return parts
}

func TestMergedPartsAreJudgedAsOneRun(t *testing.T) {
	choices := []string{"passed", "passed", "passed", "failed", "set-up failed", "flaky", "known-failure", "skipped"}
	rapid.Check(t, func(t *rapid.T) {
		whole := judge(rapid.SliceOfN(rapid.SampledFrom(choices), 4, 4).Draw(t, "outcomes")...)
		parts := split(whole, 3, rapid.SliceOfN(rapid.IntRange(0, 2), 4, 4).Draw(t, "owners"))
		merged, missing, err := report.Merge(rapid.Permutation(parts).Draw(t, "order"))
		require.NoError(t, err)
		assert.Empty(t, missing)
		assert.Equal(t, whole, merged)
	})
}

func TestMergeMakesNothingOfPartsThatDoNotFit(t *testing.T) {
	parts := func() []report.Part { return split(judge("passed", "passed"), 2, []int{0, 1}) }
	for want, spoil := range map[string]func(*report.Report){
		`different targets: "" and "other"`: func(r *report.Report) { r.Target.Name = "other" },
		"versions of the target":            func(r *report.Report) { r.Target.Version = "v2" },
		"versions of the suite":             func(r *report.Report) { r.SuiteVersion = "v2" },
		"kinds of cluster":                  func(r *report.Report) { r.Cluster.Kind = "kind" },
		"selected different scenarios":      func(r *report.Report) { r.Shard.Selected[0].ID = "other" },
		"are both part 1/2":                 func(r *report.Report) { r.Shard.Index = 1 },
		"part2 is not the report of a run":  func(r *report.Report) { r.Shard = nil },
	} {
		spoilt := parts()
		spoil(spoilt[1].Report)
		_, _, err := report.Merge(spoilt)
		assert.ErrorContains(t, err, want)
	}

	merged, missing, err := report.Merge(parts()[1:])
	require.NoError(t, err)
	assert.Equal(t, []int{1}, missing)
	assert.Equal(t, "incomplete", merged.Profiles[0].Standing())
	assert.Equal(t, report.NotJudged, merged.Bugs[0].Verdict)
}
