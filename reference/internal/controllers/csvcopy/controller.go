package csvcopy

import (
	"context"
	"slices"
	"time"

	operatorsv1 "github.com/operator-framework/api/pkg/operators/v1"
	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	"github.com/olmconform/olmconform/reference/internal/kube"
	"github.com/olmconform/olmconform/reference/internal/lists"
)

const (
	// byTarget indexes originals by the namespaces that get their copies.
	byTarget = "csvcopy.target"
	// byOriginal indexes copies by their original's namespace and name.
	byOriginal = "csvcopy.original"
)

// reconciler is asked about one place for a copy: a namespace and a CSV's name.
type reconciler struct{ client kube.Client }

// Setup adds the controllers of copied CSVs and of the OLMConfig that can switch them off.
func Setup(mgr *kube.Manager) {
	r := reconciler{mgr.Client}
	kube.Index(mgr, &v1alpha1.ClusterServiceVersion{}, byTarget, targetsOf)
	kube.Index(mgr, &v1alpha1.ClusterServiceVersion{}, byOriginal, func(csv *v1alpha1.ClusterServiceVersion) []string {
		return []string{csv.Labels[v1alpha1.CopiedLabelKey] + "/" + csv.Name}
	})
	setupConfig(mgr)
	mgr.Controller("csvcopy").
		For(&v1alpha1.ClusterServiceVersion{}).
		Watches(&v1alpha1.ClusterServiceVersion{}, r.placesOf).
		Watches(&corev1.Namespace{}, r.placesIn).
		Watches(&operatorsv1.OLMConfig{}, r.switchablePlaces, predicate.GenerationChangedPredicate{}).
		CompleteTimed(r.reconcile)
}

func targeting(ctx context.Context, cache client.Reader, namespace string) []*v1alpha1.ClusterServiceVersion {
	return kube.Originals(ctx, cache, client.MatchingFields{byTarget: namespace})
}

func (r reconciler) placesOf(ctx context.Context, csv client.Object) []client.ObjectKey {
	targets := targetsOf(csv.(*v1alpha1.ClusterServiceVersion))
	if slices.Contains(targets, metav1.NamespaceAll) {
		targets = lists.Map(kube.ListCached(ctx, r.client, &corev1.Namespace{}), (*corev1.Namespace).GetName)
	}
	return lists.Map(targets, func(target string) client.ObjectKey { return client.ObjectKey{Namespace: target, Name: csv.GetName()} })
}

func (r reconciler) placesIn(ctx context.Context, namespace client.Object) []client.ObjectKey {
	originals := slices.Concat(targeting(ctx, r.client, namespace.GetName()), targeting(ctx, r.client, metav1.NamespaceAll))
	return lists.Map(originals, func(csv *v1alpha1.ClusterServiceVersion) client.ObjectKey {
		return client.ObjectKey{Namespace: namespace.GetName(), Name: csv.Name}
	})
}

func (r reconciler) switchablePlaces(ctx context.Context, _ client.Object) []client.ObjectKey {
	originals := targeting(ctx, r.client, metav1.NamespaceAll)
	return lists.FlatMap(originals, func(csv *v1alpha1.ClusterServiceVersion) []client.ObjectKey { return r.placesOf(ctx, csv) })
}

func (r reconciler) reconcile(ctx context.Context, req client.ObjectKey) (time.Duration, error) {
	cached := kube.Cached[v1alpha1.ClusterServiceVersion](ctx, r.client, req.Namespace, req.Name)
	if cached != nil && !kube.IsCopy(cached) || kube.ActiveNamespace(ctx, r.client, req.Namespace) == nil {
		return 0, nil
	}
	originals := targeting(ctx, r.client, req.Namespace)
	if kube.Cached[operatorsv1.OLMConfig](ctx, r.client, "", kube.ConfigName).CopiedCSVsAreEnabled() {
		originals = append(originals, targeting(ctx, r.client, metav1.NamespaceAll)...)
	}
	originals = slices.DeleteFunc(originals, func(csv *v1alpha1.ClusterServiceVersion) bool {
		return csv.Name != req.Name || csv.Namespace == req.Namespace
	})
	want := copyOf(originals, req.Namespace)
	if wait := unsettledFor(want, time.Now()); wait > 0 {
		return wait, nil
	}
	return 0, r.apply(ctx, cached, want)
}

// apply compares digests, which are all that the cache has of a copy.
func (r reconciler) apply(ctx context.Context, cached, want *v1alpha1.ClusterServiceVersion) error {
	switch {
	case want == nil && cached == nil:
		return nil
	case want == nil:
		return kube.Remove(ctx, r.client, cached)
	case cached == nil:
		// The new copy's event brings its status.
		return r.client.Create(ctx, want.DeepCopy())
	}
	digests := kube.Digests(want)
	want.UID, want.ResourceVersion = cached.UID, cached.ResourceVersion
	switch {
	case cached.Annotations[kube.StatusDigest] != digests[kube.StatusDigest]:
		return r.client.UpdateStatus(ctx, cached, want.DeepCopy())
	case cached.Annotations[kube.ContentDigest] != digests[kube.ContentDigest]:
		return r.client.Update(ctx, cached, want.DeepCopy())
	default:
		return nil
	}
}
