package world

import (
	"context"
	"errors"
	"fmt"
	"slices"

	operatorsv1 "github.com/operator-framework/api/pkg/operators/v1"
	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	apiregistrationv1 "k8s.io/kube-aggregator/pkg/apis/apiregistration/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/olmconform/olmconform/internal/bed/cluster"
	"github.com/olmconform/olmconform/internal/world/observe"
)

// Defer registers something to undo when the scenario ends, even if its objects are kept.
func (w *World) Defer(cleanup func(context.Context) error) {
	w.cleanups = append(w.cleanups, cleanup)
}

// DeferFault registers how to end a fault. That is done before the laws are judged, or else with the scenario.
func (w *World) DeferFault(end func() error) {
	w.faults = append(w.faults, end)
}

func (w *World) endFaults() error {
	var errs []error
	for _, end := range slices.Backward(w.faults) {
		errs = append(errs, end())
	}
	w.faults = nil
	return errors.Join(errs...)
}

// Close runs what was deferred, last first, then release if there is one, and ends the journal.
func (w *World) Close(ctx context.Context, release func(context.Context) error) error {
	defer w.closeJournal()
	errs := []error{w.endFaults()}
	for _, cleanup := range slices.Backward(w.cleanups) {
		errs = append(errs, cleanup(ctx))
	}
	if release != nil {
		errs = append(errs, release(ctx))
	}
	return errors.Join(errs...)
}

// Release deletes whatever would keep the target busy. It leaves the namespaces to Sweep: deleting
// one costs more than most scenarios, and a cluster that is about to go needs none of it.
func (w *World) Release(ctx context.Context) error {
	objects := w.View().Objects()
	// In this order nothing reinstalls what has just been deleted, or misses its group on the way out.
	for _, kind := range []string{"Subscription", "InstallPlan", "ClusterServiceVersion", "CatalogSource", "ConfigMap", "OperatorGroup"} {
		for _, object := range objects {
			if observe.Kind(object) == kind && w.keepsTargetBusy(object) {
				if err := deleteExactly(ctx, w.Client, object); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func (w *World) keepsTargetBusy(object client.Object) bool {
	if object.GetDeletionTimestamp() != nil {
		return false
	}
	ours := w.namespaces[object.GetNamespace()]
	switch o := object.(type) {
	case *v1alpha1.ClusterServiceVersion:
		return ours && o.Labels[v1alpha1.CopiedLabelKey] == ""
	case *v1alpha1.Subscription, *v1alpha1.InstallPlan, *operatorsv1.OperatorGroup:
		return ours
	case *v1alpha1.CatalogSource:
		return o.Labels[cluster.RunLabel] == w.ID
	case *corev1.ConfigMap:
		return !ours && o.Labels[cluster.RunLabel] == w.ID
	}
	return false
}

// ReleaseFully is Release for an exclusive scenario: it returns once nothing is left that the next
// scenario could notice.
func (w *World) ReleaseFully(ctx context.Context) error {
	waking, stopWaking := context.WithCancel(ctx)
	defer stopWaking()
	go wait.UntilWithContext(waking, w.wakeStalledCRDs, stalledCRDInterval)

	return w.AwaitCluster(ctx, func(view observe.View) error {
		// An install in flight may still add objects, so each change is cause to look again.
		if err := w.Release(ctx); err != nil {
			return err
		}
		var left error
		for _, object := range view.Objects() {
			switch object.(type) {
			case *apiregistrationv1.APIService, *apiextensionsv1.CustomResourceDefinition:
				// Left without their server, these would break discovery and garbage collection.
				if !madeFor(object, w.ID) {
					continue
				}
				if object.GetDeletionTimestamp() == nil {
					if err := deleteExactly(ctx, w.Client, object); err != nil {
						return err
					}
				}
			case *v1alpha1.Subscription, *v1alpha1.InstallPlan, *v1alpha1.CatalogSource, *operatorsv1.OperatorGroup:
			case *v1alpha1.ClusterServiceVersion:
				if object.GetLabels()[v1alpha1.CopiedLabelKey] != "" {
					continue
				}
			default:
				continue
			}
			left = &Mismatch{Wanted: observe.Name(object) + " to be gone", Seen: observe.State(object)}
		}
		return left
	})
}

// ReleaseNamespaces is ReleaseFully, and then starts the deletion of the scenario's namespaces.
func (w *World) ReleaseNamespaces(ctx context.Context) error {
	errs := []error{w.ReleaseFully(ctx)}
	for name := range w.namespaces {
		errs = append(errs, client.IgnoreNotFound(w.Client.Delete(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}})))
	}
	return errors.Join(errs...)
}

// deleteExactly names the object by its metadata, since a typed client would have to decode the reply.
func deleteExactly(ctx context.Context, c client.Client, object client.Object) error {
	kind, err := c.GroupVersionKindFor(object)
	if err != nil {
		return err
	}
	named := &metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{Namespace: object.GetNamespace(), Name: object.GetName()}}
	named.SetGroupVersionKind(kind)
	exactly := client.Preconditions{UID: new(object.GetUID())}
	err = c.Delete(ctx, named, exactly, client.PropagationPolicy(metav1.DeletePropagationBackground))
	if err == nil || apierrors.IsNotFound(err) || apierrors.IsConflict(err) {
		return nil
	}
	return fmt.Errorf("deleting %s: %w", object.GetName(), err)
}
