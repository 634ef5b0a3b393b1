package grant

import (
	"context"
	"slices"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/olmconform/olmconform/reference/internal/kube"
	"github.com/olmconform/olmconform/reference/internal/lists"
)

func (s Store) namespaceUID(ctx context.Context, name string) types.UID {
	if namespace := kube.Cached[corev1.Namespace](ctx, s.Client, "", name); namespace != nil {
		return namespace.UID
	}
	return ""
}

// IsRestored reports whether record was written for an earlier life of its CSV's namespace, and so came from a backup.
func (s Store) IsRestored(ctx context.Context, record Record) bool {
	if record.NamespaceUID == "" {
		// A record gains that field as soon as it is seen with its CSV, and a finalizer keeps the CSV until then.
		csv := kube.Original(ctx, s.Client, record.CSV.Namespace, record.CSV.Name)
		return csv != nil && csv.UID != record.UID
	}
	now := s.namespaceUID(ctx, record.CSV.Namespace)
	return now != "" && now != record.NamespaceUID
}

// HasRestored reports whether a record from a backup is about to become csv's.
func (s Store) HasRestored(ctx context.Context, csv *v1alpha1.ClusterServiceVersion) bool {
	records := s.Mentioning(ctx, v1alpha1.ClusterServiceVersionKind, client.ObjectKeyFromObject(csv))
	return slices.ContainsFunc(records, func(configMap *corev1.ConfigMap) bool {
		record, err := Decode(configMap)
		return err == nil && s.IsRestored(ctx, record)
	})
}

// TakeUp is Put for a CSV whose objects are there already. A backup drops owner references, so they get theirs again.
func (s Store) TakeUp(ctx context.Context, csv *v1alpha1.ClusterServiceVersion, record Record) error {
	kinds, labelled := []client.Object{&rbacv1.Role{}, &rbacv1.RoleBinding{}}, client.MatchingLabels(kube.OwnerLabels(csv))
	for _, before := range kube.ListCachedKinds(ctx, s.Client, kinds, client.InNamespace(csv.Namespace), labelled) {
		owned := before.DeepCopyObject().(client.Object)
		kube.AddOwner(owned, csv)
		if err := s.Client.For(csv).PatchChange(ctx, before, owned); err != nil {
			return err
		}
	}
	for _, ref := range record.Namespaced {
		if err := s.ownAgain(ctx, csv, ref); client.IgnoreNotFound(err) != nil && !meta.IsNoMatchError(err) {
			return err
		}
	}
	return s.Put(ctx, csv, record)
}

// ownAgain leaves alone an object that a user had made before the plan, which never got OLM's label.
func (s Store) ownAgain(ctx context.Context, csv *v1alpha1.ClusterServiceVersion, ref corev1.ObjectReference) error {
	before := &unstructured.Unstructured{}
	before.SetGroupVersionKind(ref.GroupVersionKind())
	if err := s.Client.Live.Get(ctx, client.ObjectKey{Namespace: csv.Namespace, Name: ref.Name}, before); err != nil {
		return err
	}
	sharers := lists.Map(s.Client.HoldersOf(ctx, before), func(holder *v1alpha1.ClusterServiceVersion) client.Object { return holder })
	c := s.Client.For(csv, sharers...)
	if before.GetLabels()[kube.ManagedLabel] != "true" || c.StandingOf(ctx, before) == kube.Foreign {
		return nil
	}
	owned := before.DeepCopy()
	kube.AddOwner(owned, csv)
	return c.PatchChange(ctx, before, owned)
}
