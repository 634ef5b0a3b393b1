package world

import (
	"context"
	"fmt"
	"testing"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/olmconform/olmconform/internal/bed/sandbox/sandboxtest"
	"github.com/olmconform/olmconform/internal/bed/target"
	"github.com/olmconform/olmconform/internal/bed/testbed"
	"github.com/olmconform/olmconform/internal/world/observe"
)

// bareCluster is a sandbox with OLM's CRDs and no controller.
func bareCluster(t *testing.T) (*testbed.Bed, client.Client) {
	sandboxtest.Binary(t)
	none, err := target.Load(target.None)
	require.NoError(t, err)
	bed, err := testbed.Start(t.Context(), testbed.Options{Target: none})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, bed.Stop(context.Background(), false)) })
	c, err := client.New(bed.Cluster.RESTConfig(), client.Options{Scheme: observe.Scheme})
	require.NoError(t, err)
	return bed, c
}

func olmObject(t *testing.T, kind, namespace, spec string) *unstructured.Unstructured {
	object := &unstructured.Unstructured{}
	const manifest = "{apiVersion: operators.coreos.com/v1alpha1, kind: %s, metadata: {name: odd, namespace: %s}, spec: %s}"
	require.NoError(t, yaml.Unmarshal(fmt.Appendf(nil, manifest, kind, namespace, spec), object))
	return object
}

// undecodable has specs that the CRDs admit and the Go types refuse.
var undecodable = map[string]string{
	"Subscription":          `{name: a, source: b, sourceNamespace: c, config: {resources: {limits: {cpu: "1e1.5"}}}}`,
	"CatalogSource":         `{sourceType: grpc, updateStrategy: {}}`,
	"ClusterServiceVersion": `{displayName: a, install: {strategy: deployment}, version: newest}`,
}

func TestUndecodableObjectsStopNeitherWatchesNorCleanUp(t *testing.T) {
	ctx := t.Context()
	bed, c := bareCluster(t)
	for kind, spec := range undecodable {
		require.NoError(t, c.Create(ctx, olmObject(t, kind, "default", spec)))
	}
	run, err := Connect(ctx, bed, NewRunID(), 1)
	require.NoError(t, err)
	w := run.NewWorld()
	home, err := w.Namespace(ctx, Home)
	require.NoError(t, err)
	for kind, spec := range undecodable {
		require.NoError(t, w.Create(ctx, olmObject(t, kind, home, spec)))
	}
	require.Len(t, observe.All[*v1alpha1.Subscription](w.View()), 1)

	require.NoError(t, w.ReleaseFully(ctx))
	for kind, spec := range undecodable {
		ours, theirs := olmObject(t, kind, home, spec), olmObject(t, kind, "default", spec)
		assert.True(t, apierrors.IsNotFound(c.Get(ctx, client.ObjectKeyFromObject(ours), ours)), kind)
		assert.NoError(t, c.Get(ctx, client.ObjectKeyFromObject(theirs), theirs))
	}
}
