package selfcheck

import (
	"context"
	"errors"
	"io"

	"golang.org/x/sync/errgroup"

	"github.com/olmconform/olmconform/internal/bed/cluster"
	"github.com/olmconform/olmconform/internal/bed/target"
	"github.com/olmconform/olmconform/internal/bed/testbed"
	"github.com/olmconform/olmconform/internal/run"
	"github.com/olmconform/olmconform/internal/spec/scenario"
	"github.com/olmconform/olmconform/internal/world"
)

// Check says what to prove.
type Check struct {
	// Target is an implementation that passes the scenarios when it is left alone.
	Target    *target.Spec
	Saboteurs []Saboteur
	// Selected are the scenarios on trial, and Suite is where controls come from.
	Selected, Suite []scenario.Scenario
	// TimeScale applies under the saboteurs. Zero is the target's.
	TimeScale float64
	// Progress is told of each stage.
	Progress io.Writer
}

// Finding is the outcome of one saboteur, or of the run against no implementation.
type Finding struct {
	ID, Symptom string
	// Caught counts the scenarios that failed as they must.
	Caught int
	// Slips is empty when all went as it must.
	Slips []string
}

// Run returns a finding for each saboteur that has a selected victim, and a last one for "none".
// The two parts mostly wait for deadlines, so each has a sandbox and they run side by side.
func (c Check) Run(ctx context.Context) ([]Finding, error) {
	if c.Target.Host == nil {
		return nil, cluster.InputErrorf("saboteurs need a target that runs as host processes, and %s does not", c.Target.Name)
	}
	var sabotaged []Finding
	var absent Finding
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() (err error) {
		sabotaged, err = c.sabotage(ctx)
		return err
	})
	group.Go(func() (err error) {
		absent, err = c.againstNone(ctx)
		return err
	})
	err := group.Wait()
	return append(sabotaged, absent), err
}

// withSandbox starts a target in a sandbox for as long as use takes.
func withSandbox(ctx context.Context, spec *target.Spec, use func(*testbed.Bed, run.Options) error) error {
	options := run.Options{RunID: world.NewRunID()}
	bed, err := testbed.Start(ctx, testbed.Options{Target: spec, RunID: options.RunID})
	if err != nil {
		return err
	}
	return errors.Join(use(bed, options), bed.Stop(context.WithoutCancel(ctx), false))
}
