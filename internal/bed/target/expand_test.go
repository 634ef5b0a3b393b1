package target

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

const expandable = `name: mine
host:
  processes:
    - name: controller
      command:
        - ./controller
        - --kubeconfig=${KUBECONFIG}
        - ${FLAGS}
        - $HOME $${KUBECONFIG}
      env: {LEVEL: "${FLAGS}"}
`

func TestExpandHostKeepsEachValueOneWord(t *testing.T) {
	t.Setenv("KUBECONFIG", "/the/user's/own")
	t.Setenv("FLAGS", "two words; ${KUBECONFIG}")
	path := writeTarget(t, expandable)
	program := filepath.Join(filepath.Dir(path), "controller")
	require.NoError(t, os.WriteFile(program, nil, 0o755))
	spec, err := Load(path)
	require.NoError(t, err)

	host, err := spec.ExpandHost(map[string]string{KubeconfigVariable: "/run's"})
	require.NoError(t, err)
	require.Equal(t, []string{program, "--kubeconfig=/run's", "two words; ${KUBECONFIG}", "$HOME ${KUBECONFIG}"}, host.Processes[0].Command)
	require.Equal(t, "two words; ${KUBECONFIG}", host.Processes[0].Env["LEVEL"])
	require.Equal(t, "${FLAGS}", spec.Host.Processes[0].Env["LEVEL"], "the spec itself must not change")
}

func TestExpandHostNamesWhatIsMissing(t *testing.T) {
	t.Setenv("FLAGS", "")
	spec, err := Load(writeTarget(t, expandable))
	require.NoError(t, err)
	_, err = spec.ExpandHost(map[string]string{KubeconfigVariable: ""})
	require.ErrorContains(t, err, "mine.yml:8: the environment variable FLAGS is not set")
	require.Regexp(t, `mine.yml:5: .*controller.*no such file`, err.Error())
}
