package testbed

import (
	"errors"
	"net"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/olmconform/olmconform/internal/bed/target"
)

func TestEnvironmentLeadsOnlyToTheSandbox(t *testing.T) {
	inherited := []string{"PATH=/bin", "https_proxy=office", "NO_PROXY=.svc", "KUBERNETES_SERVICE_HOST=10.0.0.1", "CI=true"}
	program := target.Process{Env: map[string]string{"LEVEL": "debug"}, UnsetEnv: []string{"CI"}}
	require.Equal(t, []string{"PATH=/bin", "HTTPS_PROXY=ours", "LEVEL=debug"},
		environment(inherited, map[string]string{"HTTPS_PROXY": "ours"}, program))
}

func TestMistakesAreFoundBeforeTheSandboxStarts(t *testing.T) {
	t.Setenv("OLMCONFORM", "false") // Starting anything would fail, and not as an InputError.
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "broken.yaml"), []byte("\n\nkind: Namespace\n"), 0o644))
	const process = "  processes: [{name: a, command: [sh]}]\n"
	for content, want := range map[string]string{
		"": "target.yaml:1: the sandbox runs no containers",
		"host:\n  processes: [{name: a, command: [./absent]}]\n":                  "target.yaml:3: ",
		"host:\n  processes: [{name: a, command: ['${NOT_SET_ANYWHERE}/olm']}]\n": "target.yaml:3: the environment variable NOT_SET_ANYWHERE is not set",
		"host:\n  manifests: [{path: absent.yaml}]\n" + process:                   "target.yaml:3: ",
		"host:\n  manifests: [{path: broken.yaml}]\n" + process:                   "broken.yaml:3: ",
	} {
		path := filepath.Join(dir, "target.yaml")
		require.NoError(t, os.WriteFile(path, []byte("name: mine\n"+content), 0o644))
		spec, err := target.Load(path)
		require.NoError(t, err)
		_, err = Start(t.Context(), Options{Target: spec})
		require.ErrorContains(t, err, want)
		_, isInput := errors.AsType[InputError](err)
		require.True(t, isInput, err)
	}
}

func TestLoopbackOnlyRefusesAnyOtherInterfaceThatIsUp(t *testing.T) {
	spec, err := target.Load("../../../fixtures/targets/upstream.yaml")
	require.NoError(t, err)
	require.True(t, spec.Host.LoopbackOnly)
	interfaces := []net.Interface{{Name: "lo", Flags: net.FlagUp | net.FlagLoopback}, {Name: "sit0"}}
	require.NoError(t, requireLoopbackOnly(spec, interfaces))
	require.ErrorContains(t, requireLoopbackOnly(spec, append(interfaces, net.Interface{Name: "eth0", Flags: net.FlagUp})), "eth0 is up")
}
