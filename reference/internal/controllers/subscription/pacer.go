package subscription

import (
	"context"
	"time"
)

const (
	// headStart is how long a resolution runs freely, and a pass waits for it. Nearly all need far less.
	headStart = 100 * time.Millisecond
	// turn is how long one that has used that up runs before it lets the next have the lane.
	turn = 10 * time.Millisecond
)

// slowLane is held by the one slow resolution that is running, and then for as long again.
// However many there are, together they use half a processor.
type slowLane chan struct{}

// pacer holds one resolution to its share.
type pacer struct {
	ctx  context.Context
	lane slowLane
	// since is when the present stretch of work began, or zero during a pause. worked is the sum of those before.
	since     time.Time
	worked    time.Duration
	holdsLane bool
}

// proceed returns when the resolution may go on, or with the reason why it may not.
func (p *pacer) proceed() error {
	if !p.since.IsZero() && time.Since(p.since) < turn {
		return p.ctx.Err()
	}
	if p.pause(); p.worked >= headStart {
		select {
		case p.lane <- struct{}{}:
			p.holdsLane = true
		case <-p.ctx.Done():
		}
	}
	p.since = time.Now()
	return p.ctx.Err()
}

// pause ends a stretch of work. It comes before any wait, which must not keep the lane from others.
func (p *pacer) pause() {
	if p.since.IsZero() {
		return
	}
	stretch := time.Since(p.since)
	if p.holdsLane {
		time.AfterFunc(stretch, func() { <-p.lane })
	}
	p.since, p.worked, p.holdsLane = time.Time{}, p.worked+stretch, false
}
