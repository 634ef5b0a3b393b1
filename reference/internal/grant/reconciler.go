package grant

import (
	"context"
	"errors"
	"strings"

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

	"github.com/olmconform/olmconform/reference/internal/kube"
	"github.com/olmconform/olmconform/reference/internal/lists"
)

// mentionsIndex finds records by the mention of their CSV and of each object that they list.
const mentionsIndex = "grantMentions"

var onlyDeletions = predicate.Funcs{
	CreateFunc: func(event.CreateEvent) bool { return false },
	UpdateFunc: func(event.UpdateEvent) bool { return false },
}

// Setup adds the controllers that act on the records in namespace, and returns their Store.
func Setup(mgr *kube.Manager, namespace string) Store {
	s := Store{Client: mgr.Client, Namespace: namespace}
	mentioning := func(ctx context.Context, obj client.Object) []client.ObjectKey {
		return kube.Keys(s.mentioning(ctx, kube.GVK(obj).Kind, client.ObjectKeyFromObject(obj)))
	}
	kube.Index(mgr, &corev1.ConfigMap{}, mentionsIndex, s.mentions)
	mgr.Controller("grant").
		For(&corev1.ConfigMap{}, predicate.NewPredicateFuncs(s.holds)).
		Watches(&v1alpha1.ClusterServiceVersion{}, mentioning, onlyDeletions).
		WatchesEach(kube.RightsKinds, mentioning, onlyDeletions).
		Complete(s.reconcile)
	s.setupAlongside(mgr)
	return s
}

// holds reports whether a ConfigMap is a record. One in another namespace is a forgery.
func (s Store) holds(configMap client.Object) bool {
	return configMap.GetNamespace() == s.Namespace && strings.HasPrefix(configMap.GetName(), namePrefix)
}

func mention(kind string, key client.ObjectKey) string {
	return kind + "/" + key.String()
}

func (s Store) mentions(configMap *corev1.ConfigMap) []string {
	if !s.holds(configMap) {
		return nil
	}
	record, _ := decode(configMap) // reconcile reports a record that cannot be read.
	keys := []string{mention(v1alpha1.ClusterServiceVersionKind, record.CSV)}
	for _, obj := range record.objects() {
		keys = append(keys, mention(kube.GVK(obj).Kind, client.ObjectKeyFromObject(obj)))
	}
	for _, ref := range record.ClusterScoped {
		keys = append(keys, mention(ref.Kind, client.ObjectKey{Name: ref.Name}))
	}
	for _, name := range record.CRDs {
		keys = append(keys, mention(crdKind, client.ObjectKey{Name: name}))
	}
	return keys
}

func (s Store) mentioning(ctx context.Context, kind string, key client.ObjectKey) []*corev1.ConfigMap {
	return kube.Matches(ctx, s.Client, &corev1.ConfigMap{}, client.MatchingFields{mentionsIndex: mention(kind, key)})
}

// reconcile restores a record's rights while its CSV exists, and revokes them afterwards.
func (s Store) reconcile(ctx context.Context, req client.ObjectKey) error {
	configMap := kube.Peek[corev1.ConfigMap](ctx, s.Client, req.Namespace, req.Name)
	if configMap == nil {
		return nil
	}
	record, err := decode(configMap)
	if err != nil {
		return reconcile.TerminalError(err)
	}
	csv := kube.Peek[v1alpha1.ClusterServiceVersion](ctx, s.Client, record.CSV.Namespace, record.CSV.Name)
	isCached := csv != nil && csv.UID == record.UID
	missing := s.missing(ctx, record)
	if isCached && len(missing) == 0 {
		return nil
	}

	// Giving rights and taking them both need to be sure of the CSV.
	live := &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: v1alpha1.ClusterServiceVersionAPIVersion, Kind: v1alpha1.ClusterServiceVersionKind}}
	switch err := s.Client.Live.Get(ctx, record.CSV, live); {
	case client.IgnoreNotFound(err) != nil:
		return err
	case live.UID != record.UID:
		return s.revoke(ctx, configMap, record)
	case !isCached:
		return kube.ErrStale
	case live.DeletionTimestamp != nil:
		return nil
	}
	return s.restore(ctx, csv, record.AppliedAs, missing)
}

func (s Store) missing(ctx context.Context, record Record) []client.Object {
	return lists.Filter(record.objects(), func(obj client.Object) bool {
		err := s.Client.Get(ctx, client.ObjectKeyFromObject(obj), obj.DeepCopyObject().(client.Object), client.UnsafeDisableDeepCopy)
		return apierrors.IsNotFound(err)
	})
}

// restore creates objects again with the rights that first created them.
func (s Store) restore(ctx context.Context, csv *v1alpha1.ClusterServiceVersion, account string, objects []client.Object) error {
	scoped, err := s.Client.As(csv.Namespace, account)
	if err != nil {
		return err
	}
	for _, obj := range objects {
		kube.AddLabels(obj, kube.ComponentLabels(csv), map[string]string{kube.ManagedLabel: "true"})
		MarkOwner(obj, csv)
		created := scoped.Create(ctx, obj)
		if created == nil {
			s.Client.Events.Eventf(csv, obj, corev1.EventTypeNormal, "Restored", "Restore", "Restored %s %s as its InstallPlan granted it", kube.GVK(obj).Kind, obj.GetName())
		}
		err = errors.Join(err, client.IgnoreAlreadyExists(created))
	}
	return err
}

// revoke removes the cluster-scoped objects of a CSV that has gone, and then its record.
// An object must be both on record and labelled as the CSV's: a label alone can be
// forged, and the record alone would include what existed before the plan.
func (s Store) revoke(ctx context.Context, configMap *corev1.ConfigMap, record Record) error {
	for _, ref := range record.ClusterScoped {
		obj := &unstructured.Unstructured{}
		obj.SetGroupVersionKind(ref.GroupVersionKind())
		err := s.Client.Live.Get(ctx, client.ObjectKey{Name: ref.Name}, obj)
		if owner, ok := kube.LabelledOwner(obj, v1alpha1.ClusterServiceVersionKind); ok && owner == record.CSV {
			err = s.release(ctx, configMap, obj)
		}
		if client.IgnoreNotFound(err) != nil && !meta.IsNoMatchError(err) {
			return err
		}
	}
	return kube.Remove(ctx, s.Client, configMap)
}

// release hands obj to another CSV that was given it too, or deletes it.
func (s Store) release(ctx context.Context, record *corev1.ConfigMap, obj *unstructured.Unstructured) error {
	for _, other := range s.mentioning(ctx, obj.GetKind(), client.ObjectKeyFromObject(obj)) {
		key, _ := kube.LabelledOwner(other, v1alpha1.ClusterServiceVersionKind)
		heir := kube.Peek[v1alpha1.ClusterServiceVersion](ctx, s.Client, key.Namespace, key.Name)
		if other.Name != record.Name && heir != nil && other.Name == nameFor(heir) {
			handed := obj.DeepCopy()
			MarkOwner(handed, heir)
			return s.Client.PatchChange(ctx, obj, handed)
		}
	}
	return kube.Remove(ctx, s.Client, obj)
}
