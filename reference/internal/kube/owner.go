package kube

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/apimachinery/pkg/util/validation"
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

// ForLabelledOwner is the Concern of an object for the owner of the given kind that its labels name.
func ForLabelledOwner(kind string) Concern {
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

// Merge returns the union of label or annotation maps; later ones win. It is nil when empty.
func Merge(sets ...map[string]string) map[string]string {
	merged := map[string]string{}
	for _, set := range sets {
		maps.Copy(merged, set)
	}
	if len(merged) == 0 {
		return nil
	}
	return merged
}

// Hash returns a digest of the values' JSON that fits in a name or a label.
func Hash(values ...any) string {
	digest := sha256.New()
	utilruntime.Must(json.NewEncoder(digest).Encode(values))
	return hex.EncodeToString(digest.Sum(nil)[:10])
}

// HashedName returns "<base>-<hash of values>", with base cut to fit 63 characters.
func HashedName(base string, values ...any) string {
	hash := Hash(values...)
	base = base[:min(len(base), 62-len(hash))]
	return strings.TrimRight(base, ".-") + "-" + hash
}

// ComponentPrefix starts each label key that makes an object a component of an Operator.
const ComponentPrefix = "operators.coreos.com/"

// ComponentKey returns the label key that the named Operator selects.
func ComponentKey(operator string) string {
	operator = operator[:min(len(operator), validation.LabelValueMaxLength)]
	return ComponentPrefix + strings.TrimRight(operator, "._-")
}

// ComponentLabel returns the label key that makes an object a component of the
// Operator for a package in a namespace.
func ComponentLabel(pkg, namespace string) string {
	return ComponentKey(pkg + "." + namespace)
}

// PackageComponent returns ComponentLabel as a set, which is empty if the package's name cannot be part of a label key.
func PackageComponent(pkg, namespace string) map[string]string {
	key := ComponentLabel(pkg, namespace)
	if len(validation.IsQualifiedName(key)) > 0 {
		return nil
	}
	return map[string]string{key: ""}
}

// ComponentLabels returns the labels by which obj is a component of Operators.
func ComponentLabels(obj metav1.Object) map[string]string {
	labels := map[string]string{}
	for key, value := range obj.GetLabels() {
		if strings.HasPrefix(key, ComponentPrefix) {
			labels[key] = value
		}
	}
	return labels
}

// AddLabels lays sets of labels over those of obj.
func AddLabels(obj metav1.Object, sets ...map[string]string) {
	obj.SetLabels(Merge(obj.GetLabels(), Merge(sets...)))
}

// AddAnnotations lays annotations over those of obj.
func AddAnnotations(obj metav1.Object, annotations map[string]string) {
	obj.SetAnnotations(Merge(obj.GetAnnotations(), annotations))
}
