package bench

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"time"

	"k8s.io/apimachinery/pkg/types"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// goal is a number of objects of one kind, each in a state.
type goal struct {
	what    string
	count   int
	kind    client.Object
	reached func(client.Object) bool
}

func goalOf[T client.Object](what string, count int, reached func(T) bool) goal {
	kind := reflect.New(reflect.TypeFor[T]().Elem()).Interface().(T)
	return goal{what, count, kind, func(object client.Object) bool { return reached(object.(T)) }}
}

// stragglers is the error of a goal that some objects never reached.
type stragglers struct {
	goal    goal
	missing int
}

func (s stragglers) Error() string {
	return fmt.Sprintf("%s: %d of %d never got there", s.goal.what, s.missing, s.goal.count)
}

// timeTo opens a watch, calls cause, and returns the time from just before that call until the watch
// showed the last object reach the goal.
func (r *rig) timeTo(ctx context.Context, g goal, cause func() error) (time.Duration, error) {
	informer, err := r.watches.GetInformer(ctx, g.kind)
	if err != nil {
		return 0, err
	}
	arrivals := make(chan time.Time, g.count)
	arrived := map[types.NamespacedName]bool{}
	observe := func(changed any) {
		object := changed.(client.Object)
		if key := client.ObjectKeyFromObject(object); len(arrived) < g.count && !arrived[key] && g.reached(object) {
			arrived[key] = true
			arrivals <- time.Now()
		}
	}
	handler, err := informer.AddEventHandler(toolscache.ResourceEventHandlerFuncs{
		AddFunc:    observe,
		UpdateFunc: func(_, changed any) { observe(changed) },
	})
	if err != nil {
		return 0, err
	}
	defer func() { _ = informer.RemoveEventHandler(handler) }() // It fails only for another informer's handler.

	began := time.Now()
	if err := cause(); err != nil {
		return 0, err
	}
	last := began
	for missing := g.count; missing > 0; missing-- {
		var ok bool
		if last, ok = r.nextArrival(ctx, arrivals); !ok {
			return 0, cmp.Or(context.Cause(ctx), error(stragglers{g, missing}))
		}
	}
	return last.Sub(began), nil
}

// busyPatience multiplies the patience while a target keeps writing. One that advances all objects
// in step finishes none for a long time, and is slow rather than stuck.
const busyPatience = 6

func (r *rig) nextArrival(ctx context.Context, arrivals <-chan time.Time) (time.Time, bool) {
	for range busyPatience {
		writes := r.requests().writes()
		select {
		case arrival := <-arrivals:
			return arrival, true
		case <-ctx.Done():
			return time.Time{}, false
		case <-time.After(r.options.Patience):
		}
		if r.requests().writes() == writes {
			break
		}
	}
	return time.Time{}, false
}

// timeFromRest is timeTo once the target has finished with all that came before.
func (r *rig) timeFromRest(ctx context.Context, g goal, cause func() error) (time.Duration, error) {
	if err := r.settle(ctx); err != nil {
		return 0, err
	}
	return r.timeTo(ctx, g, cause)
}

// reach is timeTo for set-up, whose time is of no interest.
func (r *rig) reach(ctx context.Context, g goal, cause func() error) error {
	_, err := r.timeTo(ctx, g, cause)
	return err
}
