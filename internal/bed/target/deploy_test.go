package target_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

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
	const fromWindows = "\ufeff# A comment.\r\n---\r\napiVersion: v1\r\nkind: Namespace\r\nmetadata: {name: a}\r\n---\r\n"
	file := savedAs(t, "déjà vu.yml", fromWindows)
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
		"olm.yaml:3: an object needs apiVersion, kind": {Path: savedAs(t, "olm.yaml", "# One.\n# Two.\nkind: Namespace\n")},
		"olm.yaml:1: this is not a Kubernetes object":  {Path: savedAs(t, "olm.yaml", "- a list\n")},
		"exit status 4\nno such chart":                 {Command: []string{"/bin/sh", "-c", "echo no such chart >&2; exit 4"}},
	} {
		_, err := target.ReadObjects(t.Context(), []target.Manifests{source})
		require.ErrorContains(t, err, want)
	}
}
