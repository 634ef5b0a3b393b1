package operatorcondition

import (
	"context"
	"errors"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	operatorsv2 "github.com/operator-framework/api/pkg/operators/v2"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/olmconform/olmconform/reference/internal/kube"
	"github.com/olmconform/olmconform/reference/internal/lists"
)

type reconciler struct{ client kube.Client }

// Setup adds the controller of OperatorConditions. A CSV, its condition, and the
// Role and RoleBinding for that all have the same name.
func Setup(mgr *kube.Manager) {
	mgr.Controller("operatorcondition").
		For(&operatorsv2.OperatorCondition{}).
		Watches(&v1alpha1.ClusterServiceVersion{}, kube.OwnKey, kube.NotCopies).
		WatchesEach([]client.Object{&rbacv1.Role{}, &rbacv1.RoleBinding{}}, kube.OwnKey).
		Complete(reconciler{mgr.Client}.reconcile)
}

func (r reconciler) reconcile(ctx context.Context, req client.ObjectKey) error {
	csv := kube.Original(ctx, r.client, req.Namespace, req.Name)
	if csv == nil || csv.DeletionTimestamp != nil {
		return nil
	}
	condition := &operatorsv2.OperatorCondition{ObjectMeta: metav1.ObjectMeta{Namespace: csv.Namespace, Name: csv.Name}}
	err := r.client.Ensure(ctx, condition, func() error {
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
	meta := metav1.ObjectMeta{Namespace: condition.Namespace, Name: condition.Name}
	control(&meta, condition)
	rules := kube.OneObject(v1alpha1.GroupName, "operatorconditions", meta.Name, "get", "update", "patch")
	accounts := lists.Map(condition.Spec.ServiceAccounts, func(name string) rbacv1.Subject { return kube.Account(meta.Namespace, name) })
	err := r.client.For(condition).Converge(ctx, kube.RoleWithBinding(meta, rules, accounts...)...)
	if errors.Is(err, kube.ErrForeign) {
		r.client.Warn(condition, "RightsNotGranted", "Grant", err.Error())
		return nil
	}
	return err
}

// control makes owner the one owner of obj, in place of an earlier one of the same name.
func control(obj metav1.Object, owner client.Object) {
	ref := metav1.NewControllerRef(owner, kube.GVK(owner))
	ref.BlockOwnerDeletion = new(false)
	obj.SetOwnerReferences([]metav1.OwnerReference{*ref})
}
