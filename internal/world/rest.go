package world

import (
	"context"
	"time"

	"github.com/olmconform/olmconform/internal/world/law"
)

// echoesForRest is two, since the first may overtake an event that is still on its way to the target.
const echoesForRest = 2

// Rest waits until the target has nothing more to do for this scenario, for at most the usual patience.
// It reports whether that came about.
func (w *World) Rest(ctx context.Context) (bool, error) {
	return w.restBy(ctx, time.Now().Add(scaled(Patience, w.TimeScale)), 0)
}

// restBy returns true once the journal has stayed the same through the echoes, and for at least the given time. If it
// shows work under way, or if the target answers no echo, it must stay the same for the settling time.
func (w *World) restBy(ctx context.Context, deadline time.Time, atLeast time.Duration) (bool, error) {
	if w.Bed.Host != nil && len(w.Bed.Host.PIDs()) == 0 {
		return false, nil // It has been killed.
	}
	began := time.Now()
	for time.Now().Before(deadline) {
		view := w.View()
		stirred, still := law.LastStir(view), atLeast
		if w.echo.mute() || law.UnderWay(view) {
			still = max(still, scaled(Settle, w.TimeScale))
		}
		if w.stirs(ctx, stirred, later(stirred, began).Add(still)) || w.stirsDuringEchoes(ctx, stirred) {
			if ctx.Err() != nil {
				return false, context.Cause(ctx)
			}
			continue
		}
		w.rests = append(w.rests, law.Rest{At: time.Now(), Offered: w.record().Offered})
		return true, nil
	}
	return false, nil
}

// stirs waits until the given moment, and reports whether the journal has stirred by then, since the last time that
// it did. The end of ctx counts as a stir.
func (w *World) stirs(ctx context.Context, last, until time.Time) bool {
	timer := time.NewTimer(time.Until(until))
	defer timer.Stop()
	for {
		view, changed := w.Journal.View()
		if law.LastStir(view).After(last) {
			return true
		}
		select {
		case <-changed:
		case <-timer.C:
			return false
		case <-ctx.Done():
			return true
		}
	}
}

// stirsDuringEchoes takes an echo that has gone unanswered for a whole lull as a sign of rest too.
func (w *World) stirsDuringEchoes(ctx context.Context, last time.Time) bool {
	for n := 0; n < echoesForRest && !w.echo.mute(); n++ {
		call := w.echo.call()
		select {
		case <-call.done:
		case <-ctx.Done():
			return true
		}
		if stirred := law.LastStir(w.View()).After(last); stirred || !call.answered {
			return stirred
		}
	}
	return false
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}
