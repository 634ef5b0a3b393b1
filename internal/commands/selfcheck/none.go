package selfcheck

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/olmconform/olmconform/internal/bed/target"
	"github.com/olmconform/olmconform/internal/bed/testbed"
	"github.com/olmconform/olmconform/internal/report"
	"github.com/olmconform/olmconform/internal/run"
	"github.com/olmconform/olmconform/internal/spec/scenario"
)

// With no controller there is nothing to wait for and no one to disturb. So deadlines are short, and
// every scenario runs in the parallel lane.
const (
	noneTimeScale   = 0.1
	noneConcurrency = 32
)

func (c Check) againstNone(ctx context.Context) (Finding, error) {
	finding := Finding{ID: target.None, Symptom: "there is no implementation"}
	spec, err := target.Load(target.None)
	if err != nil {
		return finding, err
	}
	spec.Timers = target.Timers{InstallTimeout: time.Second, RetryWindow: time.Second}
	jobs := make([]run.Job, len(c.Selected))
	for i, s := range c.Selected {
		s.Tags = slices.DeleteFunc(slices.Clone(s.Tags), func(tag string) bool { return tag == scenario.Exclusive || tag == scenario.Slow })
		jobs[i].Scenario = s
	}

	fmt.Fprintf(c.Progress, "Running %d scenarios against %s\n", len(jobs), target.None)
	err = withSandbox(ctx, spec, func(bed *testbed.Bed, options run.Options) error {
		options.TimeScale, options.Concurrency = noneTimeScale, noneConcurrency
		results, err := run.Run(ctx, bed, jobs, options)
		for _, result := range results {
			if slip := slipAgainstNone(result); slip != "" {
				finding.Slips = append(finding.Slips, slip)
			} else {
				finding.Caught++
			}
		}
		return err
	})
	return finding, err
}

// slipAgainstNone accepts only a failure for want of an outcome. Any other, such as a refused
// write, would happen with an implementation too, and so proves nothing.
func slipAgainstNone(result report.Scenario) string {
	switch {
	case result.Status == report.Passed:
		return result.ID + " passed"
	case result.Status != report.Failed:
		return fmt.Sprintf("%s was %s: %s", result.ID, result.Status, result.Reason)
	case result.Wanted == "":
		return fmt.Sprintf("%s broke instead of missing an outcome: %s", result.ID, whereAndWhy(result))
	}
	return ""
}
