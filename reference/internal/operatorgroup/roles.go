package operatorgroup

import (
	"crypto/sha256"
	"math/big"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/olmconform/olmconform/reference/internal/lists"
)

// levels are the degrees of access for which a group has a ClusterRole.
var levels = []string{"admin", "edit", "view"}

// roleName is the name that upstream gives too, so that existing bindings keep working.
func roleName(group client.ObjectKey, level string) string {
	const prefix, base62 = "olm.og.", 62
	sum := sha256.Sum224([]byte(group.Namespace + "/" + group.Name + "/" + level))
	suffix := "." + level + "-" + new(big.Int).SetBytes(sum[:]).Text(base62)
	room := validation.DNS1123SubdomainMaxLength - len(prefix) - len(suffix)
	return prefix + group.Name[:min(len(group.Name), room)] + suffix
}

// aggregate makes role take in the roles of that level for the given APIs.
func aggregate(role *rbacv1.ClusterRole, apis sets.Set[string], level string) {
	if len(apis) == 0 {
		// Without a rule, nothing else would clear what was aggregated before.
		role.AggregationRule, role.Rules = nil, nil
		return
	}
	role.AggregationRule = &rbacv1.AggregationRule{ClusterRoleSelectors: lists.Map(sets.List(apis), func(api string) metav1.LabelSelector {
		return metav1.LabelSelector{MatchLabels: map[string]string{AggregationLabel(api, level): "true"}}
	})}
}
