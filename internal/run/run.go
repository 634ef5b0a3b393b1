// Package run runs scenarios against a test bed and turns what happens into a report.
package run

import (
	"context"
	"errors"

	"github.com/cucumber/godog"
	"golang.org/x/sync/errgroup"

	"github.com/olmconform/olmconform/internal/bed/cluster"
	"github.com/olmconform/olmconform/internal/bed/testbed"
	"github.com/olmconform/olmconform/internal/report"
	"github.com/olmconform/olmconform/internal/spec/scenario"
	"github.com/olmconform/olmconform/internal/world"
)

const slowLaneWidth = 8

// Job is one run of one scenario.
type Job struct {
	Scenario scenario.Scenario
	// Before, if set, is given the token that is in all of this run's names. What it returns is
	// called after the last step, before the scenario's objects are deleted.
	Before func(token string) (undo func())
	// DeletesNamespaces has an exclusive scenario's namespaces deleted with its objects.
	DeletesNamespaces bool
}

// Options say how jobs are run.
type Options struct {
	// RunID comes from world.NewRunID, and is the one that the test bed was started with.
	RunID       string
	Concurrency int
	TimeScale   float64
	// Keep leaves the scenarios' objects in the cluster.
	Keep bool
	// ReportDir, if set, receives the evidence of each failure.
	ReportDir string
	// ExtraSteps adds to the shipped vocabulary.
	ExtraSteps func(*godog.ScenarioContext, *world.World)
	// Progress may be nil.
	Progress Progress
}

// Progress is told of jobs as they start and end, from many goroutines.
type Progress interface {
	Started(s scenario.Scenario)
	Finished(result report.Scenario)
}

// Run returns one result for each job, in the jobs' order. Exclusive scenarios run first, one at a
// time, while the cluster has few namespaces for a global change to reach; then the rest in
// parallel. If ctx ends or the target dies, unfinished jobs are skipped and the error says why.
func Run(ctx context.Context, bed *testbed.Bed, jobs []Job, options Options) ([]report.Scenario, error) {
	// The watches outlive an interruption, since the clean-up needs them.
	watching, stopWatching := context.WithCancel(context.WithoutCancel(ctx))
	defer stopWatching()
	shared, err := world.Connect(watching, bed, options.RunID, options.TimeScale)
	if err != nil {
		return nil, err
	}
	outlivesRun := bed.Cluster.Kind() == cluster.Existing || options.Keep
	if outlivesRun {
		if err := shared.Mark(ctx); err != nil {
			return nil, err
		}
	}

	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	go func() {
		select {
		case death := <-bed.Died():
			abort(death)
		case <-ctx.Done():
		}
	}()

	e := executor{shared: shared, options: options, alone: len(jobs) == 1}
	results := e.runLanes(ctx, jobs)
	err = context.Cause(ctx)
	if outlivesRun && !options.Keep {
		err = errors.Join(err, world.Sweep(watching, bed.Cluster.RESTConfig(), options.RunID))
	}
	return results, err
}

func (e executor) runLanes(ctx context.Context, jobs []Job) []report.Scenario {
	results := make([]report.Scenario, len(jobs))
	var exclusive, slow, quick []int
	for i, job := range jobs {
		switch {
		case job.Scenario.Has(scenario.Exclusive):
			exclusive = append(exclusive, i)
		case job.Scenario.Has(scenario.Slow):
			slow = append(slow, i)
		default:
			quick = append(quick, i)
		}
	}
	lane := func(indexes []int, width int) error {
		var running errgroup.Group
		running.SetLimit(max(width, 1))
		for _, i := range indexes {
			running.Go(func() error { results[i] = e.run(ctx, jobs[i], i); return nil })
		}
		return running.Wait()
	}
	var lanes errgroup.Group
	_ = lane(exclusive, 1) // A scenario's failure is in its result.
	// Slow scenarios only wait, so they take no place from the others.
	lanes.Go(func() error { return lane(slow, slowLaneWidth) })
	lanes.Go(func() error { return lane(quick, e.options.Concurrency) })
	_ = lanes.Wait()
	return results
}
