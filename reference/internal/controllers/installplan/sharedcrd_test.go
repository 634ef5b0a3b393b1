package installplan

import (
	"context"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	"github.com/olmconform/olmconform/reference/internal/crdupgrade"
	"github.com/olmconform/olmconform/reference/internal/kube"
)

func lampCRD(fields string) string {
	return `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: lamps.example.test},
  spec: {group: example.test, names: {kind: Lamp, listKind: LampList, singular: lamp, plural: lamps}, conversion: {strategy: None},
    versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, properties: {` + fields + `}}}}]},
  status: {storedVersions: [v1]}}`
}

func TestAPlanThatComesWhileAnotherChangesItsCRDGetsItsFields(t *testing.T) {
	wide, narrow := lampCRD("colour: {type: string}"), lampCRD("")
	var c cluster
	var armed atomic.Bool
	ended := make(chan struct{})
	c = newInterceptedCluster(t, interceptor.Funcs{
		Update: func(ctx context.Context, server client.WithWatch, obj client.Object, opts ...client.UpdateOption) error {
			if _, isCRD := obj.(*crdupgrade.CRD); isCRD && armed.CompareAndSwap(true, false) {
				go func() {
					defer close(ended)
					assert.NoError(t, c.install(release{"late", "lamp", "1.0.0", ""}, wide))
				}()
				select {
				case <-ended:
				case <-time.After(300 * time.Millisecond): // It is waiting for this write, as it should.
				}
			}
			return server.Update(ctx, obj, opts...)
		},
	})
	for range 2 { // The second pass gives the CRD the form that a plan leaves alone.
		require.NoError(t, c.install(v1, wide))
	}
	armed.Store(true)
	require.NoError(t, c.install(release{"early", "lamp", "2.0.0", ""}, narrow))
	require.False(t, armed.Load(), "the CRD was never narrowed")
	<-ended

	crd := kube.Cached[crdupgrade.CRD](t.Context(), c.client, "", "lamps.example.test")
	assert.Contains(t, crd.Spec.Versions[0].Schema.OpenAPIV3Schema.Properties, "colour")
}
