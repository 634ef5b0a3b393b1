package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/olmconform/olmconform/internal/report"
)

// With no implementation, each of these passes and leaves a Subscription without a word.
const stalls = `Feature: Stalls
  Background:
    Given an unpublished catalog offering:
      | package | version |
      | lantern | 1.0.0   |
    When a subscription to "lantern" is created
    And if possible, "lantern" 1.0.0 is deleted

  @id:by-accident @gh-1
  Scenario: By accident
    Then "lantern" 1.0.0 does not exist

  @id:on-purpose @breaks:no-silent-stall
  Scenario: On purpose
    Then "lantern" 1.0.0 does not exist
`

func TestABrokenLawFailsTheRunButNoScenario(t *testing.T) {
	dir := t.TempDir()
	stall := []string{"run", tempFile(t, "a.feature", stalls), "--target=none", "--time-scale=0.1", "--report-dir", dir}

	output := requireStatus(t, exitFailed, append(stall, "--profile=beyond")...)
	assert.Contains(t, output, "BROKEN LAW: At rest, each Subscription")
	assert.Contains(t, output, "timeline:")
	r := read(t, dir)
	assert.Equal(t, report.Summary{Passed: 2}, r.Summary)
	assert.Equal(t, report.Absent, r.Bugs[0].Verdict)
	assert.NotEmpty(t, r.Scenarios[0].Steps[2].PassedOver)
	require.Len(t, r.BrokenLaws(), 1)
	assert.Equal(t, []string{"by-accident"}, r.BrokenLaws()[0].BrokenIn)
	for file, want := range map[string]string{"junit.xml": `failures="1"`, "summary.md": "BROKEN LAW", "report.html": "1 law broken"} {
		content, err := os.ReadFile(filepath.Join(dir, file))
		require.NoError(t, err)
		assert.Contains(t, string(content), want, file)
	}

	assert.Contains(t, requireStatus(t, 0, append(stall, "--profile=core")...), "warning: the law no-silent-stall/not-installed: by-accident")

	known := tempFile(t, "known.yaml", "knownFailures:\n- {law: no-silent-stall/not-installed, reason: It is absent, evidence: none}\n")
	assert.Contains(t, requireStatus(t, 0, append(stall, "--profile=beyond", "--known-failures", known)...), "It is absent (none)")
}

func TestALawThatAStepHasJudgedStillBindsTheStepsAfterIt(t *testing.T) {
	early := strings.Replace(stalls, "    When a subscription", "    And the law \"no-silent-stall\" holds\n    When a subscription", 1)
	output := requireStatus(t, exitFailed, "run", tempFile(t, "a.feature", early), "--target=none", "--time-scale=0.1", "--profile=beyond")
	assert.Contains(t, output, "BROKEN LAW: At rest, each Subscription")
}

func TestAMistakeAboutLawsOrExploringExitsTwo(t *testing.T) {
	feature := func(tag, step string) string {
		return tempFile(t, "a.feature", "Feature: f\n"+tag+"\nScenario: s\nThen "+step+"\n")
	}
	misspelt := tempFile(t, "known.yaml", "knownFailures:\n- {law: data-stay, reason: r, evidence: e}\n")
	for want, args := range map[string][]string{
		`did you mean "goes-quiet"?`:          {"run", feature("", `the law "goes-quite" holds`)},
		`the tag @breaks:gravity: there is`:   {"run", feature("@breaks:gravity", "every law holds")},
		`write either "every law holds"`:      {"run", feature("", "the law holds")},
		`known.yaml:2: there is no law "data`: {"run", "--known-failures", misspelt},
		"--out must name":                     {"explore"},
		"--actions must":                      {"explore", "--out", t.TempDir(), "--actions", "0"},
		"not a directory":                     {"explore", "--out", misspelt},
	} {
		assert.Contains(t, requireStatus(t, exitBadInput, args...), want)
	}
}
