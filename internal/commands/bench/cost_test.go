package bench

import (
	"io"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/olmconform/olmconform/internal/bed/sandbox/sandboxtest"
	"github.com/olmconform/olmconform/internal/bed/target"
)

func TestCostCountsTheTargetsRequestsAndNobodyElses(t *testing.T) {
	sandboxtest.Binary(t)
	reference, err := target.Load(target.Reference)
	require.NoError(t, err)
	// As an administrator, the target differs least from the bench and the control plane.
	reference.Host.ServiceAccount = ""
	results, err := Run(t.Context(), Options{
		Targets: []*target.Spec{reference}, Sizes: map[string][]int{"cost": {2}},
		Patience: time.Minute, Idle: time.Second, Repeat: 1, Progress: io.Discard,
	})
	require.NoError(t, err)
	require.Empty(t, results.Cases[0].Error)

	sent := results.Cases[0].Requests["requests per install"]
	require.Equal(t, costInstalls, sent["create installplans"])
	require.Contains(t, sent, "update clusterserviceversions/status")
	for kind, sender := range map[string]string{
		"create subscriptions": "the bench", "create replicasets": "the controller manager", "update pods/status": "the node",
	} {
		require.NotContains(t, sent, kind, "%s sends that", sender)
	}
}
