package host

import (
	"net"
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

func TestLoopbackOnlyRefusesAnyOtherInterfaceThatIsUp(t *testing.T) {
	spec, err := target.Load("../../../fixtures/targets/upstream.yaml")
	require.NoError(t, err)
	require.True(t, spec.Host.LoopbackOnly)
	interfaces := []net.Interface{{Name: "lo", Flags: net.FlagUp | net.FlagLoopback}, {Name: "sit0"}}
	require.NoError(t, requireLoopbackOnly(spec, interfaces))
	require.ErrorContains(t, requireLoopbackOnly(spec, append(interfaces, net.Interface{Name: "eth0", Flags: net.FlagUp})), "eth0 is up")
}
