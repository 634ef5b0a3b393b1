package explore

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/olmconform/olmconform/internal/report"
	"github.com/olmconform/olmconform/internal/report/render"
	"github.com/olmconform/olmconform/internal/run"
	"github.com/olmconform/olmconform/internal/spec/scenario"
)

const (
	culprit   = `if possible, "lamp" 1.0.0 is deleted`
	bystander = `if possible, "wick" 1.0.0 is deleted`
)

// investigated follows up a walk of the two steps above. The target breaks a law in each run whose text shows accepts.
func investigated(t *testing.T, endedEarly bool, shows func(text string) bool) (*report.Exploration, string) {
	downgraded := report.Scenario{Breaches: []report.Breach{{Law: "no-way-back", Clause: "downgraded"}}}
	target := &track{places: make(chan struct{}, 2), runJob: func(job run.Job) report.Scenario {
		if shows(job.Scenario.Gherkin()) {
			return downgraded
		}
		return report.Scenario{}
	}}
	var w walk
	for id, text := range []string{culprit, bystander} {
		w = append(w, move{id: id, action: "delete", Step: scenario.Step{Stage: scenario.Action, Text: text}})
	}
	e := &Explorer{Out: t.TempDir(), Progress: io.Discard, Rerun: func(string) string { return "" }}
	_, err := e.record(e.investigate(target, []walked{{walk: w, made: w, result: downgraded}}, 1), endedEarly)
	require.NoError(t, err)
	require.Len(t, e.summary.Findings, 1)
	file, err := os.ReadFile(e.summary.Findings[0].File)
	require.NoError(t, err)
	return &e.summary, string(file)
}

func TestASteadyFindingIsShrunk(t *testing.T) {
	summary, file := investigated(t, false, func(text string) bool { return strings.Contains(text, culprit) })
	assert.True(t, summary.Findings[0].Replays)
	assert.Contains(t, file, culprit)
	assert.NotContains(t, file, bystander)
}

func TestASlowTargetsFindingIsReplayedAfterShrinkingHasRunOutOfTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		summary, file := investigated(t, false, func(text string) bool {
			<-time.After(2 * shrinkTime)
			return strings.Contains(text, culprit)
		})
		assert.True(t, summary.Findings[0].Replays)
		assert.Contains(t, file, bystander)
	})
}

func TestAWalkThatWasShrunkIntoARaceIsKeptWhole(t *testing.T) {
	var raced atomic.Int32
	summary, file := investigated(t, false, func(text string) bool {
		return strings.Contains(text, culprit) && (strings.Contains(text, bystander) || raced.Add(1) == 1)
	})
	assert.True(t, summary.Findings[0].Replays)
	assert.Contains(t, file, bystander)
}

func TestOnlyAFindingThatWasTriedIsSaidNotToReplay(t *testing.T) {
	for endedEarly, want := range map[bool]string{false: "Findings that do not replay:", true: "since the exploration ended early:"} {
		summary, _ := investigated(t, endedEarly, func(string) bool { return false })
		assert.Equal(t, unreplayed, filepath.Base(filepath.Dir(summary.Findings[0].File)))
		var printed strings.Builder
		render.Print(&printed, &report.Report{Exploration: summary})
		assert.Contains(t, printed.String(), want)
		assert.Equal(t, 1, strings.Count(printed.String(), ".feature"))
	}
}
