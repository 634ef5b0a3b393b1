// Package csv takes a ClusterServiceVersion through its life: it decides whether
// the operator may run, keeps its components in place, and removes them at the end.
package csv

import (
	"context"

	operatorsv1 "github.com/operator-framework/api/pkg/operators/v1"
	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	operatorsv2 "github.com/operator-framework/api/pkg/operators/v2"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/olmconform/olmconform/reference/internal/grant"
	"github.com/olmconform/olmconform/reference/internal/kube"
	"github.com/olmconform/olmconform/reference/internal/operatorgroup"
	"github.com/olmconform/olmconform/reference/internal/requirement"
)

// byOwner indexes components by the CSV that their labels name.
const byOwner = "csv.owner"

type reconciler struct {
	client       kube.Client
	grants       grant.Store
	requirements *requirement.Checker
}

// Setup adds the controller of CSVs. namespace is the controller's own, which holds plans' records.
func Setup(mgr ctrl.Manager, namespace string) error {
	checker, err := requirement.NewChecker(mgr)
	if err != nil {
		return err
	}
	c := kube.NewClient(mgr)
	r := reconciler{client: c, grants: grant.Store{Client: c, Namespace: namespace}, requirements: checker}

	owner := kube.EnqueueLabelledOwner(v1alpha1.ClusterServiceVersionKind)
	// OLMConfig has no namespace, so for it these are all CSVs.
	neighbours := handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, obj client.Object) []reconcile.Request {
		return r.in(ctx, obj.GetNamespace())
	})
	b := kube.NewController(mgr, "clusterserviceversion").
		Watches(&clusterServiceVersion{}, neighbours, builder.WithPredicates(kube.NotCopies)).
		Watches(&v1alpha1.Subscription{}, neighbours).
		Watches(&operatorsv2.OperatorCondition{}, neighbours).
		Watches(&operatorsv1.OLMConfig{}, neighbours, builder.WithPredicates(predicate.GenerationChangedPredicate{})).
		Watches(&operatorsv1.OperatorGroup{}, handler.EnqueueRequestsFromMapFunc(r.affectedByGroup)).
		Watches(&corev1.Namespace{}, handler.EnqueueRequestsFromMapFunc(r.targeting)).
		Watches(&rbacv1.ClusterRole{}, handler.EnqueueRequestsFromMapFunc(r.providersOfRole)).
		Watches(&corev1.ConfigMap{}, owner) // A plan's record.
	checker.Watch(b)
	for _, kind := range componentKinds {
		b.Watches(kind, owner)
		if err := kube.Index(mgr, kind, byOwner, ownerKey); err != nil {
			return err
		}
	}
	return b.Complete(kube.Quiet(r))
}

func ownerKey(obj client.Object) []string {
	if owner, ok := kube.LabelledOwner(obj, v1alpha1.ClusterServiceVersionKind); ok {
		return []string{owner.String()}
	}
	return nil
}

func (r reconciler) in(ctx context.Context, namespace string) []reconcile.Request {
	return kube.Requests(kube.Originals(ctx, r.client, client.InNamespace(namespace)))
}

func (r reconciler) affectedByGroup(ctx context.Context, group client.Object) []reconcile.Request {
	var requests []reconcile.Request
	for _, namespace := range operatorgroup.Affected(ctx, r.client, group.(*operatorsv1.OperatorGroup)) {
		requests = append(requests, r.in(ctx, namespace)...)
	}
	return requests
}

// targeting finds the CSVs that need rights in a namespace which was listed before it existed.
func (r reconciler) targeting(ctx context.Context, namespace client.Object) []reconcile.Request {
	var requests []reconcile.Request
	for _, group := range operatorgroup.Reaching(ctx, r.client, namespace.GetName()) {
		requests = append(requests, r.in(ctx, group.Namespace)...)
	}
	return requests
}

// providersOfRole finds the CSVs behind an API's role, which the API's definition owns.
func (r reconciler) providersOfRole(ctx context.Context, role client.Object) []reconcile.Request {
	var requests []reconcile.Request
	for _, definition := range role.GetOwnerReferences() {
		requests = append(requests, kube.Requests(kube.Originals(ctx, r.client, client.MatchingFields{requirement.ByAPI: definition.Name}))...)
	}
	return requests
}
