package crdupgrade

import (
	"testing"

	"github.com/stretchr/testify/require"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"
)

func crd(t *testing.T, spec string) *apiextensionsv1.CustomResourceDefinition {
	t.Helper()
	crd := &apiextensionsv1.CustomResourceDefinition{}
	require.NoError(t, yaml.UnmarshalStrict([]byte("{status: {storedVersions: [v1]}, spec: {"+spec+"}}"), crd))
	return crd
}

func served(name, schema string) string {
	return "{name: " + name + ", served: true, schema: {openAPIV3Schema: {type: object, " + schema + "}}}"
}

func TestCheck(t *testing.T) {
	const size, small = "properties: {size: {type: integer}}", "properties: {size: {type: integer, maximum: 10}}"
	for name, test := range map[string]struct{ current, next, want string }{
		"a version is added":          {size, "versions: [" + served("v1", size) + "," + served("v2", small) + "]", ""},
		"a stored version is dropped": {size, "versions: [" + served("v2", size) + "]", "risk of data loss"},
		"a stored version is retired": {size, "versions: [{name: v1, served: false}," + served("v2", size) + "]", ""},
		"whole numbers stay whole":    {size, "versions: [" + served("v1", "properties: {size: {type: integer, maximum: 300}}") + "]", ""},
		"an object no longer fits":    {size, "versions: [" + served("v1", small) + "]", "too restrictive for X ns/big"},
		"it did not fit before":       {small, "versions: [" + served("v1", small) + "]", ""},
		"a webhook will convert it":   {size, "conversion: {strategy: Webhook}, versions: [" + served("v1", small) + "]", ""},
		"a field becomes required":    {size, "versions: [" + served("v1", "required: [mode], properties: {mode: {type: string}}") + "]", "mode: Required"},
		"with a default":              {size, "versions: [" + served("v1", "required: [mode], properties: {mode: {type: string, default: a}}") + "]", ""},
	} {
		t.Run(name, func(t *testing.T) {
			err := Check(crd(t, "versions: ["+served("v1", test.current)+"]"), crd(t, test.next), func(_ string, visit func(*unstructured.Unstructured) error) error {
				obj := &unstructured.Unstructured{}
				require.NoError(t, obj.UnmarshalJSON([]byte(`{"kind":"X","metadata":{"namespace":"ns","name":"big"},"size":300}`)))
				return visit(obj)
			})
			if test.want == "" {
				require.NoError(t, err)
			} else {
				require.ErrorContains(t, err, test.want)
			}
		})
	}
}
