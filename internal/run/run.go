// Package run runs scenarios against a test bed and turns what happens into a report.
package run

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/cucumber/godog"
	"golang.org/x/sync/errgroup"

	"github.com/olmconform/olmconform/internal/bed/cluster"
	"github.com/olmconform/olmconform/internal/bed/testbed"
	"github.com/olmconform/olmconform/internal/report"
	"github.com/olmconform/olmconform/internal/spec/scenario"
	"github.com/olmconform/olmconform/internal/world"
)

// The lanes that scenarios run in.
const (
	handOverLane = iota
	exclusiveLane
	slowLane
	quickLane
	lanes
)

const slowLaneWidth = 8

func laneOf(s scenario.Scenario) int {
	switch {
	case s.Has(scenario.HandOver):
		return handOverLane
	case s.Has(scenario.Exclusive):
		return exclusiveLane
	case s.Has(scenario.Slow):
		return slowLane
	}
	return quickLane
}

// Job is one run of one scenario.
type Job struct {
	Scenario scenario.Scenario
	// Before, if set, is given the token that is in all of this run's names. What it returns is
	// called after the last step, before the scenario's objects are deleted.
	Before func(token string) (undo func())
	// DeletesNamespaces has an exclusive scenario's namespaces deleted with its objects.
	DeletesNamespaces bool
	// ReleasesFully has any scenario's CRDs deleted with its objects, as an exclusive one's are.
	ReleasesFully bool
	// Thorough has it judged as by the step "every law holds".
	Thorough bool
	// Unreported leaves it out of the progress, and keeps no evidence of it.
	Unreported bool

	takeOver func(ctx context.Context, meanwhile func() error) error
}

// Options say how jobs are run.
type Options struct {
	// RunID comes from world.NewRunID, and is the one that the test bed was started with.
	RunID       string
	Concurrency int
	TimeScale   float64
	// Keep leaves the scenarios' objects in the cluster.
	Keep bool
	// Laws has each scenario judged by them.
	Laws bool
	// WaitForRest lets the target come to rest before each When step.
	WaitForRest bool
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

// Run returns one result for each job, in the jobs' order. Hand-overs come first. Then exclusive scenarios run one at a
// time, while the cluster has few namespaces for a global change to reach; then the rest in
// parallel. If ctx ends, or the target or the cluster dies, unfinished jobs are skipped. So is one that
// the harness lets down. The error then says why. What the jobs leave is for world.Sweep.
func Run(ctx context.Context, bed *testbed.Bed, jobs []Job, options Options) (results []report.Scenario, err error) {
	err = connected(ctx, bed, options, func(ctx context.Context, e executor) {
		e.alone = len(jobs) == 1
		results = e.runLanes(ctx, jobs)
	})
	return results, err
}

// Drive is Run for a caller that chooses its jobs as it goes, and decides which run side by side.
func Drive(ctx context.Context, bed *testbed.Bed, options Options, use func(runJob func(Job) report.Scenario)) error {
	var count atomic.Int32
	return connected(ctx, bed, options, func(ctx context.Context, e executor) {
		use(func(job Job) report.Scenario { return e.run(ctx, job, int(count.Add(1))) })
	})
}

// connected keeps the watches open for as long as use takes, and ends its context if the test bed dies.
func connected(ctx context.Context, bed *testbed.Bed, options Options, use func(context.Context, executor)) error {
	// The watches outlive an interruption, since the clean-up needs them.
	watching, stopWatching := context.WithCancel(context.WithoutCancel(ctx))
	defer stopWatching()
	shared, err := world.Connect(watching, bed, options.RunID, options.TimeScale)
	if err != nil {
		return err
	}
	if bed.Cluster.Kind() == cluster.Existing || options.Keep {
		if err := shared.Mark(ctx); err != nil {
			return err
		}
	}

	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	go func() {
		select {
		case death := <-bed.Died():
			abort(death)
		case <-shared.Pulse.Alive().Done():
			abort(context.Cause(shared.Pulse.Alive()))
		case <-ctx.Done():
		}
	}()

	e := executor{shared: shared, options: options, letDown: &atomic.Pointer[report.Scenario]{}}
	use(ctx, e)
	if first := e.letDown.Load(); first != nil && ctx.Err() == nil {
		return fmt.Errorf("%s was %s", first.ID, first.Reason)
	}
	return context.Cause(ctx)
}

func (e executor) runLanes(ctx context.Context, jobs []Job) []report.Scenario {
	results := make([]report.Scenario, len(jobs))
	var queues [lanes][]int
	for i, job := range jobs {
		lane := laneOf(job.Scenario)
		queues[lane] = append(queues[lane], i)
	}
	work := func(lane, width int) {
		var running errgroup.Group
		running.SetLimit(max(width, 1))
		for _, i := range queues[lane] {
			running.Go(func() error { results[i] = e.run(ctx, jobs[i], i); return nil })
		}
		_ = running.Wait() // A scenario's failure is in its result.
	}
	e.handOver(ctx, jobs, queues[handOverLane], handOverWidth, results)
	if e.shared.Bed.UpgradeFrom != nil {
		e.handOver(ctx, jobs, queues[exclusiveLane], 1, results)
		e.handOver(ctx, jobs, slices.Concat(queues[slowLane], queues[quickLane]), e.options.Concurrency, results)
		return results
	}
	work(exclusiveLane, 1)
	// Slow scenarios only wait, so they take no place from the others.
	var slow sync.WaitGroup
	slow.Go(func() { work(slowLane, slowLaneWidth) })
	work(quickLane, e.options.Concurrency)
	slow.Wait()
	return results
}
