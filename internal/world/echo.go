package world

import (
	"context"
	"slices"
	"sync"
	"time"

	operatorsv1 "github.com/operator-framework/api/pkg/operators/v1"
	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/olmconform/olmconform/internal/bed/cluster"
	"github.com/olmconform/olmconform/internal/world/observe"
)

// echo finds out when the target has caught up with its watches. It wipes the statuses of an OperatorGroup and of an
// invalid catalog, which upstream keeps in two programs, and waits for both to come back. So it takes longer the busier
// the target is. One echo serves all scenarios that wait at the time.
type echo struct {
	run  *Run
	life context.Context

	mu      sync.Mutex
	journal *observe.Journal
	// next is the call that those who ask now will share. It is nil if nobody waits.
	next    *echoCall
	calling bool
	// heard and missed say whether any call has been answered, and whether any has not.
	heard, missed bool
}

type echoCall struct {
	done     chan struct{}
	answered bool
}

// echoPause keeps a restless scenario from turning the echo into a load of its own.
const echoPause = 40 * time.Millisecond

// call returns an echo that starts no earlier than now.
func (e *echo) call() *echoCall {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.next == nil {
		e.next = &echoCall{done: make(chan struct{})}
	}
	if !e.calling {
		e.calling = true
		go e.serve()
	}
	return e.next
}

// mute reports whether the target has shown that it does not answer echoes.
func (e *echo) mute() bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.missed && !e.heard
}

func (e *echo) serve() {
	for {
		time.Sleep(echoPause)
		e.mu.Lock()
		call := e.next
		e.next, e.calling = nil, call != nil
		e.mu.Unlock()
		if call == nil {
			return
		}
		ctx, cancel := context.WithTimeout(e.life, scaled(Lull, e.run.TimeScale))
		call.answered = e.sound(ctx) == nil
		cancel()
		e.mu.Lock()
		e.heard, e.missed = e.heard || call.answered, e.missed || !call.answered
		e.mu.Unlock()
		close(call.done)
	}
}

// token is as long as a scenario's, and never one of those.
func (e *echo) token() string { return e.run.ID + "echo" }

func (e *echo) objects() []client.Object {
	namespace := "rest-" + e.token()
	named := func(namespace, name string) metav1.ObjectMeta {
		return metav1.ObjectMeta{Namespace: namespace, Name: name, Labels: map[string]string{cluster.RunLabel: e.run.ID}}
	}
	return []client.Object{
		&corev1.Namespace{ObjectMeta: named("", namespace)},
		&operatorsv1.OperatorGroup{
			ObjectMeta: named(namespace, "echo"), Spec: operatorsv1.OperatorGroupSpec{TargetNamespaces: []string{namespace}},
		},
		&v1alpha1.CatalogSource{ObjectMeta: named(namespace, "echo"), Spec: v1alpha1.CatalogSourceSpec{SourceType: v1alpha1.SourceTypeGrpc}},
	}
}

func (e *echo) sound(ctx context.Context) error {
	if e.journal == nil {
		journal, _ := e.run.observer.Open(e.token()) // It lasts as long as the observer.
		for _, object := range e.objects() {
			if err := e.run.Client.Create(ctx, object); client.IgnoreAlreadyExists(err) != nil {
				return err
			}
		}
		e.journal = journal
	}
	e.journal.Forget()
	wiped := e.objects()[1:]
	for _, object := range wiped {
		wipe := `{"status": {"reason": null, "message": null}}`
		if _, isGroup := object.(*operatorsv1.OperatorGroup); isGroup {
			wipe = `{"status": {"namespaces": null, "lastUpdated": "2000-01-01T00:00:00Z"}}` // The CRD requires a time.
		}
		if err := e.run.Client.Status().Patch(ctx, object, client.RawPatch(types.MergePatchType, []byte(wipe))); err != nil {
			return err
		}
	}
	for {
		view, changed := e.journal.View()
		if wiped = slices.DeleteFunc(wiped, func(object client.Object) bool { return restored(view, object) }); len(wiped) == 0 {
			return nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func restored(view observe.View, wiped client.Object) bool {
	return slices.ContainsFunc(view, func(r observe.Revision) bool {
		return r.Object.GetUID() == wiped.GetUID() && isOlder(wiped, r.Object)
	})
}
