package kube

import (
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"
)

func TestOnlyWhatDoesNotDecodeIsLeftOut(t *testing.T) {
	const sub, catalog = "v1alpha1, kind: Subscription", "v1alpha1, kind: CatalogSource"
	const env = "spec: {name: p, config: {env: [{name: A, value: '1e999'}]"
	for name, test := range map[string]struct{ kind, given, kept, problem string }{
		"nothing":         {sub, env + "}}", env + "}}", ""},
		"a quantity":      {sub, env + ", resources: {limits: {cpu: '1e1.5'}}}}", env + "}}", "spec.config.resources cannot be read"},
		"a huge quantity": {sub, env + ", resources: {limits: {cpu: '1e-999999999'}}}}", env + "}}", "exponent"},
		"a status":        {sub, "status: {state: s, lastUpdated: '2020-01-01t00:00:00z'}", "status: {state: s}", ""},
		"no polling":      {catalog, "spec: {image: i, updateStrategy: {}}", "spec: {image: i}", ""},
		"a version": {
			"v1alpha1, kind: ClusterServiceVersion", "spec: {replaces: a, version: banana}", "spec: {replaces: a}", "spec.version cannot be read",
		},
		"an item of a list": {
			"v2, kind: OperatorCondition", "spec: {deployments: [a], conditions: [{lastTransitionTime: x}]}", "spec: {deployments: [a]}",
			"spec.conditions cannot be read",
		},
	} {
		t.Run(name, func(t *testing.T) {
			cached := func(fields string) client.Object {
				obj, text := &unstructured.Unstructured{}, "{apiVersion: operators.coreos.com/"+test.kind+", metadata: {name: odd}, "+fields+"}"
				require.NoError(t, yaml.Unmarshal([]byte(text), obj))
				kept, err := trim(obj)
				require.NoError(t, err)
				return kept.(client.Object)
			}
			got := cached(test.given)
			if test.problem == "" {
				require.NoError(t, Unreadable(got))
			} else {
				require.ErrorContains(t, Unreadable(got), test.problem)
			}
			got.SetAnnotations(nil)
			require.Equal(t, cached(test.kept), got)
		})
	}
}
