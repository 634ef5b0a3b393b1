package podcommand_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"
	"testing/fstest"

	"github.com/spf13/cobra"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/olmconform/olmconform/internal/olm/bundle"
	"github.com/olmconform/olmconform/internal/olm/podcommand"
)

func run(command *cobra.Command, args ...string) error {
	command.SetArgs(args)
	command.SetOut(io.Discard)
	command.SetErr(io.Discard)
	return command.Execute()
}

// serveConfigMap stands in for an API server that holds one ConfigMap, and returns its kubeconfig.
func serveConfigMap(t *testing.T, cm *corev1.ConfigMap) string {
	t.Helper()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		assert.Equal(t, "/api/v1/namespaces/ns/configmaps/cm", r.URL.Path)
		if r.Method == http.MethodPut {
			body, _ := io.ReadAll(r.Body)
			_, _, err := scheme.Codecs.UniversalDeserializer().Decode(body, nil, cm)
			assert.NoError(t, err)
		}
		w.Header().Set("Content-Type", "application/json")
		assert.NoError(t, json.NewEncoder(w).Encode(cm))
	}))
	t.Cleanup(server.Close)
	kubeconfig := filepath.Join(t.TempDir(), "kubeconfig")
	const layout = "---\n{current-context: c, contexts: [{name: c, context: {cluster: c}}], clusters: [{name: c, cluster: {server: %q}}]}"
	require.NoError(t, os.WriteFile(kubeconfig, fmt.Appendf(nil, layout, server.URL), 0o600))
	return kubeconfig
}

func TestCopyThenExtract(t *testing.T) {
	image, shared := t.TempDir(), t.TempDir()
	require.NoError(t, os.CopyFS(image, fstest.MapFS{
		"manifests/service.yaml":    {Data: []byte("kind: Service")},
		"metadata/annotations.yaml": {},
	}))
	require.NoError(t, run(podcommand.Copy(), image, shared))

	cm := &corev1.ConfigMap{}
	cm.Name, cm.Labels = "cm", map[string]string{"olm.managed": "true"}
	t.Setenv("CONTAINER_IMAGE", "registry.invalid/bundle")
	extract := []string{"extract", "-m", shared, "-n", "ns", "-c", "cm", "-z", "-k", serveConfigMap(t, cm)}
	require.NoError(t, run(podcommand.Bundle(), extract...))
	objects, err := bundle.FromConfigMap(cm)
	require.NoError(t, err)
	assert.Equal(t, "Service", objects[0].GetKind())
	assert.Equal(t, "registry.invalid/bundle", cm.Annotations[bundle.SourceImageAnnotation])
	assert.Equal(t, "true", cm.Labels["olm.managed"])

	require.NoError(t, os.Symlink(filepath.Join(image, "manifests/service.yaml"), filepath.Join(shared, "manifests/link")))
	require.ErrorContains(t, run(podcommand.Bundle(), extract...), "escapes")
}

func TestACopyCanBeRepeated(t *testing.T) {
	volume := filepath.Join(t.TempDir(), "configs")
	for _, files := range []fstest.MapFS{
		{"a/catalog.json": {Data: []byte("first")}, "dropped/catalog.json": {}},
		{"a/catalog.json": {Data: []byte("second")}},
	} {
		image := t.TempDir()
		require.NoError(t, os.CopyFS(image, files))
		require.NoError(t, run(podcommand.Copy(), image, volume))
	}
	content, err := os.ReadFile(filepath.Join(volume, "a/catalog.json"))
	require.NoError(t, err)
	assert.Equal(t, "second", string(content))
	assert.NoDirExists(t, filepath.Join(volume, "dropped"))
}

func TestACopiedProgramStaysExecutable(t *testing.T) {
	program, into := filepath.Join(t.TempDir(), "program"), t.TempDir()
	require.NoError(t, os.WriteFile(program, []byte("#!"), 0o555))
	for range 2 {
		require.NoError(t, run(podcommand.Copy(), program, into))
	}
	info, err := os.Stat(filepath.Join(into, "program"))
	require.NoError(t, err)
	assert.NotZero(t, info.Mode()&0o100)
}

func TestABrokenCatalogIsNotServed(t *testing.T) {
	kubeconfig := serveConfigMap(t, &corev1.ConfigMap{})
	err := run(podcommand.ConfigMapServer(), "-c", "cm", "-n", "ns", "-k", kubeconfig, "--address", "127.0.0.1:0")
	require.ErrorContains(t, err, "loading the catalog: the ConfigMap has no key")
}
