package subscription

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	registryapi "github.com/operator-framework/operator-registry/pkg/api"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/olmconform/olmconform/reference/internal/metrics"
	"github.com/olmconform/olmconform/reference/internal/resolver"
)

const (
	// An attempt that reaches its limit is followed, after twice that time, by one with twice the limit.
	firstLimit   = 30 * time.Second
	longestLimit = 8 * time.Minute

	// How soon to resolve again after a request failed, and after a bundle needed a newer Kubernetes, which no watch announces.
	afterFailedRequest = 3 * time.Second
	afterUnfitBundle   = time.Minute
)

// answer is what a resolution has come to.
type answer struct {
	installs  []resolver.Install
	err       error
	isPending bool
	// validFor is how soon time alone may change the answer, or zero.
	validFor time.Duration
}

// fitness says whether the cluster can run a catalog's bundle.
type fitness func(ctx context.Context, catalog client.ObjectKey, bundle *registryapi.Bundle) (bool, error)

// resolutions runs the resolver beside the reconciler's workers, so that a namespace with a hard catalog keeps none of them.
type resolutions struct {
	// lifetime and enqueue are the controller's.
	lifetime context.Context
	enqueue  func(client.ObjectKey)
	solve    func(resolver.Problem, func() error) ([]resolver.Install, error)
	lane     slowLane

	mu sync.Mutex
	// slow has, by namespace, the attempts that a pass did not wait for.
	slow map[string]*attempt
}

type attempt struct {
	problem resolver.Problem
	limit   time.Duration
	cancel  context.CancelFunc

	// The fields below done may be read once it is closed.
	done     chan struct{}
	answer   answer
	ended    time.Time
	timedOut bool
}

func newResolutions() *resolutions {
	return &resolutions{solve: resolver.Resolve, lane: make(slowLane, 1), slow: map[string]*attempt{}}
}

// start ties r to the controller.
func (r *resolutions) start(ctx context.Context, enqueue func(client.ObjectKey)) {
	r.lifetime, r.enqueue = ctx, enqueue
}

// answer waits only briefly. If that is not enough, the namespace is reconciled again when there is an answer.
func (r *resolutions) answer(ctx context.Context, problem resolver.Problem, fits fitness) answer {
	r.mu.Lock()
	earlier := r.slow[problem.Namespace]
	r.mu.Unlock()

	limit := firstLimit
	if earlier != nil && earlier.problem.Same(problem) {
		if known, isValid := earlier.current(); isValid {
			return known
		}
		if earlier.timedOut {
			limit = min(2*earlier.limit, longestLimit)
		}
	}
	r.forget(problem.Namespace)

	running, cancel := context.WithTimeout(r.lifetime, limit)
	a := &attempt{problem: problem, limit: limit, cancel: cancel, done: make(chan struct{})}
	go r.run(running, a, fits)
	select {
	case <-a.done:
		return a.answer
	case <-ctx.Done():
	case <-time.After(headStart):
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.slow[problem.Namespace] = a
	go func() {
		<-a.done
		r.enqueue(client.ObjectKey{Name: problem.Namespace})
	}()
	return answer{isPending: true}
}

// forget ends the work for a namespace.
func (r *resolutions) forget(namespace string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if a := r.slow[namespace]; a != nil {
		a.cancel()
		delete(r.slow, namespace)
	}
}

func (a *attempt) current() (_ answer, isValid bool) {
	select {
	case <-a.done:
	default:
		return answer{isPending: true}, true
	}
	known := a.answer
	if known.validFor == 0 {
		return known, true
	}
	known.validFor -= time.Since(a.ended)
	return known, known.validFor > 0
}

func (r *resolutions) run(ctx context.Context, a *attempt, fits fitness) {
	pace, start := &pacer{ctx: ctx, lane: r.lane}, time.Now()
	defer func() {
		if cause := recover(); cause != nil { // As controller-runtime does for a reconciler.
			a.answer = answer{err: fmt.Errorf("the resolver failed: %v", cause)}
		}
		pace.pause()
		a.cancel()
		a.ended = time.Now()
		metrics.Resolved(start, a.answer.err)
		close(a.done)
	}()
	problem := a.problem
	problem.CanRun = func(catalog client.ObjectKey, bundle *registryapi.Bundle) (bool, error) {
		pace.pause()
		canRun, err := fits(ctx, catalog, bundle)
		if err != nil {
			// A call is cancelled when its catalog moves to another pod, which is no fault.
			a.answer.validFor, a.answer.isPending = afterFailedRequest, status.Code(err) == codes.Canceled
		} else if !canRun {
			a.answer.validFor = afterUnfitBundle
		}
		return canRun, err
	}
	installs, err := r.solve(problem, pace.proceed)
	a.answer.installs, a.answer.err = installs, err
	if a.timedOut = err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded); a.timedOut {
		const tooHard = "resolution found no answer in %s, and will be given longer; the catalogs allow too many combinations"
		a.answer = answer{err: fmt.Errorf(tooHard, a.limit), validFor: 2 * a.limit}
	}
}
