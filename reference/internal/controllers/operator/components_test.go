package operator

import (
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	operatorsv1 "github.com/operator-framework/api/pkg/operators/v1"
	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"
)

func parse[T any](t *testing.T, text string) *T {
	t.Helper()
	value := new(T)
	if err := yaml.UnmarshalStrict([]byte(text), value); err != nil {
		t.Fatal(err)
	}
	return value
}

func TestDescribe(t *testing.T) {
	got := describe("operators.coreos.com/op.ns", []client.Object{
		parse[corev1.Secret](t, `metadata: {name: cert}`),
		parse[appsv1.Deployment](t, `{metadata: {name: op}, status: {conditions: [{type: Available, status: "False", reason: Down}]}}`),
		parse[v1alpha1.ClusterServiceVersion](t, `metadata: {name: v2}`),
		parse[v1alpha1.ClusterServiceVersion](t, `
metadata: {name: v1}
status: {phase: Succeeded, reason: InstallSucceeded, message: done, lastUpdateTime: "2030-01-01T00:00:00Z",
  conditions: [{phase: Pending}]}`),
	})
	want := parse[operatorsv1.Components](t, `
labelSelector: {matchExpressions: [{key: operators.coreos.com/op.ns, operator: Exists}]}
refs:
- apiVersion: operators.coreos.com/v1alpha1
  kind: ClusterServiceVersion
  name: v1
  conditions: [{type: Succeeded, status: "True", reason: InstallSucceeded, message: done, lastUpdateTime: "2030-01-01T00:00:00Z"}]
- {apiVersion: operators.coreos.com/v1alpha1, kind: ClusterServiceVersion, name: v2, conditions: []}
- {apiVersion: apps/v1, kind: Deployment, name: op, conditions: [{type: Available, status: "False", reason: Down}]}
- {apiVersion: v1, kind: Secret, name: cert}`)
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestEveryKindHasReadableConditions(t *testing.T) {
	for _, kind := range componentKinds {
		if got := conditionsOf(kind); len(got) != 0 {
			t.Errorf("an empty %T has conditions %v", kind, got)
		}
	}
}

func TestChangedKeys(t *testing.T) {
	const a, b = "operators.coreos.com/a", "operators.coreos.com/b"
	before := parse[v1alpha1.ClusterServiceVersion](t, `metadata: {labels: {`+a+`: ""}}`)
	for after, want := range map[string][]string{
		`metadata: {labels: {` + a + `: "", other: x}}`:                   nil,
		`metadata: {labels: {` + a + `: "", ` + b + `: ""}}`:              {b},
		`metadata: {labels: {` + a + `: "", olm.copiedFrom: x}}`:          {a},
		`{metadata: {labels: {` + a + `: ""}}, status: {phase: Pending}}`: {a},
	} {
		if got := changedKeys(before, parse[v1alpha1.ClusterServiceVersion](t, after)); !slices.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", after, got, want)
		}
	}
}
