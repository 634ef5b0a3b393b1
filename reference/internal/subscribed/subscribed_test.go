package subscribed

import (
	"testing"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	"github.com/stretchr/testify/require"

	"github.com/olmconform/olmconform/reference/internal/kube/kubetest"
)

func TestBothDirectionsAgree(t *testing.T) {
	const (
		property  = `{"type": "olm.package", "value": {"packageName": "lamp"}}`
		fromLamp  = `annotations: {operatorframework.io/properties: '{"properties": [` + property + `]}'}`
		going     = `deletionTimestamp: "2020-01-01T00:00:00Z"`
		fresh     = `{metadata: {name: sub}, spec: {name: lamp}}`
		reporting = `{metadata: {name: sub}, spec: {name: renamed}, status: {installedCSV: v1}}`
	)
	for name, test := range map[string]struct {
		sub, csv string
		belongs  bool
	}{
		"by package, with no status":       {fresh, fromLamp, true},
		"by status, whatever the package":  {reporting, fromLamp, true},
		"made by hand":                     {fresh, "", false},
		"another package":                  {`{metadata: {name: sub}, spec: {name: oil}}`, fromLamp, false},
		"going before it was taken up":     {fresh, fromLamp + ", " + going, false},
		"going after the status had named": {reporting, fromLamp + ", " + going, true},
		"no spec":                          {`{metadata: {name: sub}}`, fromLamp, false},
	} {
		subs := []*v1alpha1.Subscription{kubetest.Parse[v1alpha1.Subscription](t, test.sub)}
		csv := kubetest.Parse[v1alpha1.ClusterServiceVersion](t, "metadata: {name: v1, "+test.csv+"}")
		require.Equal(t, test.belongs, SubscriptionOf(csv, subs) == subs[0], name)
		require.Equal(t, test.belongs, CSVs(subs, []*v1alpha1.ClusterServiceVersion{csv})["sub"] == csv, name)
	}
}

func TestAUsersSubscriptionWinsOverAGeneratedOne(t *testing.T) {
	const rest = "spec: {name: lamp}, status: {installedCSV: v1}}"
	generated := kubetest.Parse[v1alpha1.Subscription](t, "{metadata: {name: a, annotations: {olm.generated-by: plan}}, "+rest)
	own := kubetest.Parse[v1alpha1.Subscription](t, "{metadata: {name: b}, "+rest)
	csv := kubetest.Parse[v1alpha1.ClusterServiceVersion](t, "metadata: {name: v1}")
	require.Same(t, own, SubscriptionOf(csv, []*v1alpha1.Subscription{generated, own}))
	require.Same(t, generated, SubscriptionOf(csv, []*v1alpha1.Subscription{generated}))
}
