package target_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/random"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/olmconform/olmconform/internal/bed/target"
)

func savedAs(t *testing.T, name, content string) string {
	t.Helper()
	file := filepath.Join(t.TempDir(), name)
	require.NoError(t, os.WriteFile(file, []byte(content), 0o600))
	return file
}

func TestMistakesInADeploySectionNameTheirLine(t *testing.T) {
	const start = "name: mine\ndeploy:\n  manifests: [{path: olm.yaml}]\n"
	for content, want := range map[string]string{
		"name: mine\ndeploy:\n  images: []\n":                                         ":2: deploy needs manifests",
		"name: mine\ndeploy:\n  manifests:\n    - {}\n":                               ":4: give either path or command",
		start + "  images:\n    - {name: olm, path: a}\n":                             `:5: "olm" is not an image name`,
		start + "  images:\n    - {name: a/b}\n":                                      ":5: an image needs name and path",
		start + "  images:\n    - {name: a/b, path: a}\n    - {name: a/b, path: b}\n": `:6: the image "a/b" is listed twice`,
	} {
		_, err := target.Load(savedAs(t, "mine.yaml", content))
		require.ErrorContains(t, err, "mine.yaml"+want)
	}
}

func TestReadObjectsKeepsOrderAcrossFilesListsAndCommands(t *testing.T) {
	file := savedAs(t, "déjà vu.yml", "\ufeff# Saved on Windows.\r\n---\r\napiVersion: v1\r\nkind: Namespace\r\nmetadata: {name: a}\r\n---\r\n")
	list := savedAs(t, "$HOME 'list'.json", `{"apiVersion": "v1", "kind": "List", "items": [
		{"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "b"}},
		{"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "c"}}]}`)

	objects, err := target.ReadObjects(t.Context(), []target.Manifests{{Path: file}, {Command: []string{"/bin/cat", list}}})
	require.NoError(t, err)
	var names []string
	for _, object := range objects {
		names = append(names, object.GetName())
	}
	require.Equal(t, []string{"a", "b", "c"}, names)
}

func TestReadObjectsSaysWhatIsWrongWhere(t *testing.T) {
	for want, source := range map[string]target.Manifests{
		"olm.yaml:3: an object needs apiVersion, kind and metadata.name": {Path: savedAs(t, "olm.yaml", "# One.\n# Two.\nkind: Namespace\n")},
		"olm.yaml:1: this is not a Kubernetes object":                    {Path: savedAs(t, "olm.yaml", "- a list\n")},
		"exit status 4\nno such chart":                                   {Command: []string{"/bin/sh", "-c", "echo no such chart >&2; exit 4"}},
	} {
		_, err := target.ReadObjects(t.Context(), []target.Manifests{source})
		require.ErrorContains(t, err, want)
	}
}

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
		require.Equal(t, text != want, target.MentionsImage(objects, "example.com/olm:v1"), text)
		target.RenameImages(objects, map[string]string{"example.com/olm:v1": "local/target:1"})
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
		opened, err := target.Image{Path: path}.Open()
		require.NoError(t, err)
		got, err := opened.ConfigName()
		require.NoError(t, err)
		require.Equal(t, want, got)
	}

	require.NoError(t, directory.AppendImage(empty.Image))
	for path, want := range map[string]string{
		string(directory):             "holds 2 single-platform images",
		t.TempDir():                   "is not an OCI layout",
		savedAs(t, "olm.tar", "text"): "is not an uncompressed archive",
	} {
		_, err := target.Image{Path: path}.Open()
		require.ErrorContains(t, err, want)
	}
}
