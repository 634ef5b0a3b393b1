package cli

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/olmconform/olmconform/internal/bed/sandbox/sandboxtest"
	"github.com/olmconform/olmconform/internal/report"
	"github.com/olmconform/olmconform/internal/report/render"
)

func requireStatus(t *testing.T, want int, args ...string) (output string) {
	t.Helper()
	status, stdout, stderr := olmconform(t, args...)
	require.Equal(t, want, status, "%q\n%s%s", args, stdout, stderr)
	return stdout + stderr
}

func read(t *testing.T, dir string) *report.Report {
	t.Helper()
	r, err := report.Read(dir)
	require.NoError(t, err)
	return r
}

func stored(t *testing.T, r report.Report) string {
	t.Helper()
	dir := t.TempDir()
	r.Judge(report.Scope{})
	require.NoError(t, render.Write(dir, &r))
	return dir
}

func TestBothProgramsPrintTheirVersion(t *testing.T) {
	binary := sandboxtest.Binary(t)
	for _, command := range [][]string{{binary}, {binary, "reference"}, {filepath.Join(filepath.Dir(binary), "olm-reference")}} {
		out, err := exec.CommandContext(t.Context(), command[0], append(command[1:], "--version")...).CombinedOutput()
		require.NoError(t, err, "%s", out)
		assert.Regexp(t, `^(olmconform|olm-reference) version \S.*\n$`, string(out))
	}
}

func TestARunThatCannotStartLeavesNoEarlierReport(t *testing.T) {
	for _, args := range [][]string{{"run", "absent.feature"}, {"run", "--target=absent"}, {"check", "./absent"}, {"merge", "absent"}} {
		dir := stored(t, report.Report{})
		requireStatus(t, exitBadInput, append(args, "--report-dir", dir)...)
		left, err := os.ReadDir(dir)
		require.NoError(t, err)
		assert.Empty(t, left, "%q", args)
	}
}

func TestCompareCanFailWhenSomethingGotWorse(t *testing.T) {
	before := stored(t, report.Report{Scenarios: []report.Scenario{{ID: "a", Status: report.Passed}, {ID: "b", Status: report.Failed}}})
	after := stored(t, report.Report{Scenarios: []report.Scenario{{ID: "a", Status: report.KnownFailure}}})
	requireStatus(t, 0, "compare", before, after)
	requireStatus(t, 0, "compare", before, before, "--fail-if-worse")
	var printed map[string]json.RawMessage
	output := requireStatus(t, exitFailed, "compare", before, after, "--fail-if-worse", "--format", "json")
	require.NoError(t, json.Unmarshal([]byte(output), &printed))
	assert.JSONEq(t, `{"a": ["passed", "known-failure"], "b": ["failed", null]}`, string(printed["scenarios"]))
	assert.JSONEq(t, `[{"id": "a", "before": "passed", "after": "known-failure"}]`, string(printed["worse"]))
}

func TestMergeGivesTheStatusOfTheWholeRun(t *testing.T) {
	selected := []report.Scenario{{ID: "1", Tags: []string{"@core"}}, {ID: "2", Tags: []string{"@core"}}}
	part := func(index int, status report.Status, failure string) string {
		result := selected[index-1]
		result.Status, result.Evidence = status, "failures/x-1"
		shard := &report.Shard{Index: index, Count: 2, Selected: selected}
		dir := stored(t, report.Report{Shard: shard, Error: failure, Scenarios: []report.Scenario{result}})
		require.NoError(t, os.MkdirAll(filepath.Join(dir, result.Evidence, string(status)), 0o755))
		return dir
	}
	first, out := part(1, report.Passed, ""), t.TempDir()
	requireStatus(t, 0, "merge", first, part(2, report.Passed, ""))
	requireStatus(t, exitInconclusive, "merge", first, part(2, report.Skipped, ""))
	requireStatus(t, 0, "merge", first, part(2, report.Skipped, ""), "--allow-skips")
	requireStatus(t, exitInconclusive, "merge", first, t.TempDir(), "--allow-skips")
	requireStatus(t, exitUnavailable, "merge", first, part(2, report.Skipped, "the target died"), "--allow-skips")
	requireStatus(t, exitBadInput, "merge", first, "--report-dir", first)
	requireStatus(t, exitFailed, "merge", first, part(2, report.Failed, ""), "--report-dir", out)
	assert.DirExists(t, filepath.Join(out, read(t, out).Scenarios[1].Evidence, "failed"))
}

func TestThreeShardsMergedEqualOneRun(t *testing.T) {
	sandboxtest.Binary(t)
	// This one passes, which fails the run. The other id is that of a user's own scenario.
	known := tempFile(t, "known.yaml", `knownFailures:
- {scenario: config-as-reported, reason: r, evidence: e}
- {scenario: my-own, reason: r, evidence: e}`)
	dirs := []string{t.TempDir(), t.TempDir(), t.TempDir(), t.TempDir()}
	outputs := make([]strings.Builder, len(dirs))
	var runs errgroup.Group
	runs.SetLimit(2)
	for i, dir := range dirs {
		args := []string{"run", "--tags=@as-reported", "--time-scale=3", "--known-failures", known, "--report-dir", dir}
		if i > 0 {
			args = append(args, fmt.Sprintf("--shard=%d/3", i))
		}
		runs.Go(func() error {
			out, err := exec.CommandContext(t.Context(), sandboxtest.Binary(t), args...).CombinedOutput()
			outputs[i].Write(out)
			return err
		})
	}
	require.ErrorContains(t, runs.Wait(), "exit status 1")

	out := t.TempDir()
	assert.Contains(t, requireStatus(t, exitFailed, "merge", dirs[3], dirs[1], dirs[2], "--report-dir", out), "known.yaml:2: config-as")
	one, merged := read(t, dirs[0]), read(t, out)
	assert.Equal(t, 5, one.Summary.Passed, outputs[0].String())
	assert.Equal(t, one.Statuses(), merged.Statuses())
	assert.Equal(t, one.Profiles, merged.Profiles)
	assert.Equal(t, one.Bugs, merged.Bugs)
	assert.Equal(t, one.Target, merged.Target)
	junit, err := os.ReadFile(filepath.Join(dirs[0], "junit.xml"))
	require.NoError(t, err)
	assert.Contains(t, string(junit), `failures="1"`, "the known failure that passes")
	assert.Equal(t, strings.TrimPrefix(one.SuiteVersion, "devel"), one.Target.Version, "the reference is built in")
}
