package grant

import (
	"slices"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/olmconform/olmconform/reference/internal/kube"
	"github.com/olmconform/olmconform/reference/internal/lists"
)

// MarkOwner ties obj to csv: by reference within its namespace, and by labels
// for RBAC and for what is cluster-scoped.
func MarkOwner(obj client.Object, csv *v1alpha1.ClusterServiceVersion) {
	if obj.GetNamespace() != "" {
		kube.AddOwner(obj, csv)
	}
	if obj.GetNamespace() == "" || kube.GVK(obj).Group == rbacv1.GroupName {
		obj.SetLabels(kube.Merge(obj.GetLabels(), kube.OwnerLabels(csv)))
	}
}

// Add notes one object of a plan.
func (r *Record) Add(obj *unstructured.Unstructured) error {
	if obj.GetKind() == crdKind {
		r.CRDs = append(r.CRDs, obj.GetName())
	} else if obj.GetNamespace() == "" {
		r.ClusterScoped = append(r.ClusterScoped, corev1.ObjectReference{APIVersion: obj.GetAPIVersion(), Kind: obj.GetKind(), Name: obj.GetName()})
	}
	switch obj.GetKind() {
	case "ServiceAccount":
		return appendTyped(&r.ServiceAccounts, obj)
	case "Role":
		return appendTyped(&r.Roles, obj)
	case "RoleBinding":
		return appendTyped(&r.RoleBindings, obj)
	case "ClusterRole":
		return appendTyped(&r.ClusterRoles, obj)
	case "ClusterRoleBinding":
		return appendTyped(&r.ClusterRoleBindings, obj)
	}
	return nil
}

// objects returns the rights in the order to create them.
func (r Rights) objects() []client.Object {
	return slices.Concat(pointers(r.ServiceAccounts), pointers(r.Roles), pointers(r.RoleBindings), pointers(r.ClusterRoles), pointers(r.ClusterRoleBindings))
}

func appendTyped[T any](list *[]T, obj *unstructured.Unstructured) error {
	var typed T
	err := runtime.DefaultUnstructuredConverter.FromUnstructured(obj.Object, &typed)
	*list = append(*list, typed)
	return err
}

func pointers[T any](list []T) []client.Object {
	return lists.Map(list, func(item T) client.Object { return any(&item).(client.Object) })
}
