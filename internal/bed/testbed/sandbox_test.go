package testbed

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/olmconform/olmconform/internal/bed/cluster"
	"github.com/olmconform/olmconform/internal/bed/target"
)

func TestMistakesAreFoundBeforeTheSandboxStarts(t *testing.T) {
	t.Setenv("OLMCONFORM", "false") // Starting anything would fail, and not as an InputError.
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "broken.yaml"), []byte("\n\nkind: Namespace\n"), 0o644))
	const process = "  processes: [{name: a, command: [sh]}]\n"
	for content, want := range map[string]string{
		"": "target.yaml:1: the sandbox runs no containers",
		"host:\n  processes: [{name: a, command: [./absent]}]\n":             "target.yaml:3: ",
		"host:\n  processes: [{name: a, command: ['${SET_NOWHERE}/olm']}]\n": "target.yaml:3: the environment variable SET_NOWHERE",
		"host:\n  manifests: [{path: absent.yaml}]\n" + process:              "target.yaml:3: ",
		"host:\n  manifests: [{path: broken.yaml}]\n" + process:              "broken.yaml:3: ",
	} {
		path := filepath.Join(dir, "target.yaml")
		require.NoError(t, os.WriteFile(path, []byte("name: mine\n"+content), 0o644))
		spec, err := target.Load(path)
		require.NoError(t, err)
		_, err = Start(t.Context(), Options{Target: spec})
		require.ErrorContains(t, err, want)
		_, isInput := errors.AsType[cluster.InputError](err)
		require.True(t, isInput, err)
	}
}
