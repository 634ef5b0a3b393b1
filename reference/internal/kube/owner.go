package kube

import (
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Anyone who may write an object can set these labels, and they travel with copies of it. So what
// garbage collection does not reach is deleted only with a proof, or with a grant record that lists it.
const (
	ManagedLabel        = "olm.managed"
	OwnerLabel          = "olm.owner"
	OwnerKindLabel      = "olm.owner.kind"
	OwnerNamespaceLabel = "olm.owner.namespace"
)

const (
	// CSVFinalizer keeps a CSV until what garbage collection cannot reach has been removed.
	CSVFinalizer = "operators.coreos.com/csv-cleanup"

	// longOwnerAnnotation has the name of an owner that OwnerLabel is too short for.
	longOwnerAnnotation = "olmconform.io/owner"
	// proofAnnotation depends on the owner's UID and on the object's name, so it means nothing on another object.
	proofAnnotation = "olmconform.io/applied-for"
)

// OwnerLabels returns the labels by which LabelOwner names owner.
func OwnerLabels(owner client.Object) map[string]string {
	return map[string]string{
		OwnerLabel:          LabelValue(owner.GetName()),
		OwnerKindLabel:      GVK(owner).Kind,
		OwnerNamespaceLabel: owner.GetNamespace(),
	}
}

// LabelOwner names an owner where an owner reference cannot: across namespaces, or from a cluster-scoped object.
func LabelOwner(obj metav1.Object, owner client.Object) {
	AddLabels(obj, OwnerLabels(owner))
	if name := owner.GetName(); LabelValue(name) != name {
		AddAnnotations(obj, map[string]string{longOwnerAnnotation: name})
	}
}

// LabelledOwner returns the owner of the given kind that obj's labels name.
func LabelledOwner(obj metav1.Object, kind string) (client.ObjectKey, bool) {
	labels := obj.GetLabels()
	key := client.ObjectKey{Namespace: labels[OwnerNamespaceLabel], Name: labels[OwnerLabel]}
	if long := obj.GetAnnotations()[longOwnerAnnotation]; long != "" && LabelValue(long) == key.Name {
		key.Name = long
	}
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

// AddProof notes on obj that it was applied for owner.
func AddProof(obj, owner client.Object) {
	AddAnnotations(obj, map[string]string{proofAnnotation: proof(obj, owner)})
}

// HasProof reports whether this very object was applied for this very owner.
func HasProof(obj, owner client.Object) bool {
	noted, ok := obj.GetAnnotations()[proofAnnotation]
	return ok && noted == proof(obj, owner)
}

// IsBeingAdopted reports whether live is labelled for the owner of want, and was written by another OLM or before a restore.
func IsBeingAdopted(live, want client.Object) bool {
	isSameOwner := live.GetLabels()[OwnerLabel] == want.GetLabels()[OwnerLabel]
	return isSameOwner && live.GetAnnotations()[proofAnnotation] != want.GetAnnotations()[proofAnnotation]
}

func proof(obj, owner client.Object) string {
	return Hash(owner.GetUID(), NameOf(obj))
}

// AddOwner gives obj a reference to owner that neither controls it nor blocks deletion.
func AddOwner(obj metav1.Object, owner client.Object) {
	if IsOwnedBy(obj, owner) {
		return
	}
	ref := metav1.NewControllerRef(owner, GVK(owner))
	ref.Controller, ref.BlockOwnerDeletion = new(false), new(false)
	obj.SetOwnerReferences(append(slices.Clone(obj.GetOwnerReferences()), *ref))
}

// IsOwnedBy reports whether obj has an owner reference to owner.
func IsOwnedBy(obj, owner metav1.Object) bool {
	return slices.ContainsFunc(obj.GetOwnerReferences(), func(ref metav1.OwnerReference) bool {
		return ref.UID == owner.GetUID()
	})
}
