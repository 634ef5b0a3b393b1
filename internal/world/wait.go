package world

import (
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/olmconform/olmconform/internal/bed/cluster"
	"github.com/olmconform/olmconform/internal/world/observe"
)

// The suite's only time limits. The time scale multiplies the first three.
const (
	// Patience is how long a step waits when it promises no promptness.
	Patience = 30 * time.Second
	// Settle is how long something must hold to count as staying so.
	Settle = 2 * time.Second
	// Lull is how long a target must have done nothing before what it has left undone counts against it.
	Lull = 10 * time.Second
	// PromptnessCap limits what the time scale makes of "within N seconds", so that a stall of
	// minutes fails on any cluster.
	PromptnessCap = 60 * time.Second
	// clusterTimeout limits waits on Kubernetes itself, which say nothing about the target.
	clusterTimeout = 2 * time.Minute
	probeInterval  = 200 * time.Millisecond
)

// Terms say how long a step waits.
type Terms struct {
	// Within is the promised time from the cause; zero promises nothing.
	Within time.Duration
	// Timer is one of the target's own timers, which must run out first.
	Timer time.Duration
	// Stays asks that the outcome then holds for the settling time.
	Stays bool
	// AtOnce waits for nothing.
	AtOnce bool
}

// Measurement is how promptly an outcome followed its cause.
type Measurement struct {
	Elapsed, Deadline time.Duration
}

// Check returns nil if a view shows the wanted outcome, and otherwise a Mismatch.
type Check func(observe.View) error

// Probe is a check of something that no watch reports, such as a webhook's answer. It is repeated.
type Probe func(context.Context) error

// Mismatch is the difference between what a step wanted and what it saw.
type Mismatch struct {
	Wanted, Seen string
	// Final is set when no later change could mend it, so that waiting is pointless.
	Final bool
}

func (m *Mismatch) Error() string {
	return fmt.Sprintf("wanted %s; last seen: %s", m.Wanted, m.Seen)
}

// Failure is a wait that ended without its outcome.
type Failure struct {
	// Reason says how the wait ended.
	Reason string
	Last   error
}

func (f *Failure) Error() string { return f.Reason + ": " + f.Last.Error() }
func (f *Failure) Unwrap() error { return f.Last }

// Promptness stretches a promised time by the scale, up to the cap. It never shortens a promise that
// was longer than the cap to begin with.
func Promptness(within time.Duration, scale float64) time.Duration {
	return min(scaled(within, scale), max(PromptnessCap, within))
}

func scaled(d time.Duration, scale float64) time.Duration {
	return time.Duration(float64(d) * scale)
}

func (w *World) deadline() (deadline time.Time, expiry string) {
	if w.Terms.AtOnce {
		return time.Now(), "not so at present"
	}
	if w.Terms.Within > 0 {
		limit := Promptness(w.Terms.Within, w.TimeScale)
		w.Took.Deadline = limit
		return w.cause.Add(limit), fmt.Sprintf("not so within %s of its cause", limit)
	}
	limit := scaled(Patience, w.TimeScale) + w.Terms.Timer
	return time.Now().Add(limit), fmt.Sprintf("still not so after %s", limit)
}

// Await waits, on the current Terms, until the check passes.
func (w *World) Await(ctx context.Context, check Check) error {
	deadline, expiry := w.deadline()
	view, err := w.until(ctx, deadline, expiry, check)
	if err != nil {
		w.Took.Elapsed = time.Since(w.cause)
		return err
	}
	w.Took.Elapsed = max(0, holdsSince(view, w.cause, check).Sub(w.cause))
	if w.Terms.Stays {
		return w.holds(ctx, len(view), check)
	}
	return nil
}

func (w *World) until(ctx context.Context, deadline time.Time, expiry string, check Check) (observe.View, error) {
	timer := time.NewTimer(time.Until(deadline))
	defer timer.Stop()
	for {
		view, changed := w.Journal.View()
		expired := !time.Now().Before(deadline)
		if expired {
			// An earlier step may have waited past this one's deadline; judge what held back then.
			view = view.Until(deadline)
		}
		err := check(view)
		if err == nil {
			return view, nil
		}
		if skip := unjudgeable(view); skip != nil {
			return nil, skip
		}
		if mismatch, ok := errors.AsType[*Mismatch](err); ok && mismatch.Final {
			return nil, &Failure{Reason: "it has already gone otherwise", Last: err}
		}
		if expired {
			return nil, &Failure{Reason: expiry, Last: err}
		}
		select {
		case <-changed:
		case <-timer.C:
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}

// holdsSince finds when the check last turned true, looking no further back than the cause.
func holdsSince(view observe.View, cause time.Time, check Check) time.Time {
	for n := len(view); n > 0 && view[n-1].At.After(cause); n-- {
		if check(view[:n-1]) != nil {
			return view[n-1].At
		}
	}
	return cause
}

// holds checks every revision after the first n, so that not even a brief lapse goes unseen.
func (w *World) holds(ctx context.Context, n int, check Check) error {
	began, settled := time.Now(), time.After(scaled(Settle, w.TimeScale))
	for {
		view, changed := w.Journal.View()
		for ; n < len(view); n++ {
			if err := check(view[:n+1]); err != nil {
				return &Failure{Reason: "it did not stay so", Last: err}
			}
		}
		select {
		case <-changed:
		case <-settled:
			return w.Pulse.SteadySince(ctx, began) // On a frozen cluster everything stays so.
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// Poll repeats the probe, on the current Terms, until it passes.
func (w *World) Poll(ctx context.Context, probe Probe) error {
	deadline, expiry := w.deadline()
	ticker := time.NewTicker(probeInterval)
	defer ticker.Stop()
	var passed time.Time
	for {
		err := attempt(ctx, probe)
		if passed.IsZero() {
			w.Took.Elapsed = time.Since(w.cause)
		}
		switch _, skipped := errors.AsType[Skip](err); {
		case skipped:
			return err
		case err != nil && !passed.IsZero():
			return &Failure{Reason: "it did not stay so", Last: err}
		case err != nil && time.Now().After(deadline):
			return &Failure{Reason: expiry, Last: err}
		case err == nil && w.Terms.Within > 0 && passed.IsZero() && time.Now().After(deadline):
			return &Failure{Reason: expiry, Last: errors.New("it was first seen to be so after the deadline")}
		case err == nil && passed.IsZero():
			passed = time.Now()
		}
		if err == nil && (!w.Terms.Stays || time.Since(passed) >= scaled(Settle, w.TimeScale)) {
			return nil
		}
		select {
		case <-ticker.C:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

func attempt(ctx context.Context, probe Probe) error {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	return probe(ctx)
}

// AwaitCluster waits for something that Kubernetes does by itself, whatever the Terms and the scale.
func (w *World) AwaitCluster(ctx context.Context, check Check) error {
	_, err := w.until(ctx, time.Now().Add(clusterTimeout), "the cluster did not get there in "+clusterTimeout.String(), check)
	return err
}

func unjudgeable(view observe.View) error {
	for _, pod := range observe.All[*corev1.Pod](view) {
		if pod.Status.Reason == cluster.CannotActOut {
			return Skip(fmt.Sprintf("cannot be judged in the sandbox; use kind (%s: %s)", observe.Name(pod), pod.Status.Message))
		}
	}
	return nil
}
