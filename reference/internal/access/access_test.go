package access

import (
	"slices"
	"strings"
	"testing"

	operatorsv1 "github.com/operator-framework/api/pkg/operators/v1"
	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/olmconform/olmconform/reference/internal/grant"
	"github.com/olmconform/olmconform/reference/internal/kube"
)

func parse[T any](t *testing.T, text string) T {
	t.Helper()
	var value T
	if err := yaml.UnmarshalStrict([]byte(text), &value); err != nil {
		t.Fatal(err)
	}
	return value
}

const approved = `
csv: {Namespace: home, Name: op.v1}
uid: "1"
crds: [lamps.example.com]
apiServices: [{name: probes, group: example.com, version: v1, kind: Probe, deploymentName: server}]
serviceAccounts: [{metadata: {name: op}}]
roles: [{metadata: {name: generated}}, {metadata: {name: shipped}}]
roleBindings:
- {metadata: {name: generated, labels: {olm.permissions.hash: x}}, roleRef: {kind: Role, name: generated}}
- {metadata: {name: shipped}, roleRef: {kind: Role, name: shipped}}`

func places(objects []client.Object) []string {
	var places []string
	for _, obj := range objects {
		places = append(places, kube.GVK(obj).Kind+"@"+obj.GetNamespace())
	}
	return places
}

func TestInTargets(t *testing.T) {
	for _, c := range []struct {
		record        string
		targets, want []string
	}{
		{approved, []string{"home"}, nil},
		{approved, []string{"away", "home"}, []string{"Role@away", "RoleBinding@away"}},
		{approved, []string{""}, []string{"ClusterRole@", "ClusterRoleBinding@"}},
		{`{}`, []string{""}, nil},
	} {
		if got := places(InTargets(parse[grant.Record](t, c.record), c.targets)); !slices.Equal(got, c.want) {
			t.Errorf("targets %q: got %v, want %v", c.targets, got, c.want)
		}
	}
}

func TestForServer(t *testing.T) {
	local := []string{"Role@home", "RoleBinding@home"}
	delegated := append(slices.Clone(local), "ClusterRoleBinding@", "RoleBinding@kube-system")
	for _, c := range []struct {
		name, record, deployment, account string
		generation                        int64
		want                              []string
	}{
		{"an API server", approved, "server", "op", 2, delegated},
		{"a webhook", approved, "hook", "op", 1, local},
		{"any account, as approved", approved, "server", "", 1, delegated},
		{"an account that was edited in", approved, "server", "mine", 2, nil},
		{"made by hand", `{}`, "server", "op", 1, nil},
	} {
		csv := parse[*v1alpha1.ClusterServiceVersion](t, `metadata: {namespace: home, uid: "1"}`)
		csv.Generation = c.generation
		entry := v1alpha1.StrategyDeploymentSpec{Name: c.deployment}
		entry.Spec.Template.Spec.ServiceAccountName = c.account
		if got := places(ForServer(csv, parse[grant.Record](t, c.record), entry)); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v, want %v", c.name, got, c.want)
		}
	}
}

func TestRolesCoverOnlyWhatThePlanBrought(t *testing.T) {
	csv := parse[*v1alpha1.ClusterServiceVersion](t, `
spec:
  customresourcedefinitions: {owned: [{name: lamps.example.com, version: v1, kind: Lamp},
    {name: subscriptions.operators.coreos.com, version: v1alpha1}]}
  apiservicedefinitions: {owned: [{name: edited, group: example.com, version: v1}, {name: pods, version: v1}]}`)
	const onlyLamps = `{disable: true, enableAPIs: [{group: example.com, kind: Lamp}]}`
	config := parse[*operatorsv1.OLMConfig](t, `spec: {features: {roleAggregation: `+onlyLamps+`}}`)
	var got []string
	for _, api := range APIs(csv, parse[grant.Record](t, approved)) {
		for _, role := range api.Roles(config) {
			got = append(got, strings.TrimSpace(role.Name+" "+role.Labels["rbac.authorization.k8s.io/aggregate-to-admin"]))
		}
	}
	want := []string{
		"lamps.example.com-v1-admin true", "lamps.example.com-v1-edit", "lamps.example.com-v1-view", "lamps.example.com-v1-crdview",
		"probes-v1-admin false", "probes-v1-edit", "probes-v1-view",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
