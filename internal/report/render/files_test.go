package render_test

import (
	"encoding/xml"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/olmconform/olmconform/internal/report"
	"github.com/olmconform/olmconform/internal/report/render"
)

// markup would break out of HTML, XML, a Markdown table or a terminal line if it were not kept as text.
const markup = "</script><img src=x onerror=\"document.title='broken'\"> ]]> | `a` [b](c) $(d) \x1b[2J"

func sample() *report.Report {
	r := &report.Report{
		Target: report.Target{Name: "mine"}, Cluster: report.Cluster{Kind: "sandbox"},
		Started: time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC), Seconds: 20,
		Scenarios: []report.Scenario{
			{ID: "good", Name: "It works", Area: "catalogs", Status: report.Passed, Seconds: 1, Tags: []string{"@core", "@gh-21"}},
			{
				ID: "bad", Name: markup, Area: "catalogs", Status: report.Failed, Seconds: 12, Tags: []string{"@core", "@gh-2100"},
				FailedStep: "it upgrades", Wanted: "v2", LastSeen: "v1\n" + markup,
				Rerun: "olmconform run --tags @bad", Evidence: "javascript:a b",
				Steps: []report.Step{
					{Keyword: "Given", Text: markup, Table: [][]string{{markup}}, DocString: markup, Status: report.Passed, Seconds: 2},
					{Keyword: "Then", Text: "it upgrades", Status: report.Failed, At: 2, Seconds: 10, Deadline: 10},
				},
				Timeline: []report.Change{{At: 0.5, Object: markup, State: "Pending"}, {At: 1, Object: markup, State: markup}},
			},
			{ID: "known", Name: "Known", Area: "groups", Status: report.KnownFailure, Reason: "traced", Tags: []string{"@extended"}},
			{ID: "flaky", Name: "Flaky", Area: "groups", Status: report.Flaky, Runs: 5, FailedRuns: 1, FailedStep: "x"},
			{ID: "skipped", Name: "Skipped", Area: "groups", Status: report.Skipped, Reason: markup},
		},
	}
	r.Judge(report.Scope{Scenarios: r.Scenarios, Specification: true})
	return r
}

func written(t *testing.T, r *report.Report, name string) string {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "new é folder")
	require.NoError(t, render.Write(dir, r))
	content, err := os.ReadFile(filepath.Join(dir, name))
	require.NoError(t, err)
	return string(content)
}

func TestAReportIsReadAsItWasWritten(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, render.Write(dir, sample()))
	read, err := report.Read(dir)
	require.NoError(t, err)
	assert.Equal(t, sample(), read)

	_, err = report.Read(filepath.Join(dir, "junit.xml"))
	require.ErrorContains(t, err, "junit.xml")
	require.NoError(t, os.WriteFile(filepath.Join(dir, "report.json"), []byte(`{"schemaVersion": 2}`), 0o600))
	_, err = report.Read(dir)
	require.ErrorContains(t, err, "schemaVersion is 2")
}

func TestJUnitFailsExactlyWhatFailsTheRun(t *testing.T) {
	type outcome struct {
		Message string `xml:"message,attr"`
	}
	var parsed struct {
		Tests    int       `xml:"tests,attr"`
		Failures int       `xml:"failures,attr"`
		Skips    int       `xml:"skipped,attr"`
		Failed   []outcome `xml:"testsuite>testcase>failure"`
		Skipped  []outcome `xml:"testsuite>testcase>skipped"`
	}
	require.NoError(t, xml.Unmarshal([]byte(written(t, sample(), "junit.xml")), &parsed))
	assert.Equal(t, []int{5, 2, 2, 2, 2}, []int{parsed.Tests, parsed.Failures, len(parsed.Failed), parsed.Skips, len(parsed.Skipped)})
	assert.Contains(t, parsed.Failed[0].Message, "it upgrades: wanted v2; last seen v1 </script>")
	assert.Equal(t, "known failure: traced", parsed.Skipped[0].Message)

	r := sample()
	r.Scenarios[0].UnexpectedPass, r.Scenarios[0].Reason, r.Scenarios[4].HarnessFailed = true, "it now passes", true
	text := written(t, r, "junit.xml")
	assert.Contains(t, text, `tests="5" failures="3" errors="1" skipped="1"`)
	assert.Contains(t, text, `<failure message="it now passes"`)
	assert.Contains(t, text, `<error message=`)
}

func TestFailuresComeFirst(t *testing.T) {
	r := sample()
	slices.Reverse(r.Scenarios)
	var printed strings.Builder
	render.Print(&printed, r)
	assert.Regexp(t, `(?s)^FLAKY: .*\nFAILED: .*\nskipped: `, printed.String())
	assert.Equal(t, "## Failures", regexp.MustCompile(`## \w+`).FindString(written(t, r, "summary.md")))
	assert.Equal(t, "<h2>Failures", regexp.MustCompile(`<h2>\w+`).FindString(written(t, r, "report.html")))
}

func TestRemoveTakesOnlyWhatARunWrote(t *testing.T) {
	dir, r := t.TempDir(), sample()
	r.Scenarios[0].Evidence, r.Scenarios[1].Evidence = "failures/../mine", "failures/bad-2"
	require.NoError(t, render.Write(dir, r))
	require.NoError(t, os.CopyFS(dir, fstest.MapFS{"failures/bad-2/events.txt": {}, "failures/notes": {}, "mine/notes": {}}))
	require.NoError(t, render.Remove(dir))
	require.NoError(t, render.Remove(filepath.Join(dir, "absent")))
	top, _ := fs.Glob(os.DirFS(dir), "*")
	below, _ := fs.Glob(os.DirFS(dir), "*/*")
	assert.Equal(t, []string{"failures", "mine", "failures/notes", "mine/notes"}, append(top, below...))
}

func TestMarkupStaysText(t *testing.T) {
	page := written(t, sample(), "report.html")
	assert.NotContains(t, page, "<img")
	assert.NotContains(t, page, `href="javascript:`)
	assert.NotContains(t, page, "ZgotmplZ", "html/template refused a value")

	for line := range strings.Lines(written(t, sample(), "summary.md")) {
		assert.NotContains(t, line, "\x1b")
		if !strings.HasPrefix(line, "    ") {
			assert.NotRegexp(t, "[^\\\\](<img|`a|\\[b\\])", line)
		}
	}
}

func TestPrintFailure(t *testing.T) {
	s := report.Scenario{
		ID: "upgrade", Name: "It upgrades", Status: report.Failed, Location: "a.feature:3", FailedStep: "v2 is installed",
		Wanted: "Succeeded", LastSeen: "Pending\nsince the start", Rerun: "olmconform run --tags @upgrade",
		Timeline: []report.Change{{At: 0.25, Object: "CSV v2", State: "Pending"}},
	}
	var out strings.Builder
	render.PrintFailure(&out, s)
	assert.Equal(t, `FAILED: It upgrades [upgrade]
  at:        a.feature:3
  step:      v2 is installed
  wanted:    Succeeded
  last seen: Pending
             since the start
  timeline:
      0.25 s  CSV v2  Pending
  rerun:     olmconform run --tags @upgrade
`, out.String())
}

func TestCompare(t *testing.T) {
	fixed := sample()
	all := fixed.Scenarios
	fixed.Target.Name, fixed.Scenarios = "fixed|", all[:4]
	fixed.Scenarios[1].Status = report.Passed
	fixed.Judge(report.Scope{Scenarios: all, Specification: true})

	var markdown, text strings.Builder
	render.Compare([]*report.Report{sample(), fixed}, false).PrintMarkdown(&markdown)
	for _, row := range []string{
		`| Area | mine | fixed\| |`,
		"| core | not conformant (1/2) | conformant (2/2) |",
		"| catalogs | 1/2 (1 failed) | 2/2 |",
		"/issues/2100) | present | absent |",
		"| bad | failed | passed |",
		"| skipped | skipped | - |",
	} {
		assert.Contains(t, markdown.String(), row)
	}
	assert.NotContains(t, markdown.String(), "| good |")

	render.Compare([]*report.Report{sample(), sample()}, true).PrintText(&text)
	assert.Regexp(t, `Area +mine \(1\) +mine \(2\)\n`, text.String())
	assert.Regexp(t, `good +passed +passed\n`, text.String())
}
