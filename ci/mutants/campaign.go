package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/olmconform/olmconform/internal/spec/scenario"
)

// A failure shows only at its deadline, by when many more scenarios would have started. So a mutant meets
// a few first, which kill most. Each run starts a cluster, so the later ones are larger.
const firstRun, laterRun = 8, 40

// shortestRun is what a run needs to start a cluster and see a deadline pass.
const shortestRun = time.Minute

// campaign tries mutants of one build.
type campaign struct {
	dir       string
	suite     suite
	state     *state
	scenarios []scenario.Scenario
	// wanted narrows the scenarios that are run.
	wanted    scenario.TagExpression
	everyArea bool
	excuses   map[string]excuse
}

func (c *campaign) judge(m *mutant) (verdict, []scenario.Scenario) {
	v, left := c.state.trialOf(m).judge(suspects(m, c.scenarios, c.state.Baseline, c.everyArea), c.state.Baseline)
	switch {
	case v != killed && c.excuses[m.id].Equivalent:
		return survived, nil // No scenario could kill it, so none is spent on it.
	case v == survived && len(c.unsighted()) > 0:
		return open, nil
	}
	return v, left
}

// run gives every open mutant its next run, again and again, so that the costly survivors come last.
func (c *campaign) run(ctx context.Context, mutants []*mutant, jobs int) error {
	if err := c.runBaseline(ctx); err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(ctx)
	effort := func(m *mutant) int { return len(c.state.trialOf(m).Passed) }
	queue := make(chan *mutant, len(mutants))
	for _, m := range slices.SortedStableFunc(slices.Values(mutants), func(a, b *mutant) int { return effort(a) - effort(b) }) {
		queue <- m
	}
	for range jobs {
		group.Go(func() error {
			for hasTime(ctx) {
				select {
				case m := <-queue:
					if again, err := c.try(ctx, m); err != nil {
						return err
					} else if again {
						queue <- m
					}
				default:
					return nil
				}
			}
			return nil
		})
	}
	return group.Wait()
}

func hasTime(ctx context.Context) bool {
	deadline, limited := ctx.Deadline()
	return ctx.Err() == nil && (!limited || time.Until(deadline) >= shortestRun)
}

// try runs the next scenarios against a mutant, and reports whether there were any.
func (c *campaign) try(ctx context.Context, m *mutant) (bool, error) {
	t, size := c.state.trialOf(m), laterRun
	if len(t.Passed) == 0 {
		size = firstRun
	}
	_, left := c.judge(m)
	var next []scenario.Scenario
	for _, s := range left {
		if c.wanted(s) && len(next) < size {
			next = append(next, s)
		}
	}
	if next == nil {
		return false, nil
	}
	o, err := c.suite.run(ctx, next, c.reportDir(m), fmt.Sprint("OLM_MUTANT=", m.number), true)
	if err != nil {
		return false, err
	}
	t = o.recordIn(t, next, ctx.Err() != nil)
	err = c.state.change(func() { c.state.Trials[m.id] = t })
	v, _ := c.judge(m)
	fmt.Fprintf(os.Stderr, "%-10s %3d passed  %s\n", v, len(t.Passed), m.id)
	return true, err
}

func (c *campaign) reportDir(m *mutant) string { return filepath.Join(c.dir, fmt.Sprint(m.number)) }
