package csvcopy

import (
	"context"
	"slices"

	operatorsv1 "github.com/operator-framework/api/pkg/operators/v1"
	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/olmconform/olmconform/reference/internal/kube"
)

// configReconciler reports on the OLMConfig whether copies have been switched off.
type configReconciler struct{ client kube.Client }

func setupConfig(mgr *kube.Manager) {
	config := kube.FixedKey(client.ObjectKey{Name: kube.ConfigName})
	mgr.Controller("olmconfig").
		WatchesEach([]client.Object{&operatorsv1.OLMConfig{}, &v1alpha1.ClusterServiceVersion{}}, config).
		Complete(configReconciler{mgr.Client}.reconcile)
}

func (r configReconciler) reconcile(ctx context.Context, req client.ObjectKey) error {
	before := kube.Cached[operatorsv1.OLMConfig](ctx, r.client, "", req.Name)
	if before == nil {
		return nil
	}
	condition := metav1.Condition{
		Type: operatorsv1.DisabledCopiedCSVsConditionType, Status: metav1.ConditionFalse, Reason: "CopiedCSVsDisabled",
	}
	switch {
	case before.CopiedCSVsAreEnabled():
		condition.Reason, condition.Message = "CopiedCSVsEnabled", "Copied CSVs are enabled"
	case r.copiesRemain(ctx):
		condition.Message = "The copies of operators that serve all namespaces are being removed"
	default:
		condition.Status, condition.Message = metav1.ConditionTrue, "Operators that serve all namespaces have no copies"
	}
	config := before.DeepCopy()
	meta.SetStatusCondition(&config.Status.Conditions, condition)
	return r.client.UpdateStatus(ctx, before, config)
}

func (r configReconciler) copiesRemain(ctx context.Context) bool {
	return slices.ContainsFunc(targeting(ctx, r.client, metav1.NamespaceAll), func(original *v1alpha1.ClusterServiceVersion) bool {
		copies := client.MatchingFields{byOriginal: client.ObjectKeyFromObject(original).String()}
		return len(kube.ListCached(ctx, r.client, original, copies, client.Limit(1))) > 0
	})
}
