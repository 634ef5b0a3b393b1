package csvcopy

import (
	"maps"
	"slices"
	"testing"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	"sigs.k8s.io/yaml"
)

func parse(t *testing.T, text string) *v1alpha1.ClusterServiceVersion {
	t.Helper()
	csv := &v1alpha1.ClusterServiceVersion{}
	if err := yaml.UnmarshalStrict([]byte(text), csv); err != nil {
		t.Fatal(err)
	}
	return csv
}

func TestTargetsOf(t *testing.T) {
	for _, c := range []struct {
		metadata, status string
		want             []string
	}{
		{`annotations: {olm.targetNamespaces: "away,home"}`, `phase: Pending`, []string{"away"}},
		{`annotations: {olm.targetNamespaces: ""}`, `phase: Succeeded`, []string{""}},
		{`annotations: {}`, `phase: Succeeded`, nil},
		{`annotations: {olm.targetNamespaces: ""}`, ``, nil},
		{`annotations: {olm.targetNamespaces: ""}`, `phase: Failed, reason: UnsupportedOperatorGroup`, nil},
		{`annotations: {olm.targetNamespaces: ""}, labels: {olm.copiedFrom: x}`, `phase: Succeeded`, nil},
	} {
		if got := targetsOf(parse(t, `{metadata: {namespace: home, `+c.metadata+`}, status: {`+c.status+`}}`)); !slices.Equal(got, c.want) {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}

func TestCopyOf(t *testing.T) {
	original := parse(t, `
metadata:
  namespace: a
  finalizers: [x]
  labels: {operators.coreos.com/op.a: "", team: red}
  annotations: {olm.targetNamespaces: "away,secret", olm.operatorNamespace: a}
status: {phase: Succeeded, reason: InstallSucceeded}`)
	got := copyOf([]*v1alpha1.ClusterServiceVersion{parse(t, `metadata: {namespace: b}`), original}, "away")

	if want := map[string]string{"olm.copiedFrom": "a", "team": "red"}; !maps.Equal(got.Labels, want) {
		t.Errorf("labels are %v, want %v", got.Labels, want)
	}
	if want := map[string]string{"olm.operatorNamespace": "a"}; !maps.Equal(got.Annotations, want) {
		t.Errorf("annotations are %v, want %v", got.Annotations, want)
	}
	hasCopiedStatus := got.Status.Phase == v1alpha1.CSVPhaseSucceeded && got.Status.Reason == v1alpha1.CSVReasonCopied
	if got.Namespace != "away" || got.Finalizers != nil || !hasCopiedStatus {
		t.Errorf("got %+v with %+v", got.ObjectMeta, got.Status)
	}
	if len(original.Labels) != 2 || len(original.Annotations) != 2 {
		t.Errorf("the original was changed: %+v", original.ObjectMeta)
	}
}
