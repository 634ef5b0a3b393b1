package run

import (
	"context"
	"io"
	"sync/atomic"
	"time"

	"github.com/cucumber/godog"

	"github.com/olmconform/olmconform/internal/bed/cluster"
	"github.com/olmconform/olmconform/internal/report"
	"github.com/olmconform/olmconform/internal/spec/scenario"
	"github.com/olmconform/olmconform/internal/world"
	"github.com/olmconform/olmconform/steps"
)

const cleanupTimeout = 3 * time.Minute

type executor struct {
	shared  *world.Run
	options Options
	// alone is set when no other scenario could notice what this one leaves.
	alone bool
	// letDown holds the first result that the harness failed.
	letDown *atomic.Pointer[report.Scenario]
}

func (e executor) run(ctx context.Context, job Job, index int) report.Scenario {
	record := newRecord(job.Scenario)
	if ctx.Err() != nil {
		record.interrupted()
		return record.result
	}
	if job.Unreported {
		e.options.Progress, e.options.ReportDir = nil, ""
	}
	if e.options.Progress != nil {
		e.options.Progress.Started(job.Scenario)
	}
	w := e.shared.NewWorld()
	w.TakeOver = job.takeOver
	undo := func() {}
	if job.Before != nil {
		undo = job.Before(w.Token)
	}
	if skip := steps.Unjudgeable(job.Scenario, w.Bed); skip != nil {
		record.step(0, 0, 0, world.Measurement{}, skip)
	} else {
		e.runSteps(ctx, w, record)
	}
	record.result.Seconds = seconds(time.Since(w.Started))
	record.result.Warnings = w.Warnings
	if record.result.Status == report.Failed {
		if err := w.Pulse.SteadySince(ctx, w.Started); err != nil {
			record.harnessFailed(err)
		}
	}
	if e.options.Laws {
		judgeLaws(ctx, w, record, job.Thorough)
	}
	switch {
	case ctx.Err() != nil && record.result.Status != report.Passed:
		record.interrupted()
	case record.result.Status == report.Failed || record.result.Breaches != nil:
		for _, change := range w.View().Timeline(w.Started) {
			record.result.Timeline = append(record.result.Timeline, report.Change(change))
		}
		if e.options.ReportDir != "" {
			var err error
			record.result.Evidence, err = saveEvidence(ctx, w, e.options.ReportDir, evidenceFolder(job.Scenario.ID, index))
			record.warn("saving evidence", err)
		}
	}
	undo()

	cleaning, cancel := context.WithTimeout(w.Pulse.Alive(), cleanupTimeout)
	defer cancel()
	record.warn("cleaning up", w.Close(cleaning, e.release(ctx, w, job)))
	if e.options.Progress != nil {
		e.options.Progress.Finished(record.result)
	}
	if record.result.HarnessFailed {
		e.letDown.CompareAndSwap(nil, &record.result)
	}
	return record.result
}

func (e executor) release(ctx context.Context, w *world.World, job Job) func(context.Context) error {
	exclusive := job.Scenario.Has(scenario.Exclusive)
	switch {
	case e.options.Keep && (e.alone || !exclusive):
		return nil
	case ctx.Err() != nil && w.Bed.Cluster.Kind() != cluster.Existing:
		return nil // The whole cluster is about to go.
	case exclusive && ctx.Err() == nil && job.DeletesNamespaces:
		return w.ReleaseNamespaces
	case (exclusive || job.ReleasesFully) && ctx.Err() == nil:
		return w.ReleaseFully
	}
	return w.Release
}

// runSteps lets godog match and call the steps. Its exit status and formatters count a skip as a
// pass, so the outcome is taken from its hooks.
func (e executor) runSteps(ctx context.Context, w *world.World, record *record) {
	index := -1
	var began time.Time
	godog.TestSuite{
		ScenarioInitializer: func(sc *godog.ScenarioContext) {
			steps.Register(sc, w)
			if e.options.ExtraSteps != nil {
				e.options.ExtraSteps(sc, w)
			}
			sc.StepContext().Before(func(ctx context.Context, _ *godog.Step) (context.Context, error) {
				index++
				var err error
				if record.scenario.Steps[index].Stage != scenario.Setup && !record.scenario.Has(scenario.HandOver) {
					err = takeOverAfterSetUp(ctx, w)
				}
				if err == nil && e.options.WaitForRest && record.scenario.Steps[index].Stage == scenario.Action {
					_, err = w.Rest(ctx)
				}
				began = time.Now()
				w.Terms, w.Took, w.PassedOver = world.Terms{}, world.Measurement{}, nil
				if record.scenario.Steps[index].Stage != scenario.Outcome {
					w.MarkCause()
				}
				return ctx, err
			})
			sc.StepContext().After(func(ctx context.Context, _ *godog.Step, _ godog.StepResultStatus, err error) (context.Context, error) {
				record.step(index, began.Sub(w.Started), time.Since(began), w.Took, err)
				if w.PassedOver != nil && record.result.Status == "" {
					record.result.Steps[index].PassedOver = w.Plain(w.PassedOver.Error())
				}
				return ctx, nil
			})
		},
		Options: &godog.Options{
			Format: "progress", Output: io.Discard, Strict: true, DefaultContext: ctx,
			FeatureContents: []godog.Feature{{Name: record.scenario.File, Contents: []byte(record.scenario.Gherkin())}},
		},
	}.Run()
	record.finish()
}
