package installplan

import (
	"errors"
	"testing"
	"time"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	"github.com/stretchr/testify/require"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"
)

func decode[T any](t *testing.T, text string) *T {
	t.Helper()
	value := new(T)
	require.NoError(t, yaml.Unmarshal([]byte(text), value))
	return value
}

func TestConclude(t *testing.T) {
	invalid, forbidden := errors.New("invalid"), apierrors.NewForbidden(schema.GroupResource{}, "", errors.New("no"))
	for name, test := range map[string]struct {
		first, second error
		after         time.Duration
		want          v1alpha1.InstallPlanPhase
	}{
		"an error that passes":             {invalid, nil, time.Hour, v1alpha1.InstallPlanPhaseComplete},
		"an error within the window":       {invalid, invalid, retryWindow - time.Second, v1alpha1.InstallPlanPhaseInstalling},
		"an error beyond the window":       {invalid, invalid, retryWindow, v1alpha1.InstallPlanPhaseFailed},
		"a kind that is never allowed":     {errUnsupported, errUnsupported, 0, v1alpha1.InstallPlanPhaseFailed},
		"missing rights":                   {forbidden, forbidden, time.Hour, v1alpha1.InstallPlanPhaseInstalling},
		"a new error after missing rights": {forbidden, invalid, time.Hour, v1alpha1.InstallPlanPhaseInstalling},
	} {
		plan, start := decode[v1alpha1.InstallPlan](t, "status: {phase: Installing}"), time.Now()
		conclude(plan, test.first, start)
		conclude(plan, test.second, start.Add(test.after))
		require.Equal(t, test.want, plan.Status.Phase, name)
	}
}

func TestMerge(t *testing.T) {
	const wanted = `{kind: K, metadata: {labels: {olm.owner: v2}, ownerReferences: [{apiVersion: a, kind: ClusterServiceVersion, name: v2, uid: "2"}]}, imagePullSecrets: [{name: b}], data: {new: ""}}`
	for name, test := range map[string]struct{ existing, want string }{
		"a user's object stays the user's": {
			`{kind: K, metadata: {labels: {mine: ""}}, imagePullSecrets: [{name: a}], data: {old: ""}}`,
			`{kind: K, metadata: {labels: {mine: ""}}, imagePullSecrets: [{name: a}, {name: b}], data: {new: ""}}`,
		},
		"an earlier version's object is shared": {
			`{kind: K, metadata: {ownerReferences: [{apiVersion: a, kind: ClusterServiceVersion, name: v1, uid: "1"}]}}`,
			`{kind: K, metadata: {labels: {olm.owner: v2}, ownerReferences: [{apiVersion: a, kind: ClusterServiceVersion, name: v1, uid: "1"},
			  {apiVersion: a, kind: ClusterServiceVersion, name: v2, uid: "2"}]}, imagePullSecrets: [{name: b}], data: {new: ""}}`,
		},
	} {
		got := merge(decode[unstructured.Unstructured](t, test.existing), decode[unstructured.Unstructured](t, wanted))
		require.Equal(t, decode[unstructured.Unstructured](t, test.want), got, name)
	}
}

func TestMergeWithdrawsWhatAnOperatorsRoleDrops(t *testing.T) {
	role := func(labels, rest string) *unstructured.Unstructured {
		return decode[unstructured.Unstructured](t, "{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {labels: {"+labels+"}}, "+rest+"}")
	}
	const (
		owned, component = "olm.owner: v1, olm.owner.kind: ClusterServiceVersion", `, operators.coreos.com/other.ns: ""`
		aggregated       = `rbac.authorization.k8s.io/aggregate-to-edit: "true"`
		rules            = "rules: [{verbs: [get]}]"
	)
	require.Equal(t, role(owned+component, ""), merge(role(owned+component+", "+aggregated, rules), role(owned, "")))
	require.Equal(t, role(aggregated, rules), merge(role(aggregated, rules), role(owned, "")), "a user's role is only added to")
}

func TestUpgradeKeepsConversionOnlyWhileDeclared(t *testing.T) {
	current := decode[apiextensionsv1.CustomResourceDefinition](t, "{metadata: {name: xs}, spec: {conversion: {strategy: Webhook}}}")
	for csv, want := range map[string]apiextensionsv1.ConversionStrategyType{
		"spec: {webhookdefinitions: [{generateName: hook, type: ConversionWebhook, conversionCRDs: [xs]}]}": apiextensionsv1.WebhookConverter,
		"spec: {}": apiextensionsv1.NoneConverter,
	} {
		next := upgraded(current, &apiextensionsv1.CustomResourceDefinition{}, decode[v1alpha1.ClusterServiceVersion](t, csv))
		require.Equal(t, want, next.Spec.Conversion.Strategy, csv)
	}
}
