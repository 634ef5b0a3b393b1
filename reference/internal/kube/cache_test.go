package kube

import (
	"testing"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"
)

func cached(t *testing.T, kind, spec string) any {
	t.Helper()
	obj := &unstructured.Unstructured{}
	require.NoError(t, yaml.Unmarshal([]byte("{apiVersion: operators.coreos.com/v1alpha1, kind: "+kind+", metadata: {name: odd}, spec: "+spec+"}"), obj))
	kept, err := trim(obj)
	require.NoError(t, err)
	return kept
}

func TestObjectsThatDoNotDecodeStillReachTheCache(t *testing.T) {
	source := cached(t, "CatalogSource", "{image: i, updateStrategy: {}}").(*v1alpha1.CatalogSource)
	require.Equal(t, v1alpha1.CatalogSourceSpec{Image: "i"}, source.Spec)

	csv := cached(t, "ClusterServiceVersion", "{displayName: Odd, version: banana}").(*v1alpha1.ClusterServiceVersion)
	require.Equal(t, "odd", csv.Name)
	require.Zero(t, csv.Spec)
}
