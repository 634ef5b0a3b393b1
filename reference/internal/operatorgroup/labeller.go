package operatorgroup

import (
	"context"
	"maps"
	"slices"

	operatorsv1 "github.com/operator-framework/api/pkg/operators/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/olmconform/olmconform/reference/internal/kube"
)

// labeller gives a namespace the label of each group that targets it. Webhooks select by that label.
type labeller struct{ client kube.Client }

func setupLabeller(mgr ctrl.Manager) error {
	targets := func(_ context.Context, group client.Object) []client.ObjectKey {
		return kube.Named(group.(*operatorsv1.OperatorGroup).Status.Namespaces...)
	}
	return kube.NewController(mgr, "namespace").
		For(&corev1.Namespace{}).
		Watches(&operatorsv1.OperatorGroup{}, targets).
		Complete(labeller{kube.NewClient(mgr)}.reconcile)
}

func (l labeller) reconcile(ctx context.Context, req client.ObjectKey) error {
	before, err := kube.Peek[corev1.Namespace](ctx, l.client, "", req.Name)
	if before == nil || before.DeletionTimestamp != nil {
		return err
	}
	namespace := before.DeepCopy()
	label(namespace, Reaching(ctx, l.client, namespace.Name))
	return l.client.PatchChange(ctx, before, namespace)
}

func label(namespace *corev1.Namespace, groups []*operatorsv1.OperatorGroup) {
	maps.DeleteFunc(namespace.Labels, func(key, _ string) bool { return operatorsv1.IsOperatorGroupLabel(key) })
	for _, group := range groups {
		if slices.Contains(group.Status.Namespaces, namespace.Name) {
			metav1.SetMetaDataLabel(&namespace.ObjectMeta, operatorsv1.OperatorGroupLabelPrefix+string(group.UID), "")
		}
	}
}
