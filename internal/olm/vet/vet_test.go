package vet

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/olmconform/olmconform/internal/olm/content"
)

// edit replaces a text in one file, which need not exist.
type edit struct{ file, old, replacement string }

func load(t *testing.T, sample string, edits ...edit) *content.Source {
	t.Helper()
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(dir, os.DirFS("../../commands/check/testdata/"+sample)))
	for _, e := range edits {
		text, _ := os.ReadFile(filepath.Join(dir, e.file))
		require.Contains(t, string(text), e.old)
		require.NoError(t, os.WriteFile(filepath.Join(dir, e.file), []byte(strings.Replace(string(text), e.old, e.replacement, 1)), 0o600))
	}
	source, err := content.LoadPath(dir)
	require.NoError(t, err)
	return source
}

func lantern(t *testing.T, edits ...edit) *content.Bundle {
	t.Helper()
	return load(t, "lantern/1.0.0", edits...).Bundles[0]
}

func csv(old, replacement string) edit { return edit{"manifests/csv.yaml", old, replacement} }
func crd(old, replacement string) edit { return edit{"manifests/crd.yaml", old, replacement} }

func holding(apiVersion, kind, fields string) edit {
	return edit{"manifests/more.yaml", "", "---\n{apiVersion: " + apiVersion + ", kind: " + kind + ", metadata: {name: a}, " + fields + "}"}
}

func lines(texts []string) string { return strings.Join(texts, "\n") }

func TestBundles(t *testing.T) {
	assert.Empty(t, Bundle(lantern(t)).Faults)
	advised := Bundle(lantern(t, csv("minKubeVersion: 1.25.0", ""), csv("  annotations:", "  annotations:\n    categories: Lamps")))
	assert.Empty(t, advised.Faults)
	assert.Equal(t, 1, strings.Count(lines(advised.Warnings), "minKubeVersion is not informed"))
	assert.Contains(t, lines(advised.Warnings), `"Lamps" is not in the set of standard categories`)
	assert.Contains(t, lines(advised.Warnings), "has an empty description")

	relabelled := lantern(t)
	relabelled.Name = "lantern.v2.0.0"
	for want, b := range map[string]*content.Bundle{
		"it supports no install mode":                             lantern(t, csv("supported: true", "supported: false")),
		"example must have a provided API: example.com/v1 Bucket": lantern(t, csv(`"Wick"`, `"Bucket"`)),
		"wicks.example.com: spec.scope":                           lantern(t, crd("Namespaced", "Global")),
		"more.yaml:2: a bundle may not hold a Pod":                lantern(t, holding("v1", "Pod", "")),
		"may not hold a PodMonitor":                               lantern(t, holding("monitoring.coreos.com/v1", "PodMonitor", "")),
		"only the first object of a file":                         lantern(t, crd("", "---\n{apiVersion: v1, kind: Secret}\n---\n")),
		`of "apiextensions.k8s.io/v1beta1"`:                       lantern(t, crd("k8s.io/v1", "k8s.io/v1beta1")),
		"the catalog lists lantern.v2.0.0":                        relabelled,
	} {
		assert.Contains(t, lines(Bundle(b).Faults), want)
	}
}

func TestCatalogs(t *testing.T) {
	assert.Equal(t, Findings{}, Catalog(load(t, "lantern")))
	backwards := edit{"1.0.0/manifests/csv.yaml", "  annotations:", "  annotations:\n    olm.skipRange: '>=0.1.0'"}
	assert.ErrorContains(t, Catalog(load(t, "lantern", backwards)).Err(), "covers the head lantern.v2.0.0")
	assert.NoError(t, Catalog(load(t, "lantern", backwards, edit{"2.0.0/manifests/csv.yaml", backwards.old, backwards.replacement})).Err())
	assert.ErrorContains(t, Catalog(load(t, "oil", edit{"metadata/annotations.yaml", "oil", "Oil"})).Err(), `package name "Oil"`)
}

var mutating = csv("  install:", `  webhookdefinitions:
    - {type: MutatingAdmissionWebhook, rules: [{apiGroups: [example.com], resources: [wicks]}]}
  install:`)

func TestExamples(t *testing.T) {
	assert.Equal(t, Findings{}, Examples(lantern(t)))
	const rule = "x-kubernetes-validations: [{rule: self < 3, message: too long}]"
	needsColour := crd("properties: {length", "required: [colour], properties: {colour: {type: string}, length")
	for want, change := range map[string]edit{
		"spec.colour: Required value": needsColour,
		"must be of type string":      crd("type: integer", "type: string"),
		"too long":                    crd("type: integer", "type: integer, "+rule),
		"does not serve":              crd("served: true", "served: false"),
	} {
		assert.ErrorContains(t, Examples(lantern(t, change)).Err(), want)
		assert.Empty(t, AdmittedExamples(lantern(t, change)))
	}
	assert.Equal(t, Findings{}, Examples(lantern(t, needsColour, crd("type: string", "type: string, default: red"))))
	for want, b := range map[string]*content.Bundle{
		"mutating webhook": lantern(t, needsColour, mutating),
		"spec.width":       lantern(t, csv(`"length"`, `"width"`)),
	} {
		assert.Empty(t, Examples(b).Faults)
		assert.Contains(t, lines(Examples(b).Warnings), want)
	}
}

func TestUpgradesThatUpstreamCannotMake(t *testing.T) {
	const rbac, scheduling = "rbac.authorization.k8s.io/v1", "scheduling.k8s.io/v1"
	for _, c := range []struct{ apiVersion, kind, old, next, refused string }{
		{"v1", "ConfigMap", "data: {a: b}", "immutable: true, data: {a: c}", ""},
		{"v1", "ConfigMap", "immutable: true, data: {a: b}", "immutable: true, data: {a: c}", "data"},
		{"v1", "ConfigMap", "immutable: true", "", "immutable"},
		{"v1", "Secret", "immutable: true, data: {a: Yg==}", "immutable: true, type: Opaque, stringData: {a: b}", ""},
		{"v1", "Secret", "", "type: example.com/own", "type"},
		{"v1", "Service", "spec: {}", "spec: {clusterIP: None}", "spec.clusterIP"},
		{"v1", "Service", "spec: {clusterIP: None}", "spec: {}", ""},
		{rbac, "RoleBinding", "roleRef: {kind: Role, name: a}", "roleRef: {kind: ClusterRole, name: a}", "roleRef"},
		{rbac, "ClusterRoleBinding", "roleRef: {name: a}", "roleRef: {name: b}", "roleRef"},
		{scheduling, "PriorityClass", "value: 1", "value: 2", "value"},
		{scheduling, "PriorityClass", "value: 1", "value: 1, preemptionPolicy: PreemptLowerPriority", ""},
	} {
		err := Upgrade(lantern(t, holding(c.apiVersion, c.kind, c.old)), lantern(t, holding(c.apiVersion, c.kind, c.next))).Err()
		if c.refused == "" {
			assert.NoError(t, err)
		} else {
			assert.ErrorContains(t, err, c.kind+` "a" changes `+c.refused+": field is immutable")
		}
	}

	old := lantern(t)
	assert.Equal(t, Findings{}, Upgrade(old, lantern(t, csv("64Mi", "1Gi"), crd("{length", "{colour: {type: string}, length"))))
	for want, change := range map[string]edit{
		"gh-952":                 csv("app: lantern", "app: new"),
		"spec.scope":             crd("Namespaced", "Cluster"),
		"no longer admits":       crd("type: integer", "type: integer, maximum: 2"),
		"drops what the example": crd("length", "width"),
		// A default does not help an object that is already stored.
		"too restrictive": crd("properties: {length", "required: [colour], properties: {colour: {type: string, default: red}, length"),
	} {
		assert.ErrorContains(t, Upgrade(old, lantern(t, change)).Err(), want)
	}

	const strict = "{openAPIV3Schema: {type: object, required: [other], properties: {other: {type: string}}}}"
	twoVersions := crd("  versions:", "  versions:\n    - {name: v2, served: true, storage: false, schema: "+strict+"}")
	assert.ErrorContains(t, Upgrade(lantern(t, twoVersions), lantern(t, twoVersions)).Err(), "at v2 of the CRD")
	assert.NoError(t, Upgrade(old, lantern(t, twoVersions)).Err())

	unserved := lantern(t, crd("served: true", "served: false"))
	assert.Contains(t, lines(Upgrade(old, unserved).Warnings), "gh-3388")
	movedOn := lantern(t, twoVersions, csv("version: v1}", "version: v1}\n      - {name: wicks.example.com, kind: Wick, version: v2}"))
	assert.Empty(t, UpgradeRisks(movedOn, lantern(t, crd("served: true", "served: false"), twoVersions)))
	assert.Contains(t, lines(Upgrade(lantern(t, csv("supported: false", "supported: true")), old).Warnings), "AllNamespaces mode cannot")
}
