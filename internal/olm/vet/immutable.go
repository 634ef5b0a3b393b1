package vet

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/utils/ptr"

	"github.com/olmconform/olmconform/internal/olm/content"
)

var same = equality.Semantic.DeepEqual

// immutableFields has, for each kind, what returns the field that Kubernetes would refuse to change, or "".
var immutableFields = map[string]func(old, next content.Object) string{
	"ConfigMap": typed(func(old, next *corev1.ConfigMap) string {
		return frozen(old.Immutable, next.Immutable, same(old.Data, next.Data) && same(old.BinaryData, next.BinaryData))
	}),
	"Secret": typed(func(old, next *corev1.Secret) string {
		sameType := cmp.Or(old.Type, corev1.SecretTypeOpaque) == cmp.Or(next.Type, corev1.SecretTypeOpaque)
		return cmp.Or(unless(sameType, "type"), frozen(old.Immutable, next.Immutable, same(dataOf(old), dataOf(next))))
	}),
	"Service": typed(func(old, next *corev1.Service) string {
		return unless(next.Spec.ClusterIP == "" || next.Spec.ClusterIP == old.Spec.ClusterIP, "spec.clusterIP")
	}),
	"RoleBinding":        typed(roleChange),
	"ClusterRoleBinding": typed(roleChange),
	"PriorityClass": typed(func(old, next *schedulingv1.PriorityClass) string {
		const usual = corev1.PreemptLowerPriority
		samePolicy := ptr.Deref(old.PreemptionPolicy, usual) == ptr.Deref(next.PreemptionPolicy, usual)
		return cmp.Or(unless(old.Value == next.Value, "value"), unless(samePolicy, "preemptionPolicy"))
	}),
	content.KindCRD: typed(func(old, next *crdIdentity) string {
		sameKind := old.Spec.Names.Kind == next.Spec.Names.Kind
		return cmp.Or(unless(old.Spec.Scope == next.Spec.Scope, "spec.scope"), unless(sameKind, "spec.names.kind"))
	}),
}

// crdIdentity is a CRD without its schemas, which are costly to decode.
type crdIdentity struct {
	Spec struct {
		Scope apiextensionsv1.ResourceScope
		Names apiextensionsv1.CustomResourceDefinitionNames
	}
}

// typed leaves an object that cannot be decoded for the install to refuse.
func typed[T any](changed func(old, next *T) string) func(old, next content.Object) string {
	return func(old, next content.Object) string {
		var before, after T
		if old.Document.Decode(&before) != nil || next.Document.Decode(&after) != nil {
			return ""
		}
		return changed(&before, &after)
	}
}

func unless(unchanged bool, field string) string {
	if unchanged {
		return ""
	}
	return field
}

func frozen(was, is *bool, sameData bool) string {
	if !ptr.Deref(was, false) {
		return ""
	}
	return cmp.Or(unless(sameData, "data"), unless(ptr.Deref(is, false), "immutable"))
}

func dataOf(secret *corev1.Secret) map[string][]byte {
	data := map[string][]byte{}
	maps.Copy(data, secret.Data)
	for key, text := range secret.StringData {
		data[key] = []byte(text)
	}
	return data
}

func roleChange(old, next *rbacv1.RoleBinding) string {
	return unless(old.RoleRef.Kind == next.RoleRef.Kind && old.RoleRef.Name == next.RoleRef.Name, "roleRef")
}

// immutableChanges returns the updates that Kubernetes refuses. Upstream OLM only ever updates in place.
func immutableChanges(from, to *content.Bundle) []string {
	var faults []string
	for _, old := range from.CSV.Spec.InstallStrategy.StrategySpec.DeploymentSpecs {
		for _, next := range to.CSV.Spec.InstallStrategy.StrategySpec.DeploymentSpecs {
			if old.Name == next.Name && !same(old.Spec.Selector, next.Spec.Selector) {
				const stuck = "upstream OLM never finishes this (gh-952): the Deployment %q changes spec.selector: field is immutable"
				faults = append(faults, fmt.Sprintf(stuck, old.Name))
			}
		}
	}
	for _, next := range to.Objects {
		changed, earlier := immutableFields[next.GetKind()], from.OfKind(next.GetKind())
		i := slices.IndexFunc(earlier, func(old content.Object) bool { return old.GetName() == next.GetName() })
		if changed == nil || i < 0 {
			continue
		}
		if field := changed(earlier[i], next); field != "" {
			const refused = "upstream OLM fails the plan: the %s %q changes %s: field is immutable"
			faults = append(faults, next.Document.Errorf(refused, next.GetKind(), next.GetName(), field).Error())
		}
	}
	return faults
}
