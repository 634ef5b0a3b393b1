package world

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/olmconform/olmconform/internal/bed/cluster"
	"github.com/olmconform/olmconform/internal/world/observe"
)

// Every write here returns only once the journal shows it. Otherwise the next step could be satisfied
// by the state from before.

// Namespace returns the real name of the namespace that a scenario calls alias, making it if this
// is its first mention.
func (w *World) Namespace(ctx context.Context, alias string) (string, error) {
	name := w.NamespaceName(alias)
	if alias == Global || alias == System || w.namespaces[name] {
		return name, nil
	}
	w.namespaces[name] = true
	return name, w.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}})
}

// OwnNamespace is Namespace for a step that must not touch the cluster's own namespaces.
func (w *World) OwnNamespace(ctx context.Context, alias string) (string, error) {
	if alias == Global || alias == System {
		return "", fmt.Errorf("the namespace %q is not the scenario's own; choose another name", alias)
	}
	return w.Namespace(ctx, alias)
}

// Label marks an object as this run's, which allows the run to delete it.
func (w *World) Label(object metav1.Object) {
	object.SetLabels(labels.Merge(object.GetLabels(), labels.Set{cluster.RunLabel: w.ID}))
}

// Create labels and creates an object.
func (w *World) Create(ctx context.Context, object client.Object) error {
	w.Label(object)
	if err := w.Client.Create(ctx, object); err != nil {
		return fmt.Errorf("creating %s: %w", observe.Name(object), err)
	}
	return w.catchUp(ctx, object)
}

// Change patches an object with whatever change does to a copy of it.
func Change[T client.Object](ctx context.Context, w *World, object T, change func(T) error) error {
	changed := object.DeepCopyObject().(T)
	if err := change(changed); err != nil {
		return err
	}
	return w.Patch(ctx, changed, client.MergeFrom(object))
}

// Patch applies a patch to the object, and overwrites the object with the result.
func (w *World) Patch(ctx context.Context, object client.Object, patch client.Patch) error {
	if err := w.Client.Patch(ctx, object, patch); err != nil {
		return fmt.Errorf("changing %s: %w", observe.Name(object), err)
	}
	return w.catchUp(ctx, object)
}

// PatchStatus is Patch for the status subresource.
func (w *World) PatchStatus(ctx context.Context, object client.Object, patch client.Patch) error {
	if err := w.Record(observe.Changed, object, func() error { return w.Client.Status().Patch(ctx, object, patch) }); err != nil {
		return fmt.Errorf("changing the status of %s: %w", observe.Name(object), err)
	}
	return w.catchUp(ctx, object)
}

// Delete deletes this very object, never a successor of the same name.
func (w *World) Delete(ctx context.Context, object client.Object) error {
	if err := deleteExactly(ctx, w.Client, object); err != nil {
		return err
	}
	return w.awaitRevision(ctx, object, func(r observe.Revision) bool {
		return r.Deleted || r.Object.GetDeletionTimestamp() != nil
	})
}

func (w *World) catchUp(ctx context.Context, object client.Object) error {
	if !observe.IsWatched(object) || !observe.Mentions(object, w.Token) {
		return nil
	}
	return w.awaitRevision(ctx, object, func(r observe.Revision) bool {
		return r.Object.GetResourceVersion() == object.GetResourceVersion() || isOlder(object, r.Object)
	})
}

// isOlder compares two revisions of one object. It is false if their order is unknown.
func isOlder(a, b client.Object) bool {
	order, err := resourceversion.CompareResourceVersion(a.GetResourceVersion(), b.GetResourceVersion())
	return err == nil && order < 0
}

func (w *World) awaitRevision(ctx context.Context, object client.Object, wanted func(observe.Revision) bool) error {
	return w.AwaitCluster(ctx, func(view observe.View) error {
		if slices.ContainsFunc(view, func(r observe.Revision) bool { return r.Object.GetUID() == object.GetUID() && wanted(r) }) {
			return nil
		}
		return cluster.HarnessError{Err: fmt.Errorf("no watch has reported the suite's own write to %s", observe.Name(object))}
	})
}
