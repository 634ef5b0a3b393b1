package bench

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

// scripted repeats one workload at the given sizes for two targets, whose runs end as told.
func scripted(rounds int, sizes []int, outcome func(target string, run int) (Case, error)) (order []string, cases []Case, err error) {
	options := twoTargets()
	options.Sizes, options.Repeat, options.Progress = map[string][]int{"catalog": sizes}, rounds, io.Discard
	runs := map[string]int{}
	cases, err = repeat(options, func(job job) (Case, error) {
		name := fmt.Sprint(job.target.Name, " ", job.size)
		order = append(order, name)
		runs[name]++
		return outcome(job.target.Name, runs[name]-1)
	})
	return order, cases, err
}

func timed(seconds float64) Case {
	return Case{Figures: []Figure{{"install, median", seconds, "s"}, {"install" + worst, seconds, "s"}}}
}

func TestEveryRoundHasEverySizeAndTarget(t *testing.T) {
	round := []string{"fast 6", "slow 6", "fast 60", "slow 60"}
	for _, rounds := range []int{1, 3} {
		order, cases, err := scripted(rounds, []int{6, 60}, func(string, int) (Case, error) { return timed(1), nil })
		require.NoError(t, err)
		require.Equal(t, slices.Repeat(round, rounds), order)
		require.Len(t, cases, len(round))
	}
}

func TestRepeatedFiguresAreMediansButForTheWorst(t *testing.T) {
	seconds := []float64{9, 2, 1}
	_, cases, err := scripted(3, []int{60}, func(_ string, run int) (Case, error) { return timed(seconds[run]), nil })
	require.NoError(t, err)
	require.Equal(t, Case{
		Figures: []Figure{{"install, median", 2, "s"}, {"install, worst", 9, "s"}},
		Samples: map[string][]float64{"install, median": seconds, "install, worst": seconds},
	}, cases[0])
}

func TestAFailedRunEndsItsCaseAndIsNotOutvoted(t *testing.T) {
	stuck := Case{Figures: []Figure{{"stragglers", 1, ""}}, Error: "1 of 100 never got there"}
	order, cases, err := scripted(4, []int{60}, func(target string, run int) (Case, error) {
		if target == "fast" && run == 1 {
			return stuck, nil
		}
		return Case{Figures: []Figure{{"stragglers", 0, ""}}}, nil
	})
	require.NoError(t, err)
	require.Equal(t, []string{"fast 60", "slow 60", "fast 60", "slow 60", "slow 60", "slow 60"}, order)
	require.Equal(t, stuck, cases[0])
}

func TestAnInterruptionKeepsWhatWasMeasured(t *testing.T) {
	interrupted := errors.New("interrupted")
	_, cases, err := scripted(2, []int{60}, func(target string, _ int) (Case, error) {
		if target == "slow" {
			return Case{}, interrupted
		}
		return timed(1), nil
	})
	require.ErrorIs(t, err, interrupted)
	require.Equal(t, []Case{timed(1)}, cases)
}
