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
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/olmconform/olmconform/reference/internal/kube"
)

type reconciler struct{ client kube.Client }

// Setup adds the controllers of OperatorGroups and of their namespaces' labels.
func Setup(mgr ctrl.Manager) error {
	r := reconciler{kube.NewClient(mgr)}
	local := handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, obj client.Object) []reconcile.Request {
		return kube.Requests(In(ctx, r.client, obj.GetNamespace()))
	})
	selecting := handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, _ client.Object) []reconcile.Request {
		return kube.Requests(kube.Matches(ctx, r.client, &operatorsv1.OperatorGroup{}, client.MatchingFields{bySelector: "true"}))
	})
	return errors.Join(
		addIndexes(mgr),
		setupLabeller(mgr),
		kube.NewController(mgr, "operatorgroup").
			For(&operatorsv1.OperatorGroup{}).
			Watches(&operatorsv1.OperatorGroup{}, handler.EnqueueRequestsFromMapFunc(r.affected)).
			Watches(&v1alpha1.ClusterServiceVersion{}, local, builder.WithPredicates(kube.NotCopies, predicate.GenerationChangedPredicate{})).
			Watches(&corev1.ServiceAccount{}, local).
			Watches(&corev1.Namespace{}, selecting, builder.WithPredicates(predicate.LabelChangedPredicate{})).
			Watches(&rbacv1.ClusterRole{}, kube.EnqueueLabelledOwner(operatorsv1.OperatorGroupKind)).
			Complete(kube.Quiet(r)),
	)
}

func (r reconciler) affected(ctx context.Context, group client.Object) []reconcile.Request {
	var requests []reconcile.Request
	for _, namespace := range Affected(ctx, r.client, group.(*operatorsv1.OperatorGroup)) {
		requests = append(requests, kube.Requests(In(ctx, r.client, namespace))...)
	}
	return requests
}

func (r reconciler) Reconcile(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	group := &operatorsv1.OperatorGroup{}
	err := r.client.Get(ctx, req.NamespacedName, group)
	if apierrors.IsNotFound(err) {
		return reconcile.Result{}, r.removeRoles(ctx, req.NamespacedName)
	}
	if err != nil || r.client.IsSuperseded(group) {
		return reconcile.Result{}, err
	}
	groups := In(ctx, r.client, group.Namespace)
	if err := r.updateStatus(ctx, group, len(groups)); err != nil {
		return reconcile.Result{}, err
	}
	if len(groups) == 1 {
		groups[0] = group // It has the new targets.
	}
	if err := r.updateClaims(ctx, group, groups); err != nil {
		return reconcile.Result{}, err
	}
	return reconcile.Result{}, r.ensureRoles(ctx, group)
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
