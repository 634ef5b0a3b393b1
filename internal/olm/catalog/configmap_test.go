package catalog_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/olmconform/olmconform/internal/olm/catalog"
)

func configMapData() map[string]string {
	return map[string]string{
		catalog.KeyPackages: "- {packageName: lantern, channels: [{name: stable, currentCSV: v3}]}",
		catalog.KeyCRDs: `
- apiVersion: apiextensions.k8s.io/v1
  kind: CustomResourceDefinition
  spec:
    group: example.com
    names: {kind: Wick, plural: wicks}
    versions: [{name: v1, schema: {openAPIV3Schema: {type: object}}}, {name: v2}]
`,
		catalog.KeyCSVs: `
- {kind: ClusterServiceVersion, metadata: {name: v1}, spec: {version: 1.0.0}}
- {kind: ClusterServiceVersion, metadata: {name: v2}, spec: {version: 2.0.0, replaces: v1}}
- {kind: ClusterServiceVersion, metadata: {name: unlisted}, spec: {version: 9.0.0}}
- kind: ClusterServiceVersion
  metadata:
    name: v3
    annotations: {olm.skipRange: <3.0.0, olm.properties: '[{"type": "colour", "value": "red"}]'}
  spec:
    version: 3.0.0
    replaces: v1
    skips: [v2, never-published]
    customresourcedefinitions:
      owned: [{name: wicks.example.com, kind: Wick, version: v1}, {name: wicks.example.com, kind: Wick, version: v2}]
      required: [{name: oils.fuel.io, kind: Oil, version: v1}]
`,
	}
}

func TestFromConfigMap(t *testing.T) {
	c, err := catalog.FromConfigMap(configMapData())
	require.NoError(t, err)
	p := c.Packages["lantern"]
	assert.Equal(t, "stable", p.DefaultChannel)
	assert.Equal(t, "v3", p.Channels["stable"].Head)
	assert.Equal(t, []catalog.ChannelEntry{
		{Name: "v1"}, {Name: "v2"}, {Name: "v3", Replaces: "v1", Skips: []string{"v2", "never-published"}, SkipRange: "<3.0.0"},
	}, p.Channels["stable"].Entries)

	served := p.Bundles["v3"].API
	var properties []string
	for _, property := range served.Properties {
		properties = append(properties, property.Type+" "+property.Value)
	}
	assert.ElementsMatch(t, []string{
		`colour "red"`,
		`olm.package {"packageName":"lantern","version":"3.0.0"}`,
		`olm.gvk {"group":"example.com","kind":"Wick","version":"v1"}`,
		`olm.gvk {"group":"example.com","kind":"Wick","version":"v2"}`,
	}, properties)
	require.Len(t, served.Dependencies, 1)
	assert.JSONEq(t, `{"group":"fuel.io","kind":"Oil","version":"v1"}`, served.Dependencies[0].Value)
	require.Len(t, served.Object, 2, "the CSV, and its CRD once")
	assert.Equal(t, served.CsvJson, served.Object[0])
	assert.Contains(t, served.Object[1], "openAPIV3Schema", "fields that only v1 has are kept")
}

func TestALoneChannelIsTheDefault(t *testing.T) {
	data := configMapData()
	data[catalog.KeyPackages] = "- {packageName: lantern, defaultChannel: renamed, channels: [{name: stable, currentCSV: v3}]}"
	c, err := catalog.FromConfigMap(data)
	require.NoError(t, err)
	assert.Equal(t, "stable", c.Packages["lantern"].DefaultChannel)
}

func TestConfigMapFaultsAreNamed(t *testing.T) {
	for _, test := range []struct{ key, old, replacement, want string }{
		{catalog.KeyCRDs, "plural: wicks", "plural: others", "v3 owns the CRD wicks.example.com"},
		{catalog.KeyCRDs, "{name: v2}", "{name: v1}", "defined twice"},
		{catalog.KeyCSVs, "    replaces: v1", "    replaces: v0", `"v0", which is missing`},
		{catalog.KeyCSVs, "version: 1.0.0", "version: 1.0.0, replaces: v3", "cycle"},
		{catalog.KeyCSVs, "version: 3.0.0", "version: 3.0", "clusterServiceVersions:10: the value spec.version must be text"},
		{catalog.KeyCSVs, "name: unlisted", "name: v1", `"v1" is empty or used twice`},
		{catalog.KeyCSVs, `"red"}]`, "", "annotation olm.properties"},
		{catalog.KeyPackages, "}]}", "}, {name: beta, currentCSV: v1}]}", `default channel ""`},
		{catalog.KeyPackages, "}]}", "}]}\n---\n[]", "packages:3: the key must hold one list"},
	} {
		data := configMapData()
		data[test.key] = strings.Replace(data[test.key], test.old, test.replacement, 1)
		_, err := catalog.FromConfigMap(data)
		assert.ErrorContains(t, err, test.want)
	}
	data := configMapData()
	delete(data, catalog.KeyCRDs)
	_, err := catalog.FromConfigMap(data)
	assert.ErrorContains(t, err, `no key "customResourceDefinitions"`)
}

func FuzzFromConfigMap(f *testing.F) {
	seed := configMapData()
	f.Add(seed[catalog.KeyPackages], seed[catalog.KeyCSVs], seed[catalog.KeyCRDs])
	f.Fuzz(func(t *testing.T, packages, csvs, crds string) {
		c, err := catalog.FromConfigMap(map[string]string{catalog.KeyPackages: packages, catalog.KeyCSVs: csvs, catalog.KeyCRDs: crds})
		if err != nil {
			return
		}
		for _, p := range c.Packages {
			require.NotEmpty(t, p.Bundles[p.Channels[p.DefaultChannel].Head].API.CsvJson)
		}
	})
}
