package bench

import (
	"errors"
	"io"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// scripted repeats one workload for two targets, whose runs take 1 and 3 seconds and end as told.
func scripted(repeatFor time.Duration, outcome func(target string, run int) (Case, error)) (order []string, cases []Case, err error) {
	options := twoTargets()
	options.Sizes, options.RepeatFor, options.Progress = map[string][]int{"catalog": {60}}, repeatFor, io.Discard
	takes, runs := map[string]time.Duration{"fast": time.Second, "slow": 3 * time.Second}, map[string]int{}
	cases, err = repeat(options, func(job job) (Case, time.Duration, error) {
		name := job.target.Name
		order = append(order, name)
		measured, err := outcome(name, runs[name])
		runs[name]++
		return measured, takes[name], err
	})
	return order, cases, err
}

func timed(seconds float64) Case {
	return Case{Figures: []Figure{{"install, median", seconds, "s"}, {"install" + worst, seconds, "s"}}}
}

func TestShortCasesGetMoreRunsAndTakeTurns(t *testing.T) {
	for repeatFor, want := range map[time.Duration][]string{
		0:               {"fast", "slow"},
		3 * time.Second: {"fast", "slow", "fast", "fast"},
		4 * time.Second: {"fast", "slow", "fast", "slow", "fast", "fast"},
	} {
		order, cases, err := scripted(repeatFor, func(string, int) (Case, error) { return timed(1), nil })
		require.NoError(t, err)
		require.Equal(t, want, order, repeatFor)
		require.Len(t, cases, 2)
	}
}

func TestRepeatedFiguresAreMediansButForTheWorst(t *testing.T) {
	seconds := []float64{9, 2, 1}
	_, cases, err := scripted(3*time.Second, func(_ string, run int) (Case, error) { return timed(seconds[run]), nil })
	require.NoError(t, err)
	require.Equal(t, []Case{{
		Figures: []Figure{{"install, median", 2, "s"}, {"install, worst", 9, "s"}},
		Samples: map[string][]float64{"install, median": seconds, "install, worst": seconds},
	}, timed(9)}, cases)
}

func TestAFailedRunEndsItsCaseAndIsNotOutvoted(t *testing.T) {
	stuck := Case{Figures: []Figure{{"stragglers", 1, ""}}, Error: "1 of 100 never got there"}
	order, cases, err := scripted(6*time.Second, func(target string, run int) (Case, error) {
		if target == "fast" && run == 2 {
			return stuck, nil
		}
		return Case{Figures: []Figure{{"stragglers", 0, ""}}}, nil
	})
	require.NoError(t, err)
	require.Equal(t, []string{"fast", "slow", "fast", "slow", "fast"}, order)
	require.Equal(t, stuck, cases[0])
}

func TestAnInterruptionKeepsWhatWasMeasured(t *testing.T) {
	interrupted := errors.New("interrupted")
	_, cases, err := scripted(time.Minute, func(target string, _ int) (Case, error) {
		if target == "slow" {
			return Case{}, interrupted
		}
		return timed(1), nil
	})
	require.ErrorIs(t, err, interrupted)
	require.Equal(t, []Case{timed(1)}, cases)
}
