package catalogsource

import (
	"testing"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apiserver/pkg/storage/names"
	"pgregory.net/rapid"

	"github.com/olmconform/olmconform/reference/internal/kube/kubetest"
	"github.com/olmconform/olmconform/reference/internal/registrypod"
)

func TestAnyCatalogNameGivesValidObjects(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		source := &v1alpha1.CatalogSource{Spec: v1alpha1.CatalogSourceSpec{ConfigMap: "content", Image: "image"}}
		longest := rapid.StringMatching(`([a-z0-9]{60}\.){4}[a-z]{1,9}`)
		source.Namespace, source.Name, source.UID = "ns", rapid.OneOf(kubetest.Name(), longest).Draw(t, "name"), "uid"
		source.Spec.SourceType = rapid.SampledFrom([]v1alpha1.SourceType{"grpc", "configmap"}).Draw(t, "type")
		source.Status.ConfigMapResource = &v1alpha1.ConfigMapResourceReference{}

		pod := registrypod.New(source, registrypod.Environment{})
		pod.Name = names.SimpleNameGenerator.GenerateName(pod.GenerateName)
		account := &corev1.ServiceAccount{ObjectMeta: named(source, pod.Spec.ServiceAccountName)}
		for _, obj := range append(supportOf(source), pod, account) {
			rule := apivalidation.NameIsDNSSubdomain
			if service, ok := obj.(*corev1.Service); ok {
				rule = apivalidation.NameIsDNS1035Label
				require.Subset(t, pod.Labels, service.Spec.Selector)
			}
			require.Empty(t, apivalidation.ValidateObjectMetaAccessor(obj, true, rule, field.NewPath("metadata")), "%T", obj)
		}
	})
}
