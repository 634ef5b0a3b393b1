package operatorgroup

import (
	"slices"
	"strings"
	"testing"

	operatorsv1 "github.com/operator-framework/api/pkg/operators/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/olmconform/olmconform/reference/internal/membership"
)

func TestTargetsOf(t *testing.T) {
	namespaces := []*corev1.Namespace{
		{ObjectMeta: metav1.ObjectMeta{Name: "red", Labels: map[string]string{"team": "red"}}},
		{ObjectMeta: metav1.ObjectMeta{Name: "plain"}},
	}
	for spec, want := range map[string][]string{
		`{}`:                                   {""},
		`selector: {}`:                         {""},
		`targetNamespaces: [b, a]`:             {"a", "b"},
		`targetNamespaces: [""]`:               nil,
		`selector: {matchLabels: {team: red}}`: {"red"},
		`selector: {matchLabels: {team: tan}}`: nil,
		`selector: {matchExpressions: [{key: team, operator: Near}]}`:   nil,
		`{targetNamespaces: [a], selector: {matchLabels: {team: red}}}`: {"a"},
	} {
		g := &operatorsv1.OperatorGroup{}
		if err := yaml.UnmarshalStrict([]byte(spec), &g.Spec); err != nil {
			t.Fatal(err)
		}
		if got := targetsOf(g, namespaces); !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", spec, got, want)
		}
	}
}

func TestNextStatus(t *testing.T) {
	g := &operatorsv1.OperatorGroup{Spec: operatorsv1.OperatorGroupSpec{ServiceAccountName: "scoped"}}
	first, later := metav1.Unix(1, 0), metav1.Unix(2, 0)
	if g.Status = nextStatus(g, nil, 2, nil, first); len(g.Status.Conditions) != 2 || !membership.IsResolved(g) {
		t.Errorf("with a twin and no account: %+v", g.Status)
	}
	if again := nextStatus(g, []string{}, 2, nil, later); !again.LastUpdated.Equal(&first) {
		t.Errorf("nothing changed, yet: %+v", again)
	}
	if mended := nextStatus(g, nil, 1, &corev1.ServiceAccount{}, later); len(mended.Conditions) != 0 || mended.ServiceAccountRef == nil {
		t.Errorf("alone and with the account: %+v", mended)
	}
}

func TestRoleNameFitsAndTellsNamespacesApart(t *testing.T) {
	long := strings.Repeat("g", 253)
	a, b := roleName(client.ObjectKey{Namespace: "a", Name: long}, "admin"), roleName(client.ObjectKey{Namespace: "b", Name: long}, "admin")
	if len(a) != 253 || a == b {
		t.Errorf("got %s and %s", a, b)
	}
}
