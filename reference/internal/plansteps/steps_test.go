package plansteps

import (
	"strings"
	"testing"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	registryapi "github.com/operator-framework/operator-registry/pkg/api"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"
	"pgregory.net/rapid"

	"github.com/olmconform/olmconform/reference/internal/kube/kubetest"
	"github.com/olmconform/olmconform/reference/internal/resolver"
)

const (
	csv = `{"apiVersion":"operators.coreos.com/v1alpha1","kind":"ClusterServiceVersion",
		"metadata":{"name":"a.v2","namespace":"placeholder"},
		"spec":{"replaces":"a.v0","install":{"strategy":"deployment","spec":{
			"permissions":[{"serviceAccountName":"op","rules":[]},{"serviceAccountName":"default","rules":[]}],
			"clusterPermissions":[{"serviceAccountName":"op","rules":[]}]}}}}`
	crd = `{"apiVersion":"apiextensions.k8s.io/v1","kind":"CustomResourceDefinition",
		"metadata":{"name":"xs.example.com","resourceVersion":"7"},"status":{}}`
	account = `{"apiVersion":"v1","kind":"ServiceAccount","metadata":{"name":"op"},"imagePullSecrets":[{"name":"pull"}]}`
	secret  = `{"kind":"Secret","metadata":{"name":"key"}}`
	oldRole = `{"apiVersion":"rbac.authorization.k8s.io/v1beta1","kind":"ClusterRole","metadata":{"name":"reader"}}`
)

func install(manifests ...string) resolver.Install {
	return resolver.Install{
		Operator: &resolver.Operator{Name: "a.v2", Package: "a", Bundle: &registryapi.Bundle{ChannelName: "Fast_Lane", Object: manifests}},
		Source:   types.NamespacedName{Namespace: "olm", Name: "main"}, Replaces: "a.v1", Subscribed: true,
	}
}

func planOf(t *testing.T, namespace string, i resolver.Install, unpacked *corev1.ConfigMap) *v1alpha1.InstallPlan {
	t.Helper()
	steps, err := For(i, namespace, unpacked)
	require.NoError(t, err)
	Order(steps)
	plan := &v1alpha1.InstallPlan{Status: v1alpha1.InstallPlanStatus{Plan: steps}}
	plan.Namespace = namespace
	return plan
}

func load(plan *v1alpha1.InstallPlan, unpacked *corev1.ConfigMap) ([]*unstructured.Unstructured, error) {
	return Load(plan, func(types.NamespacedName) (*corev1.ConfigMap, error) { return unpacked, nil })
}

func TestSteps(t *testing.T) {
	plan := planOf(t, "ns", install(secret, csv, account, crd, oldRole), nil)
	var kinds []string
	for _, step := range plan.Status.Plan {
		kinds = append(kinds, step.Resource.Kind)
	}
	require.Equal(t, []string{
		"CustomResourceDefinition", "ClusterServiceVersion", "ServiceAccount", "BundleSecret", "ClusterRole",
		"Role", "RoleBinding", "Role", "RoleBinding", "ClusterRole", "ClusterRoleBinding",
	}, kinds)

	objects, err := load(plan, nil)
	require.NoError(t, err)
	require.Empty(t, objects[0].GetResourceVersion())
	require.Equal(t, "a.v1", objects[1].Object["spec"].(map[string]any)["replaces"])
	require.Contains(t, objects[2].Object, "imagePullSecrets", "the account that the bundle ships wins")
	require.Equal(t, "v1", objects[3].GetAPIVersion())
	require.Equal(t, "rbac.authorization.k8s.io/v1", objects[4].GetAPIVersion())
}

func TestClusterRolesOfTwoNamespacesDiffer(t *testing.T) {
	one, two := planOf(t, "one", install(csv), nil).Status.Plan, planOf(t, "two", install(csv), nil).Status.Plan
	require.NotEqual(t, one[len(one)-1].Resource.Name, two[len(two)-1].Resource.Name)
}

func TestARoleAndAClusterRoleWithTheSameRulesDiffer(t *testing.T) {
	long := install(strings.Replace(csv, "a.v2", strings.Repeat("a", 50), 1))
	long.Name = strings.Repeat("a", 50)
	roles := sets.New[string]()
	for _, step := range planOf(t, "ns", long, nil).Status.Plan {
		if strings.HasSuffix(step.Resource.Kind, "Role") {
			roles.Insert(step.Resource.Name)
		}
	}
	require.Len(t, roles, 3, "a Role is copied to a ClusterRole of its own name")
}

func TestDependencyGetsAValidSubscription(t *testing.T) {
	dependency := install(csv)
	dependency.Subscribed = false
	steps := planOf(t, "ns", dependency, nil).Status.Plan
	last := steps[len(steps)-1].Resource
	require.Equal(t, "a-fast-lane-main-olm", last.Name)
	require.Contains(t, last.Manifest, `"startingCSV":"a.v2"`)
}

func TestAnyDependencyGetsAValidSubscription(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		anything, dependency := rapid.OneOf(rapid.String(), kubetest.Name(), rapid.StringMatching(`[-._*A1]{1,4}`)), install()
		dependency.Package, dependency.Bundle.ChannelName = anything.Draw(t, "package"), anything.Draw(t, "channel")
		dependency.Source.Name = kubetest.Name().Draw(t, "catalog")
		require.Empty(t, validation.IsDNS1123Subdomain(subscriptionFor(dependency).Name))
	})
}

func TestUnpackedBundles(t *testing.T) {
	unpacked := &corev1.ConfigMap{Data: map[string]string{"1.yaml": csv, "2.yaml": crd, "3.yaml": secret}}
	plan := planOf(t, "ns", install(), unpacked)
	require.NotContains(t, plan.Status.Plan[0].Resource.Manifest, "xs.example.com", "large manifests stay out of the plan")
	require.NotContains(t, plan.Status.Plan[0].Resource.Manifest, "properties", "only the CSV's step needs them")
	require.Equal(t, map[string]types.NamespacedName{"a.v2": {}}, ConfigMapsOf(plan))

	inline, err := load(planOf(t, "ns", install(csv, crd, secret), nil), nil)
	require.NoError(t, err)
	referred, err := load(plan, unpacked)
	require.NoError(t, err)
	require.Equal(t, inline, referred)

	unpacked.Data["4.yaml"] = oldRole
	_, err = load(plan, unpacked)
	require.ErrorContains(t, err, "has changed since the plan was made")
}

func TestBrokenBundles(t *testing.T) {
	for want, manifest := range map[string]string{
		"holds no ClusterServiceVersion": crd,
		"missing APIVersion":             `{"kind":"ClusterServiceVersion","metadata":{"name":"a.v2"}}`,
		`named "other"`:                  `{"apiVersion":"v1alpha1","kind":"ClusterServiceVersion","metadata":{"name":"other"}}`,
		"cannot be read": `{"apiVersion":"v1alpha1","kind":"ClusterServiceVersion","metadata":{"name":"a.v2"},
			"spec":{"version":"two"}}`,
	} {
		_, err := For(install(manifest), "ns", nil)
		require.ErrorContains(t, err, want)
	}
}
