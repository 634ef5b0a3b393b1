package kindtest

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/olmconform/olmconform/internal/bed/testbed"
)

func TestUpgradeOutlivesLeaderOnSandbox(t *testing.T) {
	if os.Getenv("OLMCONFORM") == "" {
		t.Skip("needs $OLMCONFORM, the built olmconform program")
	}
	logs := t.TempDir()
	c := start(t, twoReplicas, testbed.Options{LogDir: logs})
	c.upgradeOutlivesLeader(t, func(t *testing.T) {
		// The lease names a host, which both processes share, so only the logs tell them apart.
		var leaders []int
		for i, pid := range c.bed.Host.PIDs() {
			log, err := os.ReadFile(filepath.Join(logs, "target-"+c.bed.Target.Host.Processes[i].Name+".log"))
			require.NoError(t, err)
			if strings.Contains(string(log), "acquired lease") {
				leaders = append(leaders, pid)
			}
		}
		require.Len(t, leaders, 1)
		leader, err := os.FindProcess(leaders[0])
		require.NoError(t, err)
		require.NoError(t, leader.Kill())
	})
}
