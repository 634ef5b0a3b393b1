package kube

import (
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// RightsKinds are the kinds that decide what an operator may do.
var RightsKinds = []client.Object{
	&corev1.ServiceAccount{}, &rbacv1.Role{}, &rbacv1.RoleBinding{}, &rbacv1.ClusterRole{}, &rbacv1.ClusterRoleBinding{},
}

// RoleWithBinding returns a role and its binding to subjects, both with meta. Without a namespace they are cluster-wide.
func RoleWithBinding(meta metav1.ObjectMeta, rules []rbacv1.PolicyRule, subjects ...rbacv1.Subject) []client.Object {
	if meta.Namespace == metav1.NamespaceAll {
		return []client.Object{&rbacv1.ClusterRole{ObjectMeta: meta, Rules: rules}, Binding(meta, meta.Name, subjects...)}
	}
	return []client.Object{&rbacv1.Role{ObjectMeta: meta, Rules: rules}, Binding(meta, meta.Name, subjects...)}
}

// Binding binds subjects to a Role in meta's namespace or, without one, to a ClusterRole.
func Binding(meta metav1.ObjectMeta, role string, subjects ...rbacv1.Subject) client.Object {
	ref := rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "Role", Name: role}
	if meta.Namespace == metav1.NamespaceAll {
		ref.Kind = "ClusterRole"
		return &rbacv1.ClusterRoleBinding{ObjectMeta: meta, RoleRef: ref, Subjects: subjects}
	}
	return &rbacv1.RoleBinding{ObjectMeta: meta, RoleRef: ref, Subjects: subjects}
}

// Account returns a ServiceAccount as a subject.
func Account(namespace, name string) rbacv1.Subject {
	return rbacv1.Subject{Kind: rbacv1.ServiceAccountKind, Namespace: namespace, Name: name}
}

// OneObject returns the rules that allow verbs on one object.
func OneObject(group, resource, name string, verbs ...string) []rbacv1.PolicyRule {
	return []rbacv1.PolicyRule{{APIGroups: []string{group}, Resources: []string{resource}, ResourceNames: []string{name}, Verbs: verbs}}
}
