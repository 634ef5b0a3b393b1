// Package access builds the RBAC that follows from an approved InstallPlan: for
// the operator beyond its own namespace, and for users of its APIs. It starts
// from the plan's record and never from the CSV alone, which anyone may have edited.
package access

import (
	"cmp"
	"slices"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/olmconform/olmconform/reference/internal/grant"
	"github.com/olmconform/olmconform/reference/internal/kube"
	"github.com/olmconform/olmconform/reference/internal/plansteps"
	"github.com/olmconform/olmconform/reference/internal/serving"
)

// InTargets returns the operator's permissions again for each other target
// namespace, or as cluster-wide ones for the target "".
func InTargets(record grant.Record, targets []string) []client.Object {
	var objects []client.Object
	for _, binding := range record.RoleBindings {
		i := slices.IndexFunc(record.Roles, func(role rbacv1.Role) bool { return role.Name == binding.RoleRef.Name })
		if _, generated := binding.Labels[plansteps.GeneratedLabel]; !generated || i < 0 {
			continue
		}
		for _, target := range targets {
			if target == record.CSV.Namespace {
				continue
			}
			// The same operator may reach one target from several namespaces.
			meta := metav1.ObjectMeta{
				Namespace: target,
				Name:      kube.HashedName(binding.Name, record.CSV, binding.Name),
				Labels:    map[string]string{v1alpha1.CopiedLabelKey: record.CSV.Namespace},
			}
			objects = append(objects, roleWithBinding(meta, record.Roles[i].Rules, binding.Subjects)...)
		}
	}
	return objects
}

func roleWithBinding(meta metav1.ObjectMeta, rules []rbacv1.PolicyRule, subjects []rbacv1.Subject) []client.Object {
	if meta.Namespace != metav1.NamespaceAll {
		return []client.Object{
			&rbacv1.Role{ObjectMeta: meta, Rules: rules},
			&rbacv1.RoleBinding{ObjectMeta: meta, RoleRef: roleRef("Role", meta.Name), Subjects: subjects},
		}
	}
	// An operator of all namespaces has to know which there are.
	namespaces := rbacv1.PolicyRule{Verbs: readVerbs, APIGroups: []string{""}, Resources: []string{"namespaces"}}
	return []client.Object{
		&rbacv1.ClusterRole{ObjectMeta: meta, Rules: append(slices.Clone(rules), namespaces)},
		&rbacv1.ClusterRoleBinding{ObjectMeta: meta, RoleRef: roleRef("ClusterRole", meta.Name), Subjects: subjects},
	}
}

// ForServer returns what a Deployment that serves webhooks or APIs needs: to
// read its certificate and, for an API, to have its callers checked by the cluster.
func ForServer(csv *v1alpha1.ClusterServiceVersion, record grant.Record, entry v1alpha1.StrategyDeploymentSpec) []client.Object {
	pod := entry.Spec.Template.Spec
	account := cmp.Or(pod.ServiceAccountName, pod.DeprecatedServiceAccount, "default")
	if !isApprovedAccount(csv, record, account) {
		return nil
	}
	subjects := []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: csv.Namespace, Name: account}}
	service, secret := serving.ServiceName(entry.Name), serving.SecretName(entry.Name)

	readSecret := rbacv1.PolicyRule{Verbs: []string{"get"}, APIGroups: []string{""}, Resources: []string{"secrets"}, ResourceNames: []string{secret}}
	objects := roleWithBinding(metav1.ObjectMeta{Namespace: csv.Namespace, Name: secret}, []rbacv1.PolicyRule{readSecret}, subjects)
	if !slices.ContainsFunc(record.APIServices, func(api v1alpha1.APIServiceDescription) bool { return api.DeploymentName == entry.Name }) {
		return objects
	}
	return append(objects,
		&rbacv1.ClusterRoleBinding{
			ObjectMeta: metav1.ObjectMeta{Name: service + "-system:auth-delegator"},
			RoleRef:    roleRef("ClusterRole", "system:auth-delegator"),
			Subjects:   subjects,
		},
		&rbacv1.RoleBinding{
			ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceSystem, Name: service + "-auth-reader"},
			RoleRef:    roleRef("Role", "extension-apiserver-authentication-reader"),
			Subjects:   subjects,
		})
}

// isApprovedAccount holds for the plan's own accounts, and for any while the CSV is as the plan made it.
func isApprovedAccount(csv *v1alpha1.ClusterServiceVersion, record grant.Record, account string) bool {
	unedited := record.UID == csv.UID && csv.Generation == 1
	return unedited || slices.ContainsFunc(record.ServiceAccounts, func(sa corev1.ServiceAccount) bool { return sa.Name == account })
}

func roleRef(kind, name string) rbacv1.RoleRef {
	return rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: kind, Name: name}
}
