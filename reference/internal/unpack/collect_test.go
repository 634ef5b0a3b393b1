package unpack

import (
	"fmt"
	"testing"
	"time"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/olmconform/olmconform/reference/internal/kube"
	"github.com/olmconform/olmconform/reference/internal/kube/kubetest"
	"github.com/olmconform/olmconform/reference/internal/lists"
)

func TestABundleStaysOnlyWhileItIsNeeded(t *testing.T) {
	catalog := kubetest.Parse[v1alpha1.CatalogSource](t, "metadata: {namespace: olm, name: main, uid: u}")
	req := Request{Catalog: catalog, Manifests: []string{`{"kind": "Service"}`}}
	plan := func(phase string) client.Object {
		return kubetest.Parse[v1alpha1.InstallPlan](t, fmt.Sprintf(`
metadata: {namespace: ns, name: plan}
status:
  phase: %s
  plan:
  - resolving: v1
    resource: {kind: ClusterServiceVersion, manifest: '{"namespace": "olm", "name": "%s", "catalogSourceName": "main"}'}`,
			phase, req.key().Name))
	}
	csv := kubetest.Parse[v1alpha1.ClusterServiceVersion](t, "metadata: {namespace: ns, name: v1}")
	for name, test := range map[string]struct {
		objects             []client.Object
		isWaiting, isRecent bool
		stays               bool
	}{
		"nothing needs it":           {},
		"another namespace waits":    {isWaiting: true, stays: true},
		"the process has just begun": {isRecent: true, stays: true},
		"a plan awaits approval":     {objects: []client.Object{plan("RequiresApproval")}, stays: true},
		"its CSV is installed":       {objects: []client.Object{plan("Complete"), csv}, stays: true},
		"its CSV has gone":           {objects: []client.Object{plan("Complete")}},
		"its plan failed":            {objects: []client.Object{plan("Failed")}},
	} {
		c := kubetest.Client(kubetest.Cluster().WithObjects(test.objects...).
			WithIndex(&v1alpha1.InstallPlan{}, bundlesIndex, func(plan client.Object) []string {
				return lists.Map(bundlesOf(plan.(*v1alpha1.InstallPlan)), client.ObjectKey.String)
			}).Build())
		u := &Unpacker{client: c, collector: newCollector(c)}
		if test.isRecent {
			u.collector.started = time.Now()
		}
		for _, namespace := range []string{"ns", "other"} {
			results, err := u.Unpack(t.Context(), namespace, map[string]Request{"v1": req})
			require.NoError(t, err)
			require.Len(t, results["v1"].ConfigMap.BinaryData, 1)
		}
		if u.Release("ns"); !test.isWaiting {
			u.Release("other")
			require.Empty(t, u.collector.wanted)
		}
		_, err := u.collector.reconcile(t.Context(), req.key())
		require.NoError(t, err)
		require.Equal(t, test.stays, kube.Cached[corev1.ConfigMap](t.Context(), c, "olm", req.key().Name) != nil, name)
	}
}
