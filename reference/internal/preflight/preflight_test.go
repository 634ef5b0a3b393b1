package preflight

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	"github.com/olmconform/olmconform/reference/internal/deployment"
	"github.com/olmconform/olmconform/reference/internal/kube"
	"github.com/olmconform/olmconform/reference/internal/kube/kubetest"
)

func TestSurvey(t *testing.T) {
	type csv = v1alpha1.ClusterServiceVersion
	operator := func(name, runs string) []client.Object {
		owner := kubetest.Parse[csv](t, `{metadata: {namespace: a, name: `+name+`}, spec: {install: {spec: {deployments: [
			{name: `+name+`, spec: {template: {spec: {containers: [{name: c, image: wanted}]}}}}]}}}}`)
		live, err := deployment.Render(owner, owner.Spec.InstallStrategy.StrategySpec.DeploymentSpecs[0], nil, nil)
		require.NoError(t, err)
		live.Labels, live.Spec.Template.Spec.Containers[0].Image = kube.OwnerLabels(owner), runs
		return []client.Object{owner, live}
	}
	cluster := kubetest.Cluster().WithObjects(operator("calm", "wanted")...).WithObjects(operator("edited", "other")...).WithObjects(
		kubetest.Parse[csv](t, `{metadata: {namespace: olm, name: packageserver},
			spec: {apiservicedefinitions: {owned: [{group: packages.operators.coreos.com, version: v1}]}}}`),
		kubetest.Parse[v1alpha1.InstallPlan](t, "{metadata: {namespace: a, name: waiting}, status: {phase: RequiresApproval, plan: [{}]}}"),
		kubetest.Parse[v1alpha1.InstallPlan](t, "{metadata: {namespace: a, name: old}, status: {phase: Complete}}"),
	).Build()

	report, err := Survey(t.Context(), cluster, "olm")
	require.NoError(t, err)
	var out strings.Builder
	report.Print(&out)
	require.Equal(t, `It would adopt:
  ClusterServiceVersion a/calm
  ClusterServiceVersion a/edited
  InstallPlan a/waiting, in phase RequiresApproval
It would change:
  Deployment a/edited gets new pods: it is not as its CSV, its Subscription's config and its certificate say
In the way:
  ClusterServiceVersion olm/packageserver is upstream's package server: delete it, since the controller serves that API
`, out.String())
}

func TestWhatCannotBeReadIsAnErrorAndNoFinding(t *testing.T) {
	denied := errors.New("denied")
	deny := func(context.Context, client.WithWatch, client.ObjectList, ...client.ListOption) error { return denied }
	_, err := Survey(t.Context(), interceptor.NewClient(kubetest.Cluster().Build(), interceptor.Funcs{List: deny}), "olm")
	require.ErrorIs(t, err, denied)
}
