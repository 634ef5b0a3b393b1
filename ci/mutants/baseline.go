package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/olmconform/olmconform/internal/report"
	"github.com/olmconform/olmconform/internal/spec/scenario"
)

// slack allows for the laws and the clean-up, between a scenario's last step and the line that reports it.
const slack = 5 * time.Second

// runBaseline runs, with no mutant switched on, the scenarios that it has not yet seen. Only one
// that passes here can kill, and only a mutant whose place was reached while it ran.
func (c *campaign) runBaseline(ctx context.Context) error {
	scenarios := slices.DeleteFunc(c.unsighted(), func(s scenario.Scenario) bool { return !c.wanted(s) })
	if len(scenarios) == 0 {
		return nil
	}
	fmt.Fprintf(os.Stderr, "Running %d scenarios with no mutant\n", len(scenarios))
	tracePath := filepath.Join(c.dir, "trace")
	if err := writeFile(tracePath, nil); err != nil {
		return err
	}
	o, err := c.suite.run(ctx, scenarios, filepath.Join(c.dir, "baseline"), "OLM_MUTANT_TRACE="+tracePath, false)
	if err != nil {
		return err
	}
	trace, err := os.ReadFile(tracePath)
	if err != nil {
		return err
	}
	visits, keys := parseTrace(string(trace)), keysByID(scenarios)
	atStart := reachedAtStart(visits, o)
	err = c.state.change(func() {
		for _, result := range o.results {
			if result.Status != report.Failed && result.LawsJudged == nil && (ctx.Err() != nil || o.fault != "") {
				continue
			}
			if !isClean(result) {
				fmt.Fprintf(os.Stderr, "%s does not pass with no mutant, so it can kill none\n", result.ID)
			}
			took := lengthOf(result)
			seen := sighting{isClean(result), took.Seconds(), reached(visits, o.ended[result.ID], took)}
			for number := range atStart {
				seen.Reached[number] = max(seen.Reached[number], 1)
			}
			c.state.Baseline[keys[result.ID]] = seen
		}
	})
	if err == nil && o.fault != "" {
		err = fmt.Errorf("the run with no mutant ended with %s", o.fault)
	}
	return err
}

func (c *campaign) unsighted() []scenario.Scenario {
	return slices.DeleteFunc(slices.Clone(c.scenarios), func(s scenario.Scenario) bool {
		_, seen := c.state.Baseline[keyOf(s)]
		return seen
	})
}

// A visit is the reference passing a mutant's place.
type visit struct {
	number int
	at     time.Time
}

func parseTrace(trace string) (visits []visit) {
	for line := range strings.Lines(trace) {
		var number int
		var milliseconds int64
		if _, err := fmt.Sscan(line, &number, &milliseconds); err == nil {
			visits = append(visits, visit{number, time.UnixMilli(milliseconds)})
		}
	}
	return visits
}

// reached counts the visits of a span of time. Scenarios run side by side, so some are a neighbour's.
func reached(visits []visit, end time.Time, length time.Duration) map[int]int {
	counts := map[int]int{}
	for _, v := range visits {
		if !v.at.After(end) && end.Sub(v.at) <= length {
			counts[v.number]++
		}
	}
	return counts
}

// reachedAtStart counts the visits before any scenario began. What is set up then, such as a watch, bears on them all.
func reachedAtStart(visits []visit, o outcome) map[int]int {
	first := time.Now()
	for _, result := range o.results {
		if end, ok := o.ended[result.ID]; ok && end.Add(-lengthOf(result)).Before(first) {
			first = end.Add(-lengthOf(result))
		}
	}
	return reached(visits, first.Add(slack), time.Hour)
}

func lengthOf(result report.Scenario) time.Duration {
	return time.Duration(result.Seconds*float64(time.Second)) + slack
}
