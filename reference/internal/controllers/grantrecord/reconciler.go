// Package grantrecord restores what a plan gave to a CSV while that CSV exists, and takes it back afterwards.
package grantrecord

import (
	"context"
	"errors"
	"time"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/olmconform/olmconform/reference/internal/grant"
	"github.com/olmconform/olmconform/reference/internal/kube"
	"github.com/olmconform/olmconform/reference/internal/lists"
)

// restoreWindow is how long a record from a backup waits for its CSV to be restored too.
const restoreWindow = time.Hour

var (
	noUpdates     = predicate.Funcs{UpdateFunc: func(event.UpdateEvent) bool { return false }}
	onlyDeletions = predicate.Funcs{CreateFunc: func(event.CreateEvent) bool { return false }, UpdateFunc: noUpdates.UpdateFunc}
)

type reconciler struct{ grant.Store }

// Setup adds the controllers that act on the records in grants.
func Setup(mgr *kube.Manager, grants grant.Store) {
	r := reconciler{grants}
	mentioning := func(ctx context.Context, obj client.Object) []client.ObjectKey {
		return kube.Keys(r.Mentioning(ctx, kube.GVK(obj).Kind, client.ObjectKeyFromObject(obj)))
	}
	mgr.Controller("grant").
		For(&corev1.ConfigMap{}, predicate.NewPredicateFuncs(r.Holds)).
		Watches(&v1alpha1.ClusterServiceVersion{}, mentioning, noUpdates).
		WatchesEach(kube.RightsKinds, mentioning, onlyDeletions).
		CompleteTimed(r.reconcile)
	r.setupAlongside(mgr)
}

func (r reconciler) reconcile(ctx context.Context, req client.ObjectKey) (time.Duration, error) {
	configMap := kube.Cached[corev1.ConfigMap](ctx, r.Client, req.Namespace, req.Name)
	if configMap == nil {
		return 0, nil
	}
	record, err := grant.Decode(configMap)
	if err != nil {
		return 0, reconcile.TerminalError(err)
	}
	csv := kube.Original(ctx, r.Client, record.CSV.Namespace, record.CSV.Name)
	isRestored, wait := r.IsRestored(ctx, record), time.Until(configMap.CreationTimestamp.Add(restoreWindow))
	switch {
	case isRestored && csv != nil && csv.UID != record.UID:
		if err := r.TakeUp(ctx, csv, record); err != nil {
			return 0, err
		}
		return 0, kube.Remove(ctx, r.Client.For(csv), configMap)
	case isRestored && csv == nil && wait > 0:
		return wait, nil
	case csv != nil && csv.UID == record.UID && record.NamespaceUID == "":
		// Without it, the record would not survive a restore.
		if err := r.Put(ctx, csv, record); err != nil {
			return 0, err
		}
	}
	return 0, r.enforce(ctx, configMap, record, csv)
}

// enforce restores a record's rights while its CSV exists, and revokes them afterwards.
func (r reconciler) enforce(
	ctx context.Context, configMap *corev1.ConfigMap, record grant.Record, csv *v1alpha1.ClusterServiceVersion,
) error {
	isCached := csv != nil && csv.UID == record.UID
	missing := r.missing(ctx, record)
	if isCached && len(missing) == 0 {
		return nil
	}

	// Giving rights and taking them both need to be sure of the CSV.
	live := &metav1.PartialObjectMetadata{}
	live.SetGroupVersionKind(kube.GVK(&v1alpha1.ClusterServiceVersion{}))
	switch err := r.Client.Live.Get(ctx, record.CSV, live); {
	case client.IgnoreNotFound(err) != nil:
		return err
	case live.UID != record.UID:
		return r.revoke(ctx, configMap, record)
	case !isCached:
		return kube.ErrStale
	case live.DeletionTimestamp != nil:
		return nil
	}
	return r.restore(ctx, csv, record.AppliedAs, missing)
}

func (r reconciler) missing(ctx context.Context, record grant.Record) []client.Object {
	return lists.Filter(record.Objects(), func(obj client.Object) bool {
		err := r.Client.Get(ctx, client.ObjectKeyFromObject(obj), obj.DeepCopyObject().(client.Object), client.UnsafeDisableDeepCopy)
		return apierrors.IsNotFound(err)
	})
}

// restore creates objects again with the rights that first created them.
func (r reconciler) restore(ctx context.Context, csv *v1alpha1.ClusterServiceVersion, account string, objects []client.Object) error {
	scoped, err := r.Client.As(csv.Namespace, account)
	if err != nil {
		return err
	}
	for _, obj := range objects {
		kube.AddLabels(obj, kube.ComponentLabels(csv), map[string]string{kube.ManagedLabel: "true"})
		grant.MarkOwner(obj, csv)
		created := scoped.Create(ctx, obj)
		if created == nil {
			const note = "Restored %s %s as its InstallPlan granted it"
			r.Client.Events.Eventf(csv, obj, corev1.EventTypeNormal, "Restored", "Restore", note, kube.GVK(obj).Kind, obj.GetName())
		}
		err = errors.Join(err, client.IgnoreAlreadyExists(created))
	}
	return err
}

// revoke removes the cluster-scoped objects of a CSV that has gone, and then its record.
// An object must be both on record and labelled as the CSV's: a label alone can be
// forged, and the record alone would include what existed before the plan.
func (r reconciler) revoke(ctx context.Context, configMap *corev1.ConfigMap, record grant.Record) error {
	gone := metav1.ObjectMeta{Namespace: record.CSV.Namespace, Name: record.CSV.Name, UID: record.UID}
	r.Client = r.Client.For(&v1alpha1.ClusterServiceVersion{ObjectMeta: gone})
	for _, ref := range record.ClusterScoped {
		obj := &unstructured.Unstructured{}
		obj.SetGroupVersionKind(ref.GroupVersionKind())
		err := r.Client.Live.Get(ctx, client.ObjectKey{Name: ref.Name}, obj)
		if owner, ok := kube.LabelledOwner(obj, v1alpha1.ClusterServiceVersionKind); ok && owner == record.CSV {
			err = r.release(ctx, configMap, obj)
		}
		if client.IgnoreNotFound(err) != nil && !meta.IsNoMatchError(err) {
			return err
		}
	}
	return kube.Remove(ctx, r.Client, configMap)
}

// release hands obj to another CSV that was given it too, or deletes it.
func (r reconciler) release(ctx context.Context, record *corev1.ConfigMap, obj *unstructured.Unstructured) error {
	for _, other := range r.Mentioning(ctx, obj.GetKind(), client.ObjectKeyFromObject(obj)) {
		key, _ := kube.LabelledOwner(other, v1alpha1.ClusterServiceVersionKind)
		heir := kube.Cached[v1alpha1.ClusterServiceVersion](ctx, r.Client, key.Namespace, key.Name)
		if other.Name != record.Name && heir != nil && other.Name == grant.NameFor(heir) {
			handed := obj.DeepCopy()
			grant.MarkOwner(handed, heir)
			return r.Client.PatchChange(ctx, obj, handed)
		}
	}
	return kube.Remove(ctx, r.Client, obj)
}
