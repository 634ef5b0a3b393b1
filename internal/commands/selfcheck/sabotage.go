package selfcheck

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/cucumber/godog"

	"github.com/olmconform/olmconform/internal/bed/fault"
	"github.com/olmconform/olmconform/internal/bed/testbed"
	"github.com/olmconform/olmconform/internal/report"
	"github.com/olmconform/olmconform/internal/run"
	"github.com/olmconform/olmconform/internal/spec/scenario"
	"github.com/olmconform/olmconform/internal/world"
)

// sabotageConcurrency is high for a suite, because victims spend their time waiting in vain.
const sabotageConcurrency = 12

func (c Check) sabotage(ctx context.Context) ([]Finding, error) {
	var findings []Finding
	var trials []trial
	for i := range c.Saboteurs {
		saboteur := &c.Saboteurs[i]
		planned, gaps := planTrials(saboteur, c.Selected, c.Suite)
		if len(planned)+len(gaps) > 0 {
			findings = append(findings, Finding{ID: saboteur.ID, Symptom: saboteur.Symptom, Slips: gaps})
			trials = append(trials, planned...)
		}
	}
	if len(trials) == 0 {
		return findings, nil
	}

	fmt.Fprintf(c.Progress, "Running %d scenarios against %s, under %d saboteurs\n", len(trials), c.Target.Name, len(findings))
	results, hits, err := c.runTrials(ctx, trials)
	if err != nil {
		return nil, err
	}
	for i, t := range trials {
		finding := &findings[slices.IndexFunc(findings, func(f Finding) bool { return f.ID == t.saboteur.ID })]
		if slip := t.slip(results[i], hits[i]); slip != "" {
			finding.Slips = append(finding.Slips, slip)
		} else if t.step != "" {
			finding.Caught++
		}
	}
	return findings, nil
}

// runTrials returns each trial's result, and how often its saboteur struck.
func (c Check) runTrials(ctx context.Context, trials []trial) (results []report.Scenario, hits []int, err error) {
	hits = make([]int, len(trials))
	err = withSandbox(ctx, c.Target, func(bed *testbed.Bed, options run.Options) error {
		var attacks sync.Map // by token
		jobs := make([]run.Job, len(trials))
		for i, t := range trials {
			jobs[i] = run.Job{Scenario: t.scenario, Before: func(token string) func() {
				a := &attack{trial: t, proxy: bed.Host.Faults, token: token}
				attacks.Store(token, a)
				return func() { hits[i] = a.end() }
			}}
		}
		options.ExtraSteps = func(sc *godog.ScenarioContext, w *world.World) {
			a, _ := attacks.Load(w.Token)
			sc.StepContext().Before(a.(*attack).beforeStep)
		}
		options.Concurrency = cmp.Or(c.Target.Concurrency, sabotageConcurrency)
		options.TimeScale = cmp.Or(c.TimeScale, c.Target.TimeScale)
		results, err = run.Run(ctx, bed, jobs, options)
		return err
	})
	return results, hits, err
}

// attack is a saboteur at work on one run of a scenario. It starts when the set-up is over, and
// touches only what has the run's token in its name, so attacks run in parallel.
type attack struct {
	trial
	proxy  *fault.Proxy
	token  string
	steps  int
	faults []*fault.Fault
}

func (a *attack) beforeStep(ctx context.Context, _ *godog.Step) (context.Context, error) {
	if a.faults == nil && a.scenario.Steps[a.steps].Stage != scenario.Setup {
		for _, rule := range a.saboteur.Rules {
			rule.Scope = a.token
			a.faults = append(a.faults, a.proxy.Inject(rule))
		}
	}
	a.steps++
	return ctx, nil
}

func (a *attack) end() (hits int) {
	for _, f := range a.faults {
		f.Lift()
		hits += f.Hits()
	}
	return hits
}
