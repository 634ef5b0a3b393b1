package kind

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"sigs.k8s.io/e2e-framework/pkg/envconf"
	"sigs.k8s.io/e2e-framework/pkg/envfuncs"
)

// fakeDocker makes a script the only engine on the PATH, and returns a function that reads its calls.
func fakeDocker(t *testing.T, script string) (calls func() string) {
	t.Helper()
	dir := t.TempDir()
	log := filepath.Join(dir, "calls")
	require.NoError(t, os.WriteFile(filepath.Join(dir, "docker"), []byte("#!/bin/sh\necho \"$*\" >>'"+log+"'\n"+script), 0o755))
	t.Setenv("PATH", dir)
	t.Setenv("TMPDIR", dir)
	t.Setenv(engineVariable, "")
	return func() string {
		content, err := os.ReadFile(log)
		require.NoError(t, err)
		return string(content)
	}
}

func TestClientWithoutDaemonIsNoEngine(t *testing.T) {
	fakeDocker(t, "echo Cannot connect to the Docker daemon >&2; exit 1")
	_, err := New(t.Context(), "ocaaaaaa", "")
	require.ErrorIs(t, err, ErrNoEngine)
	require.ErrorContains(t, err, "docker: Cannot connect to the Docker daemon")
	require.ErrorContains(t, err, "--cluster sandbox")
}

func TestClusterOfTheSameNameIsNeitherAdoptedNorDeleted(t *testing.T) {
	calls := fakeDocker(t, "echo olmconform-run-ocaaaaaa")
	c, err := New(t.Context(), "ocaaaaaa", "")
	require.NoError(t, err)
	_, err = envfuncs.CreateCluster(c.provider, c.Name())(t.Context(), envconf.New())
	require.ErrorContains(t, err, "already exists")
	require.NoError(t, c.Stop(t.Context()))
	require.NotContains(t, calls(), "rm ")
	require.NoDirExists(t, filepath.Dir(c.Kubeconfig()))
}

func TestRemoveDeletesOnlyClustersOfRuns(t *testing.T) {
	const engine = `case "$*" in
*cluster=*) name="$*"; name=${name##*cluster=}; echo "${name%% *}-node" ;;
ps*) printf '%s\n' kind olmconform olmconform-run-ocaaaaaa olmconform-run-ocbbbbbb ;;
esac`
	for runID, want := range map[string][]string{
		"":         {"olmconform-run-ocaaaaaa-node", "olmconform-run-ocbbbbbb-node"},
		"ocbbbbbb": {"olmconform-run-ocbbbbbb-node"},
	} {
		calls := fakeDocker(t, engine)
		require.NoError(t, Remove(t.Context(), runID, t.Output()))
		var removed []string
		for call := range strings.Lines(calls()) {
			if words := strings.Fields(call); words[0] == "rm" {
				removed = append(removed, words[len(words)-1])
			}
		}
		require.Equal(t, want, removed)
	}
}
