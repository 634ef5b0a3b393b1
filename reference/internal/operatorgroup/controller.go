package operatorgroup

import (
	"context"
	"errors"

	operatorsv1 "github.com/operator-framework/api/pkg/operators/v1"
	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/olmconform/olmconform/reference/internal/kube"
	"github.com/olmconform/olmconform/reference/internal/lists"
)

type reconciler struct{ client kube.Client }

// Setup adds the controllers of OperatorGroups and of their namespaces' labels.
func Setup(mgr ctrl.Manager) error {
	r := reconciler{kube.NewClient(mgr)}
	local := kube.Beside(r.client, &operatorsv1.OperatorGroup{})
	selecting := func(ctx context.Context, _ client.Object) []client.ObjectKey {
		return kube.Keys(kube.Matches(ctx, r.client, &operatorsv1.OperatorGroup{}, client.MatchingFields{bySelector: "true"}))
	}
	return errors.Join(
		addIndexes(mgr),
		setupLabeller(mgr),
		kube.NewController(mgr, "operatorgroup").
			For(&operatorsv1.OperatorGroup{}).
			Watches(&operatorsv1.OperatorGroup{}, r.affected).
			Watches(&v1alpha1.ClusterServiceVersion{}, local, kube.NotCopies, predicate.GenerationChangedPredicate{}).
			Watches(&corev1.ServiceAccount{}, local).
			Watches(&corev1.Namespace{}, selecting, predicate.LabelChangedPredicate{}).
			Watches(&rbacv1.ClusterRole{}, kube.ForLabelledOwner(operatorsv1.OperatorGroupKind)).
			Complete(r.reconcile),
	)
}

func (r reconciler) affected(ctx context.Context, group client.Object) []client.ObjectKey {
	namespaces := Affected(ctx, r.client, group.(*operatorsv1.OperatorGroup))
	return lists.FlatMap(namespaces, func(namespace string) []client.ObjectKey { return kube.Keys(In(ctx, r.client, namespace)) })
}

func (r reconciler) reconcile(ctx context.Context, req client.ObjectKey) error {
	group := &operatorsv1.OperatorGroup{}
	err := r.client.Get(ctx, req, group)
	if apierrors.IsNotFound(err) {
		return r.removeRoles(ctx, req)
	}
	if err != nil || r.client.IsSuperseded(group) {
		return err
	}
	groups := In(ctx, r.client, group.Namespace)
	if err := r.updateStatus(ctx, group, len(groups)); err != nil {
		return err
	}
	if len(groups) == 1 {
		groups[0] = group // It has the new targets.
	}
	if err := r.updateClaims(ctx, group, groups); err != nil {
		return err
	}
	return r.ensureRoles(ctx, group)
}

func (r reconciler) updateStatus(ctx context.Context, group *operatorsv1.OperatorGroup, groupCount int) error {
	var namespaces []*corev1.Namespace
	if usesSelector(group) {
		namespaces = kube.Matches(ctx, r.client, &corev1.Namespace{})
	}
	account, err := kube.Peek[corev1.ServiceAccount](ctx, r.client, group.Namespace, group.Spec.ServiceAccountName)
	if err != nil {
		return err
	}
	before := group.DeepCopy()
	group.Status = nextStatus(group, targetsOf(group, namespaces), groupCount, account, metav1.Now())
	return r.client.UpdateStatus(ctx, before, group)
}

func (r reconciler) updateClaims(ctx context.Context, group *operatorsv1.OperatorGroup, groups []*operatorsv1.OperatorGroup) error {
	csvs := kube.Originals(ctx, r.client, client.InNamespace(group.Namespace))
	claims := nextClaims(group, csvs, groups, Rivals(ctx, r.client, group))
	if claims.Equal(claimsOf(group)) {
		return nil
	}
	before := group.DeepCopy()
	metav1.SetMetaDataAnnotation(&group.ObjectMeta, operatorsv1.OperatorGroupProvidedAPIsAnnotationKey, format(claims))
	return r.client.PatchChange(ctx, before, group)
}

func (r reconciler) ensureRoles(ctx context.Context, group *operatorsv1.OperatorGroup) error {
	for _, level := range levels {
		role := &rbacv1.ClusterRole{ObjectMeta: metav1.ObjectMeta{Name: roleName(client.ObjectKeyFromObject(group), level)}}
		err := r.client.Ensure(ctx, role, func() error {
			role.Labels = kube.Merge(role.Labels, kube.OwnerLabels(group))
			aggregate(role, claimsOf(group), level)
			return nil
		})
		if apierrors.IsInvalid(err) {
			return reconcile.TerminalError(err) // The group's name is too long for a label.
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// removeRoles goes by name, which a forged label cannot change.
func (r reconciler) removeRoles(ctx context.Context, group client.ObjectKey) error {
	for _, level := range levels {
		role, err := kube.Peek[rbacv1.ClusterRole](ctx, r.client, "", roleName(group, level))
		if role != nil {
			err = r.client.Remove(ctx, role)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
