// Package operatorgroup keeps OperatorGroups' targets, provided APIs, roles and namespace labels up to date.
package operatorgroup

import (
	"context"
	"strconv"

	operatorsv1 "github.com/operator-framework/api/pkg/operators/v1"
	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	"github.com/olmconform/olmconform/reference/internal/kube"
	"github.com/olmconform/olmconform/reference/internal/lists"
	"github.com/olmconform/olmconform/reference/internal/membership"
)

// bySelector holds, under "true", the groups that select their targets by label.
const bySelector = "operatorgroup.selector"

type reconciler struct{ client kube.Client }

// Setup adds the controllers of OperatorGroups and of their namespaces' labels.
func Setup(mgr *kube.Manager) {
	r := reconciler{mgr.Client}
	local := kube.KeysInSameNamespace(r.client, &operatorsv1.OperatorGroup{})
	selecting := func(ctx context.Context, _ client.Object) []client.ObjectKey {
		return kube.Keys(kube.ListCached(ctx, r.client, &operatorsv1.OperatorGroup{}, client.MatchingFields{bySelector: "true"}))
	}
	kube.Index(mgr, &operatorsv1.OperatorGroup{}, bySelector, func(group *operatorsv1.OperatorGroup) []string {
		return []string{strconv.FormatBool(usesSelector(group))}
	})
	setupLabeller(mgr)
	mgr.Controller("operatorgroup").
		For(&operatorsv1.OperatorGroup{}).
		Watches(&operatorsv1.OperatorGroup{}, r.affected).
		Watches(&v1alpha1.ClusterServiceVersion{}, local, kube.NotCopies, predicate.GenerationChangedPredicate{}).
		Watches(&corev1.ServiceAccount{}, local).
		Watches(&corev1.Namespace{}, selecting, predicate.LabelChangedPredicate{}).
		Watches(&rbacv1.ClusterRole{}, kube.ForLabelledOwner(operatorsv1.OperatorGroupKind)).
		Complete(r.reconcile)
}

func (r reconciler) affected(ctx context.Context, group client.Object) []client.ObjectKey {
	namespaces := membership.Affected(ctx, r.client, group.(*operatorsv1.OperatorGroup))
	return lists.FlatMap(namespaces, func(namespace string) []client.ObjectKey { return kube.Keys(membership.In(ctx, r.client, namespace)) })
}

func (r reconciler) reconcile(ctx context.Context, req client.ObjectKey) error {
	group := kube.Cached[operatorsv1.OperatorGroup](ctx, r.client, req.Namespace, req.Name).DeepCopy()
	if group == nil {
		return r.removeRoles(ctx, req)
	}
	groups := membership.In(ctx, r.client, group.Namespace)
	if err := r.updateStatus(ctx, group, len(groups)); err != nil {
		return err
	}
	if len(groups) == 1 {
		groups[0] = group // It has the new targets.
	}
	if err := r.updateClaims(ctx, group, groups); err != nil {
		return err
	}
	return r.client.For(group).Converge(ctx, rolesOf(group)...)
}

func (r reconciler) updateStatus(ctx context.Context, group *operatorsv1.OperatorGroup, groupCount int) error {
	var namespaces []*corev1.Namespace
	if usesSelector(group) {
		namespaces = kube.ListCached(ctx, r.client, &corev1.Namespace{})
	}
	account := kube.Cached[corev1.ServiceAccount](ctx, r.client, group.Namespace, group.Spec.ServiceAccountName)
	before := group.DeepCopy()
	group.Status = nextStatus(group, targetsOf(group, namespaces), groupCount, account, metav1.Now())
	return r.client.UpdateStatus(ctx, before, group)
}

func (r reconciler) updateClaims(ctx context.Context, group *operatorsv1.OperatorGroup, groups []*operatorsv1.OperatorGroup) error {
	csvs := kube.Originals(ctx, r.client, client.InNamespace(group.Namespace))
	claims := membership.NextClaims(group, csvs, groups, membership.Rivals(ctx, r.client, group))
	if claims.Equal(membership.ClaimsOf(group)) {
		return nil
	}
	before := group.DeepCopy()
	metav1.SetMetaDataAnnotation(&group.ObjectMeta, operatorsv1.OperatorGroupProvidedAPIsAnnotationKey, membership.Format(claims))
	return r.client.PatchChange(ctx, before, group)
}

// removeRoles goes by name, which a forged label cannot change.
func (r reconciler) removeRoles(ctx context.Context, group client.ObjectKey) error {
	var roles []*rbacv1.ClusterRole
	for _, level := range levels {
		if role := kube.Cached[rbacv1.ClusterRole](ctx, r.client, "", roleName(group, level)); role != nil {
			roles = append(roles, role)
		}
	}
	gone := &operatorsv1.OperatorGroup{ObjectMeta: metav1.ObjectMeta{Namespace: group.Namespace, Name: group.Name}}
	return kube.Remove(ctx, r.client.For(gone), roles...)
}
