package world

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/olmconform/olmconform/internal/bed/cluster"
)

// lacksRight tells RBAC's refusals from those of admission, for which the target may be to blame.
var lacksRight = regexp.MustCompile(`is forbidden: (User ".*" cannot |user ".*" .*is attempting to grant)`)

// IsHarnessFault reports whether a step's error shows that the suite or the cluster failed, and so
// says nothing of the target.
func IsHarnessFault(err error) bool {
	if _, marked := errors.AsType[cluster.HarnessError](err); marked {
		return true
	}
	if broken, ok := errors.AsType[*url.Error](err); ok {
		return !broken.Timeout() // The target's own API servers and webhooks can keep a request waiting.
	}
	refused, ok := errors.AsType[*apierrors.StatusError](err)
	if !ok {
		return false
	}
	details := refused.Status().Details
	servedByTarget := details != nil && details.Group == "packages.operators.coreos.com"
	return !servedByTarget && apierrors.IsForbidden(refused) && lacksRight.MatchString(refused.Error())
}

const (
	beatInterval = time.Second
	// longestPause is how long the API server may keep a simple read waiting without being to blame.
	longestPause = 5 * time.Second
	// longestOutage ends the run.
	longestOutage = time.Minute
)

// Pulse keeps asking the API server for a sign of life. A target cannot act while there is none, nor
// could the suite see it if it did.
type Pulse struct {
	read  func(context.Context) error
	alive context.Context

	mu sync.Mutex
	// answered is the time of the last answer, and recovered that of the last one to end an outage.
	answered, recovered time.Time
	down                bool
}

func startPulse(ctx context.Context, read func(context.Context) error) *Pulse {
	alive, die := context.WithCancelCause(ctx)
	p := &Pulse{read: read, alive: alive, answered: time.Now()}
	go func() {
		for pauseFor(alive, beatInterval) {
			if silence, err := p.beat(alive); err != nil && silence > longestOutage {
				die(fmt.Errorf("the API server has not answered for %s: %w", longestOutage, err))
			}
		}
		die(nil)
	}()
	return p
}

func pauseFor(ctx context.Context, d time.Duration) (goOn bool) {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}

// beat asks once, and also returns how long there had been no answer.
func (p *Pulse) beat(ctx context.Context) (time.Duration, error) {
	asking, cancel := context.WithTimeout(ctx, longestPause)
	defer cancel()
	err := p.read(asking)
	if ctx.Err() != nil {
		return 0, ctx.Err()
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	silence := time.Since(p.answered)
	if err == nil {
		// A silence without a failed read means that this process itself was held up.
		if p.answered = time.Now(); p.down || silence > beatInterval+longestPause {
			p.recovered = p.answered
		}
	}
	p.down = err != nil
	return silence, err
}

// Alive ends with the watches, or once the cluster is given up for lost.
func (p *Pulse) Alive() context.Context { return p.alive }

// SteadySince returns an error if the API server has had an outage since then, or is having one.
func (p *Pulse) SteadySince(ctx context.Context, then time.Time) error {
	if _, err := p.beat(ctx); err != nil {
		return cluster.HarnessError{Err: fmt.Errorf("the API server does not answer: %w", err)}
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.recovered.After(then) {
		return cluster.HarnessError{Err: errors.New("the API server stopped answering for a while")}
	}
	return nil
}
