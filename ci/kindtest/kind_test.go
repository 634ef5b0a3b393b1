// Package kindtest checks the reference as people deploy it. "make test-kind" runs it on kind, and
// "make test" the part that the sandbox can show.
package kindtest

import (
	"context"
	"flag"
	"os"
	"path/filepath"
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/olmconform/olmconform/internal/bed/cluster"
	"github.com/olmconform/olmconform/internal/bed/target"
	"github.com/olmconform/olmconform/internal/bed/testbed"
	"github.com/olmconform/olmconform/internal/world"
	"github.com/olmconform/olmconform/internal/world/observe"
)

var (
	enabled   = flag.Bool("kind", false, "create a kind cluster and run these tests")
	nodeImage = flag.String("node-image", "", "kind's node image")
)

const twoReplicas = "two-replicas.yaml"

type testCluster struct {
	client.Client
	bed        *testbed.Bed
	olmconform string
}

func onKind(t *testing.T) testbed.Options {
	if !*enabled {
		t.Skip(`needs a container engine; use "make test-kind"`)
	}
	binaries := filepath.Dir(os.Getenv("OLMCONFORM"))
	if runtime.GOOS != "linux" {
		binaries = filepath.Join(binaries, "linux")
	}
	return testbed.Options{Cluster: cluster.KinD, NodeImage: *nodeImage, ImageBinaries: binaries}
}

func TestReferenceOnKind(t *testing.T) {
	c := start(t, twoReplicas, onKind(t))
	// The operator that the first test leaves is "someone's" to the others.
	if !t.Run("an upgrade outlives the leader", func(t *testing.T) { c.upgradeOutlivesLeader(t, c.deleteLeadingPod) }) {
		return
	}
	t.Run("a killed run and cleanup leave no trace", c.killedRunLeavesNoTrace)
	t.Run("a whole run leaves no trace", c.wholeRunLeavesNoTrace)
}

func start(t *testing.T, targetName string, options testbed.Options) testCluster {
	spec, err := target.Load(targetName)
	require.NoError(t, err)
	options.Target, options.RunID, options.Progress = spec, world.NewRunID(), t.Output()
	c := testCluster{olmconform: os.Getenv("OLMCONFORM")}
	c.bed, err = testbed.Start(t.Context(), options)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, c.bed.Stop(context.Background(), t.Failed())) })
	c.Client, err = client.New(c.bed.Cluster.RESTConfig(), client.Options{Scheme: observe.Scheme})
	require.NoError(t, err)
	return c
}

func eventually(t *testing.T, holds func(*assert.CollectT)) {
	t.Helper()
	require.EventuallyWithT(t, holds, 3*time.Minute, 200*time.Millisecond)
}
