package adoption

import (
	"testing"
	"time"

	operatorsv1 "github.com/operator-framework/api/pkg/operators/v1"
	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/olmconform/olmconform/reference/internal/kube"
	"github.com/olmconform/olmconform/reference/internal/kube/kubetest"
	"github.com/olmconform/olmconform/reference/internal/lists"
	"github.com/olmconform/olmconform/reference/internal/plansteps"
)

func TestDerive(t *testing.T) {
	takenOver := time.Now()
	before, after := takenOver.Add(-time.Hour), takenOver.Add(time.Hour)
	rights := func(namespace, name string) []client.Object {
		meta := metav1.ObjectMeta{Namespace: namespace, Name: name, Labels: map[string]string{plansteps.GeneratedLabel: "x"}}
		return kube.RoleWithBinding(meta, nil, kube.Account("home", "operator"))
	}
	plan := func(ended time.Time, annotations map[string]string) []*v1alpha1.InstallPlan {
		plan := kubetest.Parse[v1alpha1.InstallPlan](t, "spec: {approved: true, clusterServiceVersionNames: [v1]}")
		plan.Annotations = annotations
		plan.Status.SetCondition(v1alpha1.InstallPlanCondition{
			Type: v1alpha1.InstallPlanInstalled, LastTransitionTime: new(metav1.NewTime(ended)),
		})
		return []*v1alpha1.InstallPlan{plan}
	}
	for name, test := range map[string]struct {
		made    time.Time
		plans   []*v1alpha1.InstallPlan
		copied  bool
		trusted bool
	}{
		"it ran under the earlier OLM":         {before, nil, true, true},
		"the earlier OLM did not go by it":     {before, nil, false, false},
		"it came afterwards":                   {after, nil, true, false},
		"another OLM's plan made it":           {after, plan(after, nil), false, true},
		"that plan made an earlier namesake":   {after, plan(before, nil), false, false},
		"our own plan gave it nothing to hold": {after, plan(after, plansteps.Targets{}.Annotations()), false, false},
	} {
		t.Run(name, func(t *testing.T) {
			cluster := kubetest.Cluster().WithObjects(kubetest.Parse[corev1.Namespace](t, "metadata: {name: north}"))
			if test.copied {
				cluster.WithObjects(rights("north", "permission")...)
			}
			in := Install{
				CSV: kubetest.Parse[v1alpha1.ClusterServiceVersion](t,
					"{metadata: {namespace: home, name: v1}, spec: {customresourcedefinitions: {owned: [{name: lamps}]}}}"),
				Group:     kubetest.Parse[operatorsv1.OperatorGroup](t, "status: {namespaces: [north, gone]}"),
				Plans:     test.plans,
				TakenOver: takenOver,
			}
			in.CSV.CreationTimestamp.Time = test.made
			bystander := &rbacv1.ClusterRole{ObjectMeta: metav1.ObjectMeta{Name: "bystander"}}
			in.Labelled = append(append(rights("home", "permission"), rights("", "cluster")...), bystander)
			for _, forged := range rights("home", "forged") {
				forged.SetCreationTimestamp(metav1.NewTime(after.Add(time.Second)))
				in.Labelled = append(in.Labelled, forged)
			}

			result := in.Derive(t.Context(), cluster.Build())
			require.True(t, result.IsAdopted)
			require.Equal(t, !test.trusted, result.Unproven)
			revoked := lists.Map(result.Record.ClusterScoped, func(ref corev1.ObjectReference) string { return ref.Name })
			if test.trusted {
				require.Len(t, result.Record.Objects(), 5)
				require.Equal(t, []string{"lamps"}, result.Record.CRDs)
				return
			}
			require.Empty(t, result.Record.Objects(), "these would be restored, and copied to new targets")
			require.Empty(t, result.Record.CRDs)
			require.Equal(t, []string{"cluster", "cluster"}, revoked, "its binding and that one's role, and no more")
		})
	}
}

func TestACSVMadeByHandUnderThisControllerGetsNoRecord(t *testing.T) {
	in := Install{CSV: kubetest.Parse[v1alpha1.ClusterServiceVersion](t, "metadata: {namespace: home, name: v1, uid: a}")}
	binding := kube.Binding(metav1.ObjectMeta{Name: "applied"}, "role", kube.Account("home", "operator"))
	kube.AddProof(binding, in.CSV)
	in.Labelled = []client.Object{binding, &rbacv1.ClusterRole{}}
	require.False(t, in.Derive(t.Context(), kubetest.Cluster().Build()).IsAdopted)
}
