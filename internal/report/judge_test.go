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
	r.Judge(all)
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

func TestEveryRunEndsWithTheFoundingBugs(t *testing.T) {
	r := report.Report{Scenarios: []report.Scenario{{ID: "mine", Status: report.Failed, Tags: []string{"@core", "@gh-2201", "@CAT-07"}}}}
	r.Judge(nil)
	assert.Empty(t, r.Profiles, "users' own features claim no profile")
	require.Len(t, r.Bugs, 6)
	assert.Equal(t, "https://github.com/operator-framework/operator-lifecycle-manager/issues/2201", r.Bugs[5].URL)

	var out strings.Builder
	render.PrintVerdicts(&out, &r)
	assert.Contains(t, out.String(), "present: gh-2201")
	lines := slices.Collect(strings.Lines(out.String()))
	for _, line := range lines[len(lines)-5:] {
		assert.Regexp(t, `^  bz-\d+ +not judged `, line)
	}
}
