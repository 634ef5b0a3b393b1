package bench

import (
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
	goal     goal
	missing  int
	patience time.Duration
}

func (s stragglers) Error() string {
	return fmt.Sprintf("%s: %d of %d still missing after %s with no progress", s.goal.what, s.missing, s.goal.count, s.patience)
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
		select {
		case last = <-arrivals:
		case <-time.After(r.options.Patience):
			return 0, stragglers{g, missing, r.options.Patience}
		case <-ctx.Done():
			return 0, context.Cause(ctx)
		}
	}
	return last.Sub(began), nil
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
