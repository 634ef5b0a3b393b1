package csv

import (
	"context"

	operatorsv1 "github.com/operator-framework/api/pkg/operators/v1"
	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	operatorsv2 "github.com/operator-framework/api/pkg/operators/v2"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	"github.com/olmconform/olmconform/reference/internal/grant"
	"github.com/olmconform/olmconform/reference/internal/kube"
	"github.com/olmconform/olmconform/reference/internal/lists"
	"github.com/olmconform/olmconform/reference/internal/membership"
	"github.com/olmconform/olmconform/reference/internal/requirement"
)

// byOwner indexes components by the CSV that their labels name.
const byOwner = "csv.owner"

// Setup adds the controller of CSVs.
func Setup(mgr *kube.Manager, grants grant.Store) {
	r := reconciler{client: mgr.Client, grants: grants, requirements: requirement.NewChecker(mgr)}
	owner := kube.ForLabelledOwner(v1alpha1.ClusterServiceVersionKind)
	kube.IndexEach(mgr, componentKinds, byOwner, func(obj client.Object) []string {
		return lists.Map(owner(context.Background(), obj), client.ObjectKey.String)
	})
	// OLMConfig has no namespace, so for it these are all CSVs.
	neighbours := func(ctx context.Context, obj client.Object) []client.ObjectKey { return r.in(ctx, obj.GetNamespace()) }
	// Plans and OperatorConditions only ever hold up an upgrade, which takes two CSVs.
	upgrading := func(ctx context.Context, obj client.Object) []client.ObjectKey {
		if csvs := neighbours(ctx, obj); len(csvs) > 1 {
			return csvs
		}
		return nil
	}
	controller := mgr.Controller("clusterserviceversion").
		Watches(&clusterServiceVersion{}, neighbours, kube.NotCopies).
		Watches(&v1alpha1.Subscription{}, neighbours).
		WatchesEach([]client.Object{&v1alpha1.InstallPlan{}, &operatorsv2.OperatorCondition{}}, upgrading).
		Watches(&operatorsv1.OLMConfig{}, neighbours, predicate.GenerationChangedPredicate{}).
		Watches(&operatorsv1.OperatorGroup{}, r.affectedByGroup).
		Watches(&corev1.Namespace{}, r.targeting).
		Watches(&rbacv1.ClusterRole{}, r.providersOfRole).
		Watches(&corev1.ConfigMap{}, owner). // A plan's record.
		WatchesEach(componentKinds, owner)
	r.requirements.Watch(controller)
	controller.CompleteTimed(r.reconcile)
}

func (r reconciler) in(ctx context.Context, namespace string) []client.ObjectKey {
	return kube.Keys(kube.Originals(ctx, r.client, client.InNamespace(namespace)))
}

func (r reconciler) affectedByGroup(ctx context.Context, group client.Object) []client.ObjectKey {
	namespaces := membership.Affected(ctx, r.client, group.(*operatorsv1.OperatorGroup))
	return lists.FlatMap(namespaces, func(namespace string) []client.ObjectKey { return r.in(ctx, namespace) })
}

// targeting finds the CSVs that need rights in a namespace which was listed before it existed.
func (r reconciler) targeting(ctx context.Context, namespace client.Object) []client.ObjectKey {
	groups := membership.Reaching(ctx, r.client, namespace.GetName())
	return lists.FlatMap(groups, func(group *operatorsv1.OperatorGroup) []client.ObjectKey { return r.in(ctx, group.Namespace) })
}

// providersOfRole finds the CSVs behind an API's role, which the API's definition owns.
func (r reconciler) providersOfRole(ctx context.Context, role client.Object) []client.ObjectKey {
	return lists.FlatMap(role.GetOwnerReferences(), func(definition metav1.OwnerReference) []client.ObjectKey {
		return kube.Keys(kube.Originals(ctx, r.client, client.MatchingFields{requirement.ByAPI: definition.Name}))
	})
}
