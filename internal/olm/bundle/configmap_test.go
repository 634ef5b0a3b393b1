package bundle_test

import (
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/olmconform/olmconform/internal/olm/bundle"
)

func files() fstest.MapFS {
	return fstest.MapFS{
		"manifests/a b:é.yml":        {Data: []byte("\ufeffkind: Service\r\napiVersion: v1\r\n---\r\nkind: Secret\r\napiVersion: v1\r\n")},
		"manifests/csv.json":         {Data: []byte(`{"kind": "ClusterServiceVersion"}`)},
		"manifests/README":           {Data: []byte("Not: YAML: at all")},
		"metadata/dependencies.yaml": {Data: []byte("dependencies: []")},
		"metadata/annotations.yaml":  {Data: []byte("annotations:\n  " + bundle.AnnotationPrefix + "package.v1: lantern\n  other: 4.6\n")},
	}
}

func TestRoundTrip(t *testing.T) {
	for _, compress := range []bool{false, true} {
		cm := &corev1.ConfigMap{Data: map[string]string{"stale.yaml": "kind: Stale"}}
		require.NoError(t, bundle.ToConfigMap(files(), cm, bundle.Packing{Compress: compress}))
		assert.Equal(t, "lantern", cm.Annotations[bundle.AnnotationPrefix+"package.v1"])
		assert.Equal(t, compress, cm.Annotations["olm.contentEncoding"] == "gzip+base64")
		assert.Equal(t, compress, strings.HasPrefix(string(cm.BinaryData["a-b--.yml"]), "H4sI"), "gzip, then base64")

		objects, err := bundle.FromConfigMap(cm)
		require.NoError(t, err)
		var kinds []string
		for _, object := range objects {
			kinds = append(kinds, object.GetKind())
		}
		assert.Equal(t, []string{"Service", "Secret", "ClusterServiceVersion"}, kinds)
	}
}

func TestMetadataCanBeLeftOut(t *testing.T) {
	withStowaway, cm := files(), &corev1.ConfigMap{}
	withStowaway["metadata/csv.json"] = &fstest.MapFile{Data: []byte("kind: ClusterRoleBinding")}
	require.NoError(t, bundle.ToConfigMap(withStowaway, cm, bundle.Packing{ManifestsOnly: true}))
	assert.Equal(t, "lantern", cm.Annotations[bundle.AnnotationPrefix+"package.v1"])
	assert.Len(t, cm.Data, 3)
	assert.Contains(t, cm.Data["csv.json"], "ClusterServiceVersion")
}

func TestNothingIsLostSilently(t *testing.T) {
	large := files()
	large["manifests/large.yaml"] = &fstest.MapFile{Data: make([]byte, corev1.MaxSecretSize)}
	require.ErrorContains(t, bundle.ToConfigMap(large, &corev1.ConfigMap{}, bundle.Packing{}), "does not fit")
	require.NoError(t, bundle.ToConfigMap(large, &corev1.ConfigMap{}, bundle.Packing{Compress: true}))

	clashing := files()
	clashing["metadata/csv.json"] = &fstest.MapFile{}
	require.ErrorContains(t, bundle.ToConfigMap(clashing, &corev1.ConfigMap{}, bundle.Packing{Compress: true}), `key "csv.json"`)

	_, err := bundle.FromConfigMap(&corev1.ConfigMap{Data: map[string]string{"role.yaml": "kind: Role\nrules: a: b"}})
	require.ErrorContains(t, err, "role.yaml:2")
}
