package kube

import (
	"context"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// ErrForeign says that a name is taken by an object that someone else made.
var ErrForeign = errors.New("already exists and belongs to someone else")

// EnsureOwned is Ensure for an object that is to go when its owner goes. An
// object that someone else made is left as it is, and gives ErrForeign.
func (c Client) EnsureOwned(ctx context.Context, owner, obj client.Object, mutate func()) error {
	return c.Ensure(ctx, obj, func() error {
		if !mayClaim(owner, obj) {
			return fmt.Errorf("%s %s %w", GVK(obj).Kind, obj.GetName(), ErrForeign)
		}
		AddOwner(obj, owner)
		mutate()
		return nil
	})
}

// mayClaim accepts an object that is new, that owner or an earlier namesake
// owns, or that is OLM's and has lost its owner.
func mayClaim(owner, obj client.Object) bool {
	refs := obj.GetOwnerReferences()
	if len(refs) == 0 {
		return obj.GetUID() == "" || obj.GetLabels()[ManagedLabel] == "true"
	}
	return slices.ContainsFunc(refs, func(ref metav1.OwnerReference) bool {
		return ref.Kind == GVK(owner).Kind && ref.Name == owner.GetName()
	})
}

// ConfigMapAccess is the right to one ConfigMap, and the names of the objects that give it.
type ConfigMapAccess struct {
	ConfigMap     string
	Verbs         []string
	Role, Binding string
}

// EnsureConfigMapAccess gives a helper pod's account access for as long as owner exists.
func (c Client) EnsureConfigMapAccess(ctx context.Context, owner client.Object, account *corev1.ServiceAccount, access ConfigMapAccess) error {
	role := &rbacv1.Role{ObjectMeta: metav1.ObjectMeta{Namespace: account.Namespace, Name: access.Role}}
	err := c.EnsureOwned(ctx, owner, role, func() {
		role.Rules = []rbacv1.PolicyRule{{
			APIGroups: []string{""}, Resources: []string{"configmaps"}, ResourceNames: []string{access.ConfigMap}, Verbs: access.Verbs,
		}}
	})
	if err != nil {
		return err
	}
	binding := &rbacv1.RoleBinding{ObjectMeta: metav1.ObjectMeta{Namespace: account.Namespace, Name: access.Binding}}
	return c.EnsureOwned(ctx, owner, binding, func() {
		binding.RoleRef = rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "Role", Name: role.Name}
		binding.Subjects = []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: account.Namespace, Name: account.Name}}
	})
}
