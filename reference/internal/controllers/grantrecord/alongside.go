package grantrecord

import (
	"context"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	"github.com/olmconform/olmconform/reference/internal/grant"
	"github.com/olmconform/olmconform/reference/internal/kube"
)

// setupAlongside keeps each CRD's notes in step with the records. Its queue is by
// CRD, so installs in many namespaces at once cost a few writes and not one each.
func (r reconciler) setupAlongside(mgr *kube.Manager) {
	crdsOf := func(_ context.Context, configMap client.Object) []client.ObjectKey {
		record, _ := grant.Decode(configMap.(*corev1.ConfigMap))
		return kube.Named(record.CRDs...)
	}
	mgr.Controller("installed-alongside").
		For(&apiextensionsv1.CustomResourceDefinition{}, noUpdates).
		Watches(&corev1.ConfigMap{}, crdsOf, predicate.NewPredicateFuncs(r.Holds)).
		Complete(r.reconcileAlongside)
}

func (r reconciler) reconcileAlongside(ctx context.Context, req client.ObjectKey) error {
	records := r.Mentioning(ctx, kube.CRDKind, req)
	before := kube.Cached[apiextensionsv1.CustomResourceDefinition](ctx, r.Client, "", req.Name)
	if before == nil || len(records) == 0 {
		return nil
	}
	crd := before.DeepCopy()
	grant.ClearAlongside(crd)
	for _, record := range records {
		csv, _ := kube.LabelledOwner(record, v1alpha1.ClusterServiceVersionKind)
		grant.MarkAlongside(crd, csv)
	}
	return client.IgnoreNotFound(r.Client.PatchChange(ctx, before, crd))
}
