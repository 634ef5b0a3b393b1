// Package kindtest checks what only a real cluster can show. "make test-kind" runs it.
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

	"github.com/olmconform/olmconform/internal/cluster"
	"github.com/olmconform/olmconform/internal/observe"
	"github.com/olmconform/olmconform/internal/target"
	"github.com/olmconform/olmconform/internal/testbed"
	"github.com/olmconform/olmconform/internal/world"
)

var (
	enabled   = flag.Bool("kind", false, "create a kind cluster and run these tests")
	nodeImage = flag.String("node-image", "", "kind's node image")
)

// kindCluster runs the reference with two replicas.
type kindCluster struct {
	client.Client
	bed        *testbed.Bed
	olmconform string
}

func TestReferenceOnKind(t *testing.T) {
	if !*enabled {
		t.Skip(`needs a container engine; use "make test-kind"`)
	}
	c := start(t)
	// The operator that the first test leaves is "someone's" to the others.
	if !t.Run("an upgrade outlives the leader", c.upgradeOutlivesLeader) {
		return
	}
	t.Run("a killed run and cleanup leave no trace", c.killedRunLeavesNoTrace)
	t.Run("a whole run leaves no trace", c.wholeRunLeavesNoTrace)
}

func start(t *testing.T) kindCluster {
	spec, err := target.Load("two-replicas.yaml")
	require.NoError(t, err)
	c := kindCluster{olmconform: os.Getenv("OLMCONFORM")}
	binaries := filepath.Dir(c.olmconform)
	if runtime.GOOS != "linux" {
		binaries = filepath.Join(binaries, "linux")
	}
	c.bed, err = testbed.Start(t.Context(), testbed.Options{
		Cluster: cluster.KinD, Target: spec, RunID: world.NewRunID(), NodeImage: *nodeImage, ImageBinaries: binaries, Progress: t.Output(),
	})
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
