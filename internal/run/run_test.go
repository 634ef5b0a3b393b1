package run

import (
	"encoding/base64"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/olmconform/olmconform/internal/bed/target"
	"github.com/olmconform/olmconform/internal/report"
	"github.com/olmconform/olmconform/internal/spec/scenario"
)

func TestMixedRunsAreNeverPassed(t *testing.T) {
	const pass, fail, skip = report.Passed, report.Failed, report.Skipped
	type runs = []report.Status
	for _, c := range []struct {
		runs   runs
		want   report.Status
		judged int
	}{
		{runs{pass, pass}, pass, 2}, {runs{fail, fail}, fail, 2}, {runs{pass, fail, pass}, report.Flaky, 3},
		{runs{pass, skip}, skip, 1}, {runs{skip, fail}, fail, 1}, {runs{pass, fail, skip}, report.Flaky, 2},
	} {
		var runs []report.Scenario
		for _, status := range c.runs {
			runs = append(runs, report.Scenario{Status: status})
		}
		if got := merge(runs); got.Status != c.want || got.Runs != c.judged {
			t.Errorf("%v merged to %+v", c.runs, got)
		}
	}
}

func TestKnownFailures(t *testing.T) {
	results := []report.Scenario{
		{ID: "expected", Status: report.Failed}, {ID: "mended", Status: report.Passed},
		{ID: "set-up", Status: report.Failed, FailedInSetup: true}, {ID: "new", Status: report.Failed},
	}
	known := []target.KnownFailure{{Scenario: "expected"}, {Scenario: "mended"}, {Scenario: "set-up"}, {Scenario: "not run"}}
	applyKnownFailures(results, known)
	for i, want := range []report.Status{report.KnownFailure, report.Passed, report.Failed, report.Failed} {
		if results[i].Status != want {
			t.Errorf("%s is %s, want %s", results[i].ID, results[i].Status, want)
		}
	}
	if results[0].FailsRun() || !results[1].FailsRun() {
		t.Errorf("a known failure must fail the run just when it passes: %+v", results)
	}
}

func TestAnIntermittentFailureIsKnownHoweverItEnds(t *testing.T) {
	for _, c := range []struct {
		result       report.Scenario
		intermittent bool
		want         report.Status
	}{
		{report.Scenario{Status: report.Passed}, true, report.KnownFailure},
		{report.Scenario{Status: report.Failed}, true, report.KnownFailure},
		{report.Scenario{Status: report.Flaky}, true, report.KnownFailure},
		{report.Scenario{Status: report.Flaky}, false, report.Flaky},
		{report.Scenario{Status: report.Flaky, FailedInSetup: true}, true, report.Flaky},
		{report.Scenario{Status: report.Skipped}, true, report.Skipped},
	} {
		results := []report.Scenario{c.result}
		applyKnownFailures(results, []target.KnownFailure{{Intermittent: c.intermittent}})
		if results[0].Status != c.want || results[0].UnexpectedPass {
			t.Errorf("%+v became %+v", c, results[0])
		}
	}
}

func TestASeedRepeatsItsOrder(t *testing.T) {
	order := func(seed *int64) (ids []string) {
		for _, job := range (Session{Scenarios: []scenario.Scenario{{ID: "a"}, {ID: "b"}, {ID: "c"}}, Repeat: 4, Seed: seed}).jobs(nil) {
			ids = append(ids, job.Scenario.ID)
		}
		return ids
	}
	first, again, other, plain := order(new(int64(1))), order(new(int64(1))), order(new(int64(2))), order(nil)
	sameJobs := slices.Equal(slices.Sorted(slices.Values(first)), slices.Sorted(slices.Values(plain)))
	if !slices.Equal(first, again) || slices.Equal(first, other) || !sameJobs {
		t.Errorf("seed 1: %v, then %v; seed 2: %v; unshuffled: %v", first, again, other, plain)
	}
}

func TestEvidenceHoldsNoSecretValue(t *testing.T) {
	const value = "hunter2"
	secret := &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Annotations: map[string]string{corev1.LastAppliedConfigAnnotation: value}},
		Data:       map[string][]byte{"password": []byte(value)},
	}
	plan := &v1alpha1.InstallPlan{}
	plan.Status.Plan = []*v1alpha1.Step{{Resource: v1alpha1.StepResource{Kind: "Secret", Manifest: value}}}
	unpacked := &corev1.ConfigMap{Data: map[string]string{"secret.yaml": value}, BinaryData: map[string][]byte{"zipped": []byte(value)}}
	text, err := objectsYAML([]client.Object{secret, plan, unpacked})
	if err != nil || !strings.Contains(string(text), "password") {
		t.Fatalf("%s, %v", text, err)
	}
	if strings.Contains(string(text), value) || strings.Contains(string(text), base64.StdEncoding.EncodeToString([]byte(value))) {
		t.Errorf("the value shows:\n%s", text)
	}
	if string(secret.Data["password"]) != value {
		t.Error("the journal's own object was changed")
	}
}

func TestEvidenceStaysInItsFolder(t *testing.T) {
	if got := evidenceFolder("../../etc/$(x)", 0); got != "failures/-etc-x--1" {
		t.Errorf("got %q", got)
	}
}

func selecting(t *testing.T, tags string, paths ...string) Session {
	var s Session
	s.Bed.Target = &target.Spec{}
	selection := scenario.Selection{Tags: tags, Slow: true, Exclusive: true}
	require.NoError(t, s.Select(paths, selection, func([]scenario.Scenario) error { return nil }))
	return s
}

func TestABugIsAbsentOnlyOnceAllItsShippedScenariosHavePassed(t *testing.T) {
	const bug, shipped = "@bz-1926893", "../../features"
	weakened := t.TempDir()
	require.NoError(t, os.CopyFS(weakened, os.DirFS(shipped)))
	file := filepath.Join(weakened, "config", "resources.feature")
	text, err := os.ReadFile(file)
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(file, []byte(strings.ReplaceAll(string(text), "Then ", "Then perhaps ")), 0o600))

	for name, c := range map[string]struct {
		session Session
		want    report.Verdict
	}{
		"all of them, by path": {selecting(t, bug, shipped), report.Absent},
		"a path and a filter":  {selecting(t, bug+" and @as-reported", shipped), report.NotJudged},
		"an edited copy":       {selecting(t, bug, weakened), report.NotJudged},
	} {
		r := report.Report{Scenarios: report.Entries(c.session.Scenarios)}
		for i := range r.Scenarios {
			r.Scenarios[i].Status = report.Passed
		}
		r.Judge(c.session.Scope)
		i := slices.IndexFunc(r.Bugs, func(b report.Bug) bool { return "@"+b.ID == bug })
		assert.Equal(t, c.want, r.Bugs[i].Verdict, name)
	}
}

func TestPartsAreDisjointWholeAndBalanced(t *testing.T) {
	whole := selecting(t, "")
	for _, count := range []int{1, 3, 7, 40} {
		var dealt []scenario.Scenario
		var loads [lanes][]time.Duration
		var longest [lanes]time.Duration
		for index := 1; index <= count; index++ {
			part := whole
			require.NoError(t, part.KeepPart(index, count))
			require.NotEmpty(t, part.Scenarios)
			dealt = append(dealt, part.Scenarios...)
			for lane := range loads {
				loads[lane] = append(loads[lane], 0)
			}
			for _, s := range part.Scenarios {
				loads[laneOf(s)][index-1] += expectedTime(s)
				longest[laneOf(s)] = max(longest[laneOf(s)], expectedTime(s))
			}
		}
		byID := func(a, b scenario.Scenario) int { return strings.Compare(a.ID, b.ID) }
		assert.Equal(t, slices.SortedFunc(slices.Values(whole.Scenarios), byID), slices.SortedFunc(slices.Values(dealt), byID))
		for lane, load := range loads {
			assert.LessOrEqual(t, slices.Max(load)-slices.Min(load), longest[lane])
		}
	}
	assert.ErrorContains(t, whole.KeepPart(1, 100000), "more than the scenarios")
}
