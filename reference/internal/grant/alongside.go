package grant

import (
	"context"
	"fmt"
	"hash/fnv"
	"maps"
	"strings"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	"github.com/olmconform/olmconform/reference/internal/kube"
)

const (
	crdKind         = "CustomResourceDefinition"
	alongsidePrefix = "operatorframework.io/installed-alongside-"
)

// MarkAlongside notes on a CRD that it was installed with csv.
func MarkAlongside(crd *apiextensionsv1.CustomResourceDefinition, csv client.ObjectKey) {
	hash := fnv.New64a()
	fmt.Fprint(hash, csv)
	metav1.SetMetaDataAnnotation(&crd.ObjectMeta, fmt.Sprintf("%s%x", alongsidePrefix, hash.Sum64()), csv.String())
}

// setupAlongside keeps each CRD's notes in step with the records. Its queue is by
// CRD, so installs in many namespaces at once cost a few writes and not one each.
func (s Store) setupAlongside(mgr *kube.Manager) {
	crdsOf := func(_ context.Context, configMap client.Object) []client.ObjectKey {
		record, _ := decode(configMap.(*corev1.ConfigMap))
		return kube.Named(record.CRDs...)
	}
	noUpdates := predicate.Funcs{UpdateFunc: func(event.UpdateEvent) bool { return false }}
	mgr.Controller("installed-alongside").
		For(&apiextensionsv1.CustomResourceDefinition{}, noUpdates).
		Watches(&corev1.ConfigMap{}, crdsOf, predicate.NewPredicateFuncs(s.holds)).
		Complete(s.reconcileAlongside)
}

func (s Store) reconcileAlongside(ctx context.Context, req client.ObjectKey) error {
	records := s.mentioning(ctx, crdKind, req)
	before := kube.Peek[apiextensionsv1.CustomResourceDefinition](ctx, s.Client, "", req.Name)
	if before == nil || len(records) == 0 {
		return nil
	}
	if s.Client.IsSuperseded(before) {
		return kube.ErrStale
	}
	crd := before.DeepCopy()
	maps.DeleteFunc(crd.Annotations, func(key, _ string) bool { return strings.HasPrefix(key, alongsidePrefix) })
	for _, record := range records {
		csv, _ := kube.LabelledOwner(record, v1alpha1.ClusterServiceVersionKind)
		MarkAlongside(crd, csv)
	}
	return client.IgnoreNotFound(s.Client.PatchChange(ctx, before, crd))
}
