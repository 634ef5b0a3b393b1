package run

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/olmconform/olmconform/internal/bed/cluster"
	"github.com/olmconform/olmconform/internal/report"
	"github.com/olmconform/olmconform/internal/world"
)

// handOverWidth is how many scenarios that were written for a hand-over share one.
const handOverWidth = 24

// handOver runs the queued jobs in groups. The old target does a group's set-up, and is then replaced once for all of it.
func (e executor) handOver(ctx context.Context, jobs []Job, queue []int, width int, results []report.Scenario) {
	bed := e.shared.Bed
	for group := range slices.Chunk(queue, max(width, 1)) {
		m := &meeting{stopped: make(chan struct{}), started: make(chan struct{})}
		// A scenario that waits for the others takes no place from them.
		places := make(chan struct{}, max(e.options.Concurrency, 1))
		m.arrivals.Add(len(group))
		m.preparations.Add(len(group))
		canSwitch := bed.Host != nil && ctx.Err() == nil
		if canSwitch {
			m.err = bed.HandBack(ctx)
		}
		var running sync.WaitGroup
		for _, i := range group {
			running.Go(func() {
				var once sync.Once
				job := jobs[i]
				job.takeOver = func(ctx context.Context, meanwhile func() error) error {
					err := errors.New("the target has taken over already")
					once.Do(func() {
						<-places
						err = m.attend(ctx, meanwhile)
						places <- struct{}{}
					})
					return err
				}
				places <- struct{}{}
				results[i] = e.run(ctx, job, i)
				<-places
				once.Do(m.excuse)
			})
		}
		m.arrivals.Wait()
		if canSwitch = canSwitch && ctx.Err() == nil; canSwitch {
			bed.Host.Kill()
		}
		close(m.stopped)
		m.preparations.Wait()
		if canSwitch {
			m.err = cmp.Or(m.err, bed.HandOver(ctx))
		}
		close(m.started)
		running.Wait()
	}
}

// meeting is where the scenarios of one hand-over wait for each other.
type meeting struct {
	arrivals, preparations sync.WaitGroup
	stopped, started       chan struct{}
	// err says why a target could not be put in charge. It may be read once started is closed.
	err error
}

func (m *meeting) attend(ctx context.Context, meanwhile func() error) (err error) {
	m.arrivals.Done()
	<-m.stopped
	if meanwhile != nil {
		err = meanwhile()
	}
	m.preparations.Done()
	<-m.started
	if m.err != nil {
		return cluster.HarnessError{Err: m.err}
	}
	return cmp.Or(err, ctx.Err())
}

// excuse lets the others go on without a scenario that has ended early.
func (m *meeting) excuse() {
	m.arrivals.Done()
	m.preparations.Done()
}

// takeOverAfterSetUp hands over before the first step that is no set-up, for a scenario that does not name the moment.
func takeOverAfterSetUp(ctx context.Context, w *world.World) error {
	takeOver := w.TakeOver
	if takeOver == nil {
		return nil
	}
	w.TakeOver = nil
	return takeOver(ctx, nil)
}
