package operatorcondition

import (
	"context"
	"fmt"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	operatorsv2 "github.com/operator-framework/api/pkg/operators/v2"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/olmconform/olmconform/reference/internal/kube"
	"github.com/olmconform/olmconform/reference/internal/lists"
)

type reconciler struct{ client kube.Client }

// Setup adds the controller of OperatorConditions. A CSV, its condition, and the
// Role and RoleBinding for that all have the same name.
func Setup(mgr ctrl.Manager) error {
	return kube.NewController(mgr, "operatorcondition").
		For(&operatorsv2.OperatorCondition{}).
		Watches(&v1alpha1.ClusterServiceVersion{}, kube.Itself, kube.NotCopies).
		Watches(&rbacv1.Role{}, kube.Itself).
		Watches(&rbacv1.RoleBinding{}, kube.Itself).
		Complete(reconciler{kube.NewClient(mgr)}.reconcile)
}

func (r reconciler) reconcile(ctx context.Context, req client.ObjectKey) error {
	csv, err := kube.Peek[v1alpha1.ClusterServiceVersion](ctx, r.client, req.Namespace, req.Name)
	if csv == nil || kube.IsCopy(csv) || csv.DeletionTimestamp != nil {
		return err
	}
	condition := &operatorsv2.OperatorCondition{ObjectMeta: metav1.ObjectMeta{Namespace: csv.Namespace, Name: csv.Name}}
	err = r.client.Ensure(ctx, condition, func() error {
		control(condition, csv)
		condition.Labels = kube.Merge(condition.Labels, kube.ComponentLabels(csv))
		describe(&condition.Spec, csv)
		return nil
	})
	if err != nil {
		return err
	}
	before := condition.DeepCopy()
	mirror(condition)
	if err := r.client.UpdateStatus(ctx, before, condition); err != nil {
		return err
	}
	return r.allowReporting(ctx, condition)
}

// allowReporting lets the operator write its own condition, and nothing else.
func (r reconciler) allowReporting(ctx context.Context, condition *operatorsv2.OperatorCondition) error {
	name := metav1.ObjectMeta{Namespace: condition.Namespace, Name: condition.Name}
	role, binding := &rbacv1.Role{ObjectMeta: name}, &rbacv1.RoleBinding{ObjectMeta: name}
	// Binding a Role that someone else has filled would hand its rules to the operator.
	err := r.ensureOwn(ctx, role, condition, func() {
		role.Rules = []rbacv1.PolicyRule{{
			Verbs:         []string{"get", "update", "patch"},
			APIGroups:     []string{v1alpha1.GroupName},
			Resources:     []string{"operatorconditions"},
			ResourceNames: []string{condition.Name},
		}}
	})
	if err != nil {
		return err
	}
	return r.ensureOwn(ctx, binding, condition, func() {
		binding.RoleRef = rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "Role", Name: role.Name}
		binding.Subjects = lists.Map(condition.Spec.ServiceAccounts, func(account string) rbacv1.Subject {
			return rbacv1.Subject{Kind: rbacv1.ServiceAccountKind, Namespace: condition.Namespace, Name: account}
		})
	})
}

// ensureOwn is Ensure, but leaves alone a namesake that no OperatorCondition controls.
func (r reconciler) ensureOwn(ctx context.Context, obj client.Object, condition *operatorsv2.OperatorCondition, mutate func()) error {
	return r.client.Ensure(ctx, obj, func() error {
		if owner := metav1.GetControllerOf(obj); obj.GetUID() != "" && (owner == nil || owner.Kind != kube.GVK(condition).Kind) {
			return reconcile.TerminalError(fmt.Errorf("%s %s is not an OperatorCondition's", kube.GVK(obj).Kind, obj.GetName()))
		}
		control(obj, condition)
		mutate()
		return nil
	})
}

// control makes owner the one owner of obj, in place of an earlier one of the same name.
func control(obj, owner client.Object) {
	ref := metav1.NewControllerRef(owner, kube.GVK(owner))
	ref.BlockOwnerDeletion = new(false)
	obj.SetOwnerReferences([]metav1.OwnerReference{*ref})
}
