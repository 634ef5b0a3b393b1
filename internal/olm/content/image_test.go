package content_test

import (
	"archive/tar"
	"bytes"
	"io"
	"log"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/static"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/types"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/olmconform/olmconform/fixtures/images"
	"github.com/olmconform/olmconform/internal/olm/content"
)

// startRegistry returns a function that publishes an image on loopback and returns its reference.
func startRegistry(t *testing.T) func(tag string, image v1.Image) string {
	t.Helper()
	t.Setenv("HOME", t.TempDir())
	t.Setenv("DOCKER_CONFIG", t.TempDir())
	server := httptest.NewServer(registry.New(registry.Logger(log.New(io.Discard, "", 0))))
	t.Cleanup(server.Close)
	return func(tag string, image v1.Image) string {
		reference, err := name.NewTag(server.Listener.Addr().String() + "/test:" + tag)
		require.NoError(t, err)
		require.NoError(t, remote.Write(reference, image))
		return reference.String()
	}
}

func oilImage(t *testing.T, more ...v1.Layer) v1.Image {
	t.Helper()
	image, err := images.Bundle(samples(t, "oil").tree(), nil)
	require.NoError(t, err)
	image, err = mutate.AppendLayers(image, more...)
	require.NoError(t, err)
	return image
}

// layerOf holds one header, and none of the content that the header announces.
func layerOf(t *testing.T, header tar.Header) v1.Layer {
	t.Helper()
	var archive bytes.Buffer
	require.NoError(t, tar.NewWriter(&archive).WriteHeader(&header))
	return static.NewLayer(archive.Bytes(), types.DockerUncompressedLayer)
}

func TestBundleImagesAndArchives(t *testing.T) {
	archive := filepath.Join(t.TempDir(), "oil.tar")
	require.NoError(t, tarball.WriteToFile(archive, name.MustParseReference("registry.invalid/oil:1"), oilImage(t)))
	for _, reference := range []string{archive, startRegistry(t)("oil", oilImage(t))} {
		source, err := content.Load(t.Context(), reference, nil)
		require.NoError(t, err)
		assert.Equal(t, "oil/stable at oil.v1.0.0; oil.v1.0.0: 2 objects", outline(source))
	}
}

func TestACatalogsBundlesArePulledOnlyOnRequest(t *testing.T) {
	publish := startRegistry(t)
	old, err := images.Bundle(samples(t, "lantern/1.0.0").tree(), nil)
	require.NoError(t, err)
	published := publish("old", old)
	configs := fileBased(t, samples(t, "lantern").load(t)).
		edit("catalog.json", "registry.invalid/bundle:1", published).
		edit("catalog.json", "registry.invalid/bundle:1", strings.Replace(published, ":old", ":gone", 1))
	image, err := images.Builder{}.Catalog(configs.tree())
	require.NoError(t, err)

	source, err := content.Load(t.Context(), publish("catalog", image), nil)
	require.NoError(t, err)
	for _, b := range source.Bundles {
		assert.Contains(t, b.Missing, "was not pulled")
		b.Pull(t.Context())
	}
	assert.Regexp(t, "lantern.v1.0.0: 2 objects; lantern.v2.0.0: its image .*:gone cannot be had", outline(source))
}

func TestUnfitImagesAreRefused(t *testing.T) {
	publish := startRegistry(t)
	for want, layers := range map[string][]v1.Layer{
		`\.\./outside`:   {layerOf(t, tar.Header{Name: "manifests/../../outside"})},
		"is a link":      {layerOf(t, tar.Header{Name: "manifests/link.yaml", Typeflag: tar.TypeSymlink, Linkname: "csv.yaml"})},
		"256 MiB a file": {layerOf(t, tar.Header{Name: "manifests/large.yaml", Size: 1 << 30})},
		"files or 8 GiB": {layerOf(t, tar.Header{Name: "elsewhere", Size: 1 << 40})},
		"limit of 128":   slices.Repeat([]v1.Layer{layerOf(t, tar.Header{Name: "a"})}, content.MaxLayers),
	} {
		_, err := content.Load(t.Context(), publish("unfit", oilImage(t, layers...)), nil)
		require.Error(t, err, want)
		assert.Regexp(t, want, err.Error())
	}
}
