package operatorgroup

import (
	operatorsv1 "github.com/operator-framework/api/pkg/operators/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/olmconform/olmconform/reference/internal/kube"
	"github.com/olmconform/olmconform/reference/internal/lists"
	"github.com/olmconform/olmconform/reference/internal/membership"
)

// levels are the degrees of access for which a group has a ClusterRole.
var levels = []string{"admin", "edit", "view"}

// roleName is the name that upstream gives too, so that existing bindings keep working.
func roleName(group client.ObjectKey, level string) string {
	const prefix = "olm.og."
	suffix := "." + level + "-" + kube.UpstreamHash([]byte(group.String()+"/"+level))
	room := validation.DNS1123SubdomainMaxLength - len(prefix) - len(suffix)
	return prefix + group.Name[:min(len(group.Name), room)] + suffix
}

// rolesOf returns group's roles. Each takes in the roles of its level for the APIs that group provides.
func rolesOf(group *operatorsv1.OperatorGroup) []client.Object {
	return lists.Map(levels, func(level string) client.Object {
		role := &rbacv1.ClusterRole{ObjectMeta: metav1.ObjectMeta{Name: roleName(client.ObjectKeyFromObject(group), level)}}
		selectors := lists.Map(sets.List(membership.ClaimsOf(group)), func(api string) metav1.LabelSelector {
			return metav1.LabelSelector{MatchLabels: map[string]string{membership.AggregationLabel(api, level): "true"}}
		})
		if selectors != nil {
			role.AggregationRule = &rbacv1.AggregationRule{ClusterRoleSelectors: selectors}
		}
		return role
	})
}
