// Package explore searches for ways to break the laws: it runs random walks, and shrinks those that succeed into features.
package explore

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/olmconform/olmconform/internal/bed/testbed"
	"github.com/olmconform/olmconform/internal/report"
	"github.com/olmconform/olmconform/internal/run"
	"github.com/olmconform/olmconform/internal/spec/scenario"
)

// Explorer is one exploration.
type Explorer struct {
	Seed    int64
	Actions int
	// Out is the folder for the findings' features.
	Out string
	// Rerun gives the command that runs a feature file against the same target.
	Rerun func(file string) string
	// Progress is told of each finding as it is shrunk.
	Progress io.Writer

	summary report.Exploration
}

// Walks is the number of walks that the actions make.
func (e *Explorer) Walks() int { return (e.Actions + walkLength - 1) / walkLength }

// Attach makes the session an exploration. All laws count, whatever the target claims.
func (e *Explorer) Attach(session *run.Session) error {
	session.Conduct = e.conduct
	session.Judged = func(_ context.Context, _ *testbed.Bed, r *report.Report) { r.Exploration = &e.summary }
	return session.ApplyLaws(scenario.Profiles)
}

// conduct returns the results of the shrunk walks, and then those of all walks.
func (e *Explorer) conduct(ctx context.Context, bed *testbed.Bed, options run.Options) (results []report.Scenario, err error) {
	walks := plan(e.Seed, e.Actions, bed.Host != nil)
	e.summary = report.Exploration{Seed: e.Seed, Actions: e.Actions, Walks: len(walks)}
	var findings []*finding
	err = run.Drive(ctx, bed, options, func(runJob func(run.Job) report.Scenario) {
		t := &track{runJob: runJob, places: make(chan struct{}, options.Concurrency)}
		walked := t.runWalks(walks)
		for _, one := range walked {
			results = append(results, one.result)
		}
		run.MarkKnownBreaches(results, bed.Target.KnownFailures)
		e.summary.Moves, e.summary.Pairs = coverage(walked)
		findings = distinct(e.investigate(t, walked, options.TimeScale))
	})
	shrunk, writeErr := e.record(findings, err != nil)
	return slices.Concat(shrunk, results), cmp.Or(err, writeErr)
}

// record writes the findings' files, and returns their results.
func (e *Explorer) record(findings []*finding, endedEarly bool) (results []report.Scenario, err error) {
	for _, f := range findings {
		summary, writeErr := e.write(f)
		summary.CutShort = endedEarly && !f.replays
		f.result.Location, f.result.Rerun = summary.File, e.Rerun(summary.File)
		e.summary.Findings, results, err = append(e.summary.Findings, summary), append(results, f.result), cmp.Or(err, writeErr)
	}
	return results, err
}

// track runs scenarios side by side, and exclusive ones alone.
type track struct {
	runJob func(run.Job) report.Scenario
	alone  sync.RWMutex
	places chan struct{}
}

func (t *track) run(job run.Job) report.Scenario {
	defer t.enter(job.Scenario)()
	return t.runNow(job)
}

// enter waits for the scenario's turn.
func (t *track) enter(s scenario.Scenario) (leave func()) {
	if s.Has(scenario.Exclusive) {
		t.alone.Lock()
		return t.alone.Unlock
	}
	t.places <- struct{}{}
	t.alone.RLock()
	return func() {
		t.alone.RUnlock()
		<-t.places
	}
}

func (t *track) runNow(job run.Job) report.Scenario {
	job.ReleasesFully = true // CRDs would pile up, and slow the API server.
	return t.runJob(job)
}

// each calls do for every index at once.
func each(count int, do func(i int)) {
	var running sync.WaitGroup
	for i := range count {
		running.Go(func() { do(i) })
	}
	running.Wait()
}

// walked is a walk that has been run.
type walked struct {
	walk   walk
	result report.Scenario
	// made has the moves that were not passed over.
	made walk
}

// runWalks takes the exclusive ones first, while a restart of the target is cheap.
func (t *track) runWalks(walks []walk) []walked {
	all := make([]walked, len(walks))
	runWalk := func(i int) {
		s, stepOf := walks[i].scenario(fmt.Sprintf("walk-%d", i+1), fmt.Sprintf("Walk %d", i+1))
		all[i] = walked{walk: walks[i], result: t.run(run.Job{Scenario: s, Thorough: true})}
		for j, m := range walks[i] {
			if step := all[i].result.Steps[stepOf[j]]; step.Status == report.Passed && step.PassedOver == "" {
				m.at = step.At
				all[i].made = append(all[i].made, m)
			}
		}
	}
	for i, w := range walks {
		if w.exclusive() {
			runWalk(i)
		}
	}
	each(len(walks), func(i int) {
		if !walks[i].exclusive() {
			runWalk(i)
		}
	})
	return all
}
