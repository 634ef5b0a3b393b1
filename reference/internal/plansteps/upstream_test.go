package plansteps

import (
	"testing"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/olmconform/olmconform/reference/internal/kube/kubetest"
)

func upstreamPlan(t *testing.T, steps ...v1alpha1.StepResource) *v1alpha1.InstallPlan {
	plan := kubetest.Parse[v1alpha1.InstallPlan](t, "metadata: {namespace: ns, ownerReferences: [{kind: Subscription}]}")
	for _, resource := range steps {
		resource.CatalogSourceNamespace, resource.CatalogSource = "olm", "main"
		plan.Status.Plan = append(plan.Status.Plan, &v1alpha1.Step{Resolving: "a.v2", Resource: resource})
	}
	return plan
}

func TestUpstreamsPlanForABundleImage(t *testing.T) {
	const ref = `{"kind":"ConfigMap","catalogSourceName":"main",
		"properties":"{\"properties\":[{\"type\":\"olm.package\",\"value\":{\"packageName\":\"a\"}}]}"}`
	plan := upstreamPlan(t,
		v1alpha1.StepResource{Kind: "ClusterServiceVersion", Name: "a.v2", Manifest: ref},
		v1alpha1.StepResource{Kind: "Role", Name: "a.v2-op-5j2ODNORjLBac5N1SjdRdObMOcC7OkjXQaJaWJ", Manifest: ref},
		v1alpha1.StepResource{Kind: "ClusterRoleBinding", Name: "a.v2-5sbtDKr0EKHEVLxokuSGALdtabNybH1ePXexZx", Manifest: ref},
	)
	require.Equal(t, Targets{"a": {CSV: "a.v2", Catalog: "olm/main"}}, TargetsOf(plan))
	objects, err := load(plan, &corev1.ConfigMap{Data: map[string]string{"csv.json": csv}})
	require.NoError(t, err)
	require.Len(t, objects, 3)

	plan.OwnerReferences = nil
	require.Nil(t, TargetsOf(plan), "a plan that was made by hand is no Subscription's")
}

func TestUpstreamsInlineSteps(t *testing.T) {
	const bare = `{"metadata":{"name":"op","ownerReferences":[{"kind":"ClusterServiceVersion","name":"a.v2","uid":""}]}}`
	objects, err := load(upstreamPlan(t,
		v1alpha1.StepResource{Version: "v1", Kind: "ServiceAccount", Manifest: account},
		v1alpha1.StepResource{Version: "v1", Kind: "ServiceAccount", Manifest: bare},
		v1alpha1.StepResource{Version: "v1", Kind: "BundleSecret", Manifest: bare},
	), nil)
	require.NoError(t, err)
	require.Contains(t, objects[1].Object, "imagePullSecrets", "the bare account took the shipped one's place")
	require.Equal(t, "Secret", objects[2].GetKind())
	require.Empty(t, objects[2].GetOwnerReferences())
}
