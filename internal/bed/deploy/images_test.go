package deploy

import (
	"path/filepath"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/random"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

func TestRenameImagesReplacesWholeNamesOnly(t *testing.T) {
	for text, want := range map[string]string{
		"example.com/olm:v1":                    "local/target:1",
		"--util-image=example.com/olm:v1":       "--util-image=local/target:1",
		"example.com/olm:v1,example.com/olm:v1": "local/target:1,local/target:1",
		"example.com/olm:v10":                   "example.com/olm:v10",
		"mirror.example.com/olm:v1":             "mirror.example.com/olm:v1",
		"example.com/olm:v1@sha256:0123":        "example.com/olm:v1@sha256:0123",
	} {
		objects := []*unstructured.Unstructured{{Object: map[string]any{"spec": map[string]any{"args": []any{text, int64(1)}}}}}
		require.Equal(t, text != want, mentionsImage(objects, "example.com/olm:v1"), text)
		RenameImages(objects, map[string]string{"example.com/olm:v1": "local/target:1"})
		require.Equal(t, map[string]any{"args": []any{want, int64(1)}}, objects[0].Object["spec"])
	}
}

func TestImagesOpenFromArchivesAndLayouts(t *testing.T) {
	image, err := random.Image(64, 2)
	require.NoError(t, err)
	want, err := image.ConfigName()
	require.NoError(t, err)

	archive := filepath.Join(t.TempDir(), "olm.tar")
	require.NoError(t, tarball.WriteToFile(archive, name.MustParseReference("example.com/olm:v1"), image))
	directory, err := layout.Write(t.TempDir(), empty.Index)
	require.NoError(t, err)
	require.NoError(t, directory.AppendImage(image))

	for _, path := range []string{archive, string(directory)} {
		opened, err := openImage(path)
		require.NoError(t, err)
		got, err := opened.ConfigName()
		require.NoError(t, err)
		require.Equal(t, want, got)
	}

	require.NoError(t, directory.AppendImage(empty.Image))
	for path, want := range map[string]string{
		string(directory): "holds 2 single-platform images",
		t.TempDir():       "is not an OCI layout",
		"images_test.go":  "is not an uncompressed archive",
	} {
		_, err := openImage(path)
		require.ErrorContains(t, err, want)
	}
}
