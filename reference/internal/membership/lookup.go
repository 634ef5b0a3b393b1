package membership

import (
	"cmp"
	"context"
	"slices"

	operatorsv1 "github.com/operator-framework/api/pkg/operators/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/olmconform/olmconform/reference/internal/kube"
)

// byReach indexes groups by their own namespace and their targets.
const byReach = "operatorgroup.reach"

// Setup adds the index that the look-ups need.
func Setup(mgr *kube.Manager) {
	kube.Index(mgr, &operatorsv1.OperatorGroup{}, byReach, reach)
}

func reach(group *operatorsv1.OperatorGroup) []string {
	return append([]string{group.Namespace}, group.Status.Namespaces...)
}

// In returns the groups in a namespace, from the cache.
func In(ctx context.Context, cache client.Reader, namespace string) []*operatorsv1.OperatorGroup {
	return kube.ListCached(ctx, cache, &operatorsv1.OperatorGroup{}, client.InNamespace(namespace))
}

// Reaching returns the groups that are in a namespace or list it as a target.
func Reaching(ctx context.Context, cache client.Reader, namespace string) []*operatorsv1.OperatorGroup {
	return kube.ListCached(ctx, cache, &operatorsv1.OperatorGroup{}, client.MatchingFields{byReach: namespace})
}

// Rivals returns the groups elsewhere that share a namespace with group, in a stable order.
func Rivals(ctx context.Context, cache client.Reader, group *operatorsv1.OperatorGroup) []*operatorsv1.OperatorGroup {
	var rivals []*operatorsv1.OperatorGroup
	if slices.Contains(group.Status.Namespaces, metav1.NamespaceAll) {
		rivals = In(ctx, cache, metav1.NamespaceAll)
	} else {
		for _, namespace := range append(reach(group), metav1.NamespaceAll) {
			rivals = append(rivals, Reaching(ctx, cache, namespace)...)
		}
	}
	rivals = slices.DeleteFunc(rivals, func(rival *operatorsv1.OperatorGroup) bool { return rival.Namespace == group.Namespace })
	slices.SortFunc(rivals, func(a, b *operatorsv1.OperatorGroup) int { return cmp.Compare(a.UID, b.UID) })
	return slices.CompactFunc(rivals, func(a, b *operatorsv1.OperatorGroup) bool { return a.UID == b.UID })
}

// Affected returns the namespaces in which a change to group may alter membership.
func Affected(ctx context.Context, cache client.Reader, group *operatorsv1.OperatorGroup) []string {
	namespaces := []string{group.Namespace}
	if len(ClaimsOf(group)) > 0 {
		for _, rival := range Rivals(ctx, cache, group) {
			namespaces = append(namespaces, rival.Namespace)
		}
	}
	return namespaces
}
