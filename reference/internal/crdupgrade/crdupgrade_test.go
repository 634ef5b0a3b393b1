package crdupgrade

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/equality"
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
	const mode = "required: [mode], properties: {mode: {type: string"
	for name, test := range map[string]struct{ current, next, want string }{
		"a version is added":          {size, "versions: [" + served("v1", size) + "," + served("v2", small) + "]", ""},
		"a stored version is dropped": {size, "versions: [" + served("v2", size) + "]", "risk of data loss"},
		"a stored version is retired": {size, "versions: [{name: v1, served: false}," + served("v2", size) + "]", ""},
		"whole numbers stay whole":    {size, "versions: [" + served("v1", "properties: {size: {type: integer, maximum: 300}}") + "]", ""},
		"an object no longer fits":    {size, "versions: [" + served("v1", small) + "]", "too restrictive for X ns/big"},
		"it did not fit before":       {small, "versions: [" + served("v1", small) + "]", ""},
		"a webhook will convert it":   {size, "conversion: {strategy: Webhook}, versions: [" + served("v1", small) + "]", ""},
		"a field becomes required":    {size, "versions: [" + served("v1", mode+"}}") + "]", "mode: Required"},
		"with a default":              {size, "versions: [" + served("v1", mode+", default: a}}") + "]", ""},
	} {
		t.Run(name, func(t *testing.T) {
			err := Check(crd(t, "versions: ["+served("v1", test.current)+"]"), crd(t, test.next), oneBigObject(t))
			if test.want == "" {
				require.NoError(t, err)
			} else {
				require.ErrorContains(t, err, test.want)
			}
		})
	}
}

func TestPrunes(t *testing.T) {
	current := crd(t, "versions: ["+served("v1", "properties: {size: {type: integer}, unused: {type: string}}")+"]")
	for schema, want := range map[string]bool{
		"properties: {size: {type: integer}}":        false,
		"x-kubernetes-preserve-unknown-fields: true": false,
		"properties: {unused: {type: string}}":       true,
	} {
		got, err := Prunes(current, crd(t, "versions: ["+served("v1", schema)+"]"), oneBigObject(t))
		require.NoError(t, err)
		require.Equal(t, want, got, schema)
	}
}

func TestKeepFields(t *testing.T) {
	const a, b, free = "a: {type: string}", "b: {type: integer}", "x-kubernetes-preserve-unknown-fields: true"
	object := func(fields string) string { return "{type: object, properties: {" + fields + "}}" }
	list := func(fields string) string { return "{type: array, items: " + object(fields) + "}" }
	values := func(fields string) string { return "{type: object, additionalProperties: " + object(fields) + "}" }
	for name, test := range map[string]struct{ own, theirs, want string }{
		"a field":              {object(a), object(b), object(a + "," + b)},
		"in a list":            {list(a), list(b), list(a + "," + b)},
		"in a map":             {values(a), values(b), values(a + "," + b)},
		"its own rules decide": {object("b: {type: integer, maximum: 1}"), object(b), object("b: {type: integer, maximum: 1}")},
		"another type":         {"{type: string}", object(b), "{type: string}"},
		"unknown fields":       {"{type: object}", "{type: object, " + free + "}", "{type: object, " + free + "}"},
		"a map's keys":         {"{type: object}", values(a), "{type: object, " + free + "}"},
	} {
		with := func(spec string) *CRD { return crd(t, "versions: ["+served("v1", "properties: {spec: "+spec+"}")+"]") }
		own, theirs := with(test.own), with(test.theirs)
		KeepFields(own, theirs)
		require.Equal(t, with(test.want), own, name)
		require.Equal(t, with(test.theirs), theirs, name)
	}
}

func TestKeepVersions(t *testing.T) {
	own := crd(t, "versions: [{name: v1}, {name: v3, served: true, storage: true}]")
	theirs := crd(t, "versions: [{name: v0}, {name: v1, served: true}, {name: v2, served: true, storage: true}]")
	require.Equal(t, []string{"v1", "v2"}, Unserved(own, theirs))
	KeepVersions(own, theirs)
	require.Equal(t, crd(t, "versions: [{name: v1, served: true}, {name: v3, served: true, storage: true}, {name: v2, served: true}]"), own)
}

func TestNothingIsStoredUnconverted(t *testing.T) {
	stored := func(name string) string { return strings.Replace(served(name, ""), "{", "{storage: true, ", 1) }
	shipped := crd(t, "conversion: {strategy: Webhook}, versions: ["+served("v1", "")+","+stored("v2")+"]")
	for name, test := range map[string]struct{ current, writable string }{
		"a new CRD":  {"", "v2"},
		"an upgrade": {"versions: [" + stored("v1") + "]", "v1"},
	} {
		t.Run(name, func(t *testing.T) {
			waiting, again := shipped.DeepCopy(), shipped.DeepCopy()
			AwaitConversion(crd(t, test.current), waiting)
			require.False(t, UsesWebhook(waiting))
			for _, version := range waiting.Spec.Versions {
				require.Equal(t, version.Name == test.writable, version.Storage)
				require.Equal(t, version.Name == test.writable, len(*rulesOf(version)) == 0)
			}
			AwaitConversion(waiting, again)
			require.Equal(t, waiting, again, "a step that is done twice")

			StartConversion(waiting, shipped.Spec.Conversion)
			require.True(t, equality.Semantic.DeepEqual(shipped, waiting))
		})
	}
}

func oneBigObject(t *testing.T) EachObject {
	return func(_ string, visit func(*unstructured.Unstructured) error) error {
		obj := &unstructured.Unstructured{}
		require.NoError(t, obj.UnmarshalJSON([]byte(`{"kind":"X","metadata":{"namespace":"ns","name":"big"},"size":300}`)))
		return visit(obj)
	}
}
