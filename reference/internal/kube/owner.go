package kube

import (
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Anyone who may write an object can set these labels. They serve to find
// objects, and never prove that the controller may delete one.
const (
	ManagedLabel        = "olm.managed"
	OwnerLabel          = "olm.owner"
	OwnerKindLabel      = "olm.owner.kind"
	OwnerNamespaceLabel = "olm.owner.namespace"
)

// CSVFinalizer keeps a CSV until what garbage collection cannot reach has been removed.
const CSVFinalizer = "operators.coreos.com/csv-cleanup"

// OwnerLabels names an owner where an owner reference cannot: across namespaces,
// or from a cluster-scoped object.
func OwnerLabels(owner client.Object) map[string]string {
	return map[string]string{
		OwnerLabel:          owner.GetName(),
		OwnerKindLabel:      GVK(owner).Kind,
		OwnerNamespaceLabel: owner.GetNamespace(),
	}
}

// LabelledOwner returns the owner of the given kind that obj's labels name.
func LabelledOwner(obj metav1.Object, kind string) (client.ObjectKey, bool) {
	labels := obj.GetLabels()
	key := client.ObjectKey{Namespace: labels[OwnerNamespaceLabel], Name: labels[OwnerLabel]}
	return key, labels[OwnerKindLabel] == kind && key.Name != ""
}

// ForLabelledOwner is the KeyMapper of an object for the owner of the given kind that its labels name.
func ForLabelledOwner(kind string) KeyMapper {
	return func(_ context.Context, obj client.Object) []client.ObjectKey {
		if key, ok := LabelledOwner(obj, kind); ok {
			return []client.ObjectKey{key}
		}
		return nil
	}
}

// AddOwner gives obj a reference to owner that neither controls it nor blocks deletion.
func AddOwner(obj metav1.Object, owner client.Object) {
	if IsOwnedBy(obj, owner) {
		return
	}
	ref := metav1.NewControllerRef(owner, GVK(owner))
	ref.Controller, ref.BlockOwnerDeletion = new(false), new(false)
	obj.SetOwnerReferences(append(obj.GetOwnerReferences(), *ref))
}

// HasOwnerOfKind reports whether obj has an owner reference to anything of that kind.
func HasOwnerOfKind(obj metav1.Object, kind string) bool {
	return slices.ContainsFunc(obj.GetOwnerReferences(), func(ref metav1.OwnerReference) bool { return ref.Kind == kind })
}

// IsOwnedBy reports whether obj has an owner reference to owner.
func IsOwnedBy(obj, owner metav1.Object) bool {
	return slices.ContainsFunc(obj.GetOwnerReferences(), func(ref metav1.OwnerReference) bool {
		return ref.UID == owner.GetUID()
	})
}
