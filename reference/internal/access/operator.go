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
			copied := map[string]string{v1alpha1.CopiedLabelKey: record.CSV.Namespace}
			meta := metav1.ObjectMeta{Namespace: target, Name: binding.Name, Labels: copied}
			rules := record.Roles[i].Rules
			if target == metav1.NamespaceAll {
				// An operator of all namespaces has to know which there are.
				rules = append(slices.Clone(rules), rbacv1.PolicyRule{Verbs: readVerbs, APIGroups: []string{""}, Resources: []string{"namespaces"}})
			}
			objects = append(objects, kube.RoleWithBinding(meta, rules, binding.Subjects...)...)
		}
	}
	return objects
}

// ForServer returns what a Deployment that serves webhooks or APIs needs: to
// read its certificate and, for an API, to have its callers checked by the cluster.
func ForServer(csv *v1alpha1.ClusterServiceVersion, record grant.Record, entry v1alpha1.StrategyDeploymentSpec) []client.Object {
	pod := entry.Spec.Template.Spec
	account := kube.Account(csv.Namespace, cmp.Or(pod.ServiceAccountName, pod.DeprecatedServiceAccount, "default"))
	if !isApprovedAccount(csv, record, account.Name) {
		return nil
	}
	service, secret := serving.ServiceName(entry.Name), serving.SecretName(entry.Name)
	readCertificate := kube.OneObject("", "secrets", secret, "get")
	objects := kube.RoleWithBinding(metav1.ObjectMeta{Namespace: csv.Namespace, Name: secret}, readCertificate, account)
	if !slices.ContainsFunc(record.APIServices, func(api v1alpha1.APIServiceDescription) bool { return api.DeploymentName == entry.Name }) {
		return objects
	}
	authReader := metav1.ObjectMeta{Namespace: metav1.NamespaceSystem, Name: service + "-auth-reader"}
	return append(objects,
		kube.Binding(metav1.ObjectMeta{Name: serving.DelegatorName(entry.Name)}, "system:auth-delegator", account),
		kube.Binding(authReader, "extension-apiserver-authentication-reader", account),
	)
}

// isApprovedAccount holds for the plan's own accounts, and for any while the CSV is as the plan made it.
func isApprovedAccount(csv *v1alpha1.ClusterServiceVersion, record grant.Record, account string) bool {
	unedited := record.UID == csv.UID && csv.Generation == 1
	return unedited || slices.ContainsFunc(record.ServiceAccounts, func(sa corev1.ServiceAccount) bool { return sa.Name == account })
}
