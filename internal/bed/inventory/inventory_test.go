package inventory_test

import (
	"fmt"
	"io"
	"log"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/random"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/stretchr/testify/require"

	"github.com/olmconform/olmconform/fixtures/images"
	"github.com/olmconform/olmconform/internal/bed/inventory"
	"github.com/olmconform/olmconform/internal/bed/target"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestExportHoldsEveryListedImage(t *testing.T) {
	t.Setenv("DOCKER_CONFIG", t.TempDir())
	server := httptest.NewServer(registry.New(registry.Logger(log.New(io.Discard, "", 0))))
	defer server.Close()
	sidecar, controller := must(random.Image(64, 1)), must(random.Image(64, 1))
	sidecarName := server.Listener.Addr().String() + "/sidecar:v1"
	require.NoError(t, remote.Write(must(name.NewTag(sidecarName)), sidecar))

	dir := t.TempDir()
	require.NoError(t, tarball.WriteToFile(filepath.Join(dir, "olm.tar"), must(name.NewTag("example.invalid/olm:v1")), controller))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "olm.yaml"), fmt.Appendf(nil,
		"{apiVersion: v1, kind: Pod, metadata: {name: olm}, spec: {containers: [{image: %q}, {image: %q}]}}",
		"example.invalid/olm:v1", sidecarName), 0o600))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "mine.yaml"), []byte(`name: mine
deploy:
  manifests: [{path: olm.yaml}]
  images: [{name: "example.invalid/olm:v1", path: olm.tar}]`), 0o600))

	entries, err := inventory.List(t.Context(), must(target.Load(filepath.Join(dir, "mine.yaml"))), images.Builder{}, "")
	require.NoError(t, err)
	sources := map[string]inventory.Source{}
	for _, entry := range entries {
		sources[entry.Name] = entry.Source
	}
	require.Equal(t, map[string]inventory.Source{
		inventory.OperatorImage: inventory.Built, "example.invalid/olm:v1": inventory.OnDisk, sidecarName: inventory.Pulled,
	}, sources)

	archive := filepath.Join(dir, "all.tar")
	require.NoError(t, inventory.Export(t.Context(), entries, archive))
	for tag, want := range map[string]v1.Image{
		inventory.OperatorImage: must(images.Builder{}.Operator()), "example.invalid/olm:v1": controller, sidecarName: sidecar,
	} {
		got := must(tarball.ImageFromPath(archive, new(must(name.NewTag(tag)))))
		require.Equal(t, must(want.ConfigName()), must(got.ConfigName()), tag)
	}

	// An export that fails leaves the earlier archive as it was.
	before := must(os.ReadFile(archive))
	require.NoError(t, remote.Delete(must(name.NewTag(sidecarName))))
	require.ErrorContains(t, inventory.Export(t.Context(), entries, archive), "pulling "+sidecarName)
	require.Equal(t, before, must(os.ReadFile(archive)))
}
