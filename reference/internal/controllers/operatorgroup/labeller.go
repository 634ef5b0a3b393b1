package operatorgroup

import (
	"context"
	"maps"
	"slices"

	operatorsv1 "github.com/operator-framework/api/pkg/operators/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/olmconform/olmconform/reference/internal/kube"
	"github.com/olmconform/olmconform/reference/internal/membership"
)

// labeller gives a namespace the label of each group that targets it. Webhooks select by that label.
type labeller struct{ client kube.Client }

func setupLabeller(mgr *kube.Manager) {
	targets := func(_ context.Context, group client.Object) []client.ObjectKey {
		return kube.Named(group.(*operatorsv1.OperatorGroup).Status.Namespaces...)
	}
	mgr.Controller("namespace").
		For(&corev1.Namespace{}).
		Watches(&operatorsv1.OperatorGroup{}, targets).
		Complete(labeller{mgr.Client}.reconcile)
}

func (l labeller) reconcile(ctx context.Context, req client.ObjectKey) error {
	before := kube.ActiveNamespace(ctx, l.client, req.Name)
	if before == nil {
		return nil
	}
	namespace := before.DeepCopy()
	label(namespace, membership.Reaching(ctx, l.client, namespace.Name))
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
