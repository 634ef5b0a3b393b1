package catalog_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/olmconform/olmconform/internal/olm/catalog"
)

// lantern returns a catalog whose one channel has the given entries, and a bundle for each version.
func lantern(entries string, versions ...int) string {
	text := "{schema: olm.package, name: lantern, defaultChannel: stable}\n---\n" +
		"{schema: olm.channel, package: lantern, name: stable, entries: [" + entries + "]}\n"
	for _, version := range versions {
		text += fmt.Sprintf("---\n{schema: olm.bundle, package: lantern, name: v%d, image: img, properties: "+
			"[{type: olm.package, value: {packageName: lantern, version: %[1]d.0.0}}]}\n", version)
	}
	return text
}

func load(text string) (*catalog.Catalog, error) {
	return catalog.LoadFS(fstest.MapFS{"catalog.yaml": {Data: []byte(text)}})
}

func TestHead(t *testing.T) {
	for entries, head := range map[string]string{
		"{name: v1}, {name: v2, replaces: v1}, {name: v3, replaces: v2}":               "v3",
		"{name: v1, replaces: v0}, {name: v2, replaces: v1}, {name: v3, replaces: v2}": "v3",
		"{name: v1}, {name: v2}, {name: v3, skips: [v1, v2]}":                          "v3",
		"{name: v1, replaces: v2}, {name: v2, replaces: v3}, {name: v3}":               "v1",
	} {
		c, err := load(lantern(entries, 1, 2, 3))
		require.NoError(t, err, entries)
		assert.Equal(t, head, c.Packages["lantern"].Channels["stable"].Head, entries)
	}
}

func TestFaultsAreNamed(t *testing.T) {
	one := lantern("{name: v1}", 1)
	for _, test := range []struct{ text, want string }{
		{lantern("{name: v1}, {name: v2, replaces: v0}", 1, 2), "multiple channel heads found in graph: v1, v2"},
		{lantern("{name: v1}, {name: v2, skipRange: <2.0.0}", 1, 2), "multiple channel heads"},
		{lantern("{name: v1}, {name: v2, replaces: v1}, {name: v3, skips: [v2]}", 1, 2, 3), "stranded bundles: v1"},
		{lantern("{name: v1, replaces: v2}, {name: v2, replaces: v1}", 1, 2), "no channel head"},
		{lantern("{name: v1, replaces: v2}, {name: v2, replaces: v1}, {name: v3, replaces: v2}", 1, 2, 3), "cycle"},
		{lantern("{name: v1}, {name: v1}", 1), `duplicate entry "v1"`},
		{lantern("{name: v1}, {name: v2, replaces: v1}", 1), "for olm.channel entries [v2]"},
		{lantern("{name: v1, skipRange: soon}", 1), `skipRange "soon"`},
		{lantern("{name: v1}", 1, 2), `"v2" not found in any channel`},
		{lantern("{name: v1}", 1, 1), `duplicate bundle "v1"`},
		{strings.Replace(one, "defaultChannel: stable", "defaultChannel: beta", 1), `invalid channel "beta"`},
		{strings.Replace(one, "name: stable", "name: 4.10", 1), "catalog.yaml:3: the value name must be text"},
		{strings.Replace(one, "1.0.0", "v1", 1), `version "v1"`},
		{strings.Replace(one, "image: img,", "", 1), "image must be set"},
		{strings.Replace(one, "packageName: lantern", "packageName: other", 1), `does not match "olm.package" property "other"`},
		{strings.Replace(one, "name: lantern", "name: other", 1), `unknown package "lantern"`},
		{one + "---\nname: x\n", "catalog.yaml:7: the document has no schema"},
		{one + "---\n{schema: olm.deprecations, package: lantern, entries: [{reference: {schema: olm.bundle, name: v9}}]}", `"v9"`},
	} {
		_, err := load(test.text)
		assert.ErrorContains(t, err, test.want)
	}
}

func TestStrayFiles(t *testing.T) {
	files := fstest.MapFS{
		"lantern é/index.yml":   {Data: []byte(lantern("{name: v1}", 1) + "---\nschema: someone.else\nname: [1]\n")},
		"lantern é/README.md":   {Data: []byte("Read me.")},
		"lantern é/objects/a.x": {Data: []byte("kind: Service")},
		".git/HEAD":             {Data: []byte("ref: main")},
		".DS_Store":             {Data: []byte{0, 1}},
	}
	_, err := catalog.LoadFS(files)
	require.ErrorContains(t, err, "lantern é/README.md:1")
	require.ErrorContains(t, err, "list it in .indexignore")

	files[".indexignore"] = &fstest.MapFile{Data: []byte("\ufeff*.md\r\n")}
	files["lantern é/.indexignore"] = &fstest.MapFile{Data: []byte("# raw manifests\n/objects/\n")}
	c, err := catalog.LoadFS(files)
	require.NoError(t, err)
	assert.Len(t, c.Packages["lantern"].Bundles, 1)
}

func TestMetadataBecomesACSVForDisplay(t *testing.T) {
	metadata := "properties: [{type: olm.csv.metadata, value: {displayName: Lantern, annotations: {a: b}, " +
		"crdDescriptions: {owned: [{name: wicks.example.com}]}, apiServiceDefinitions: {owned: [{name: flames}]}}}, "
	c, err := load(strings.Replace(lantern("{name: v1}", 1), "properties: [", metadata, 1))
	require.NoError(t, err)
	served := c.Packages["lantern"].Bundles["v1"].API
	var csv v1alpha1.ClusterServiceVersion
	require.NoError(t, json.Unmarshal([]byte(served.CsvJson), &csv))
	assert.Equal(t, "Lantern", csv.Spec.DisplayName)
	assert.Equal(t, "1.0.0", csv.Spec.Version.String())
	assert.Equal(t, map[string]string{"a": "b"}, csv.Annotations)
	assert.Equal(t, "wicks.example.com", csv.Spec.CustomResourceDefinitions.Owned[0].Name)
	assert.Equal(t, "flames", csv.Spec.APIServiceDefinitions.Owned[0].Name)
	assert.Len(t, served.Properties, 1, "the metadata is not served as a property")
}

// chain returns a catalog of the versions, each of which replaces the one below it.
func chain(versions []int) string {
	var entries []string
	for _, v := range versions {
		entries = append(entries, fmt.Sprintf("{name: v%d, replaces: v%d}", v, v-1))
	}
	return lantern(strings.Join(entries, ","), versions...)
}

func upTo(count int) (versions []int) {
	for v := range count {
		versions = append(versions, v)
	}
	return versions
}

func TestAChainHasItsHeadInAnyOrder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		count := rapid.IntRange(1, 12).Draw(t, "count")
		c, err := load(chain(rapid.Permutation(upTo(count)).Draw(t, "versions")))
		require.NoError(t, err)
		require.Equal(t, fmt.Sprint("v", count-1), c.Packages["lantern"].Channels["stable"].Head)
	})
}

func FuzzLoadFS(f *testing.F) {
	f.Add(lantern("{name: v1}, {name: v2, replaces: v1, skips: [v0], skipRange: <2.0.0}", 1, 2))
	f.Fuzz(func(t *testing.T, text string) {
		c, err := load(text)
		if err != nil {
			return
		}
		for _, p := range c.Packages {
			require.NotNil(t, p.Bundles[p.Channels[p.DefaultChannel].Head])
		}
	})
}

func BenchmarkLoadFS6000Bundles(b *testing.B) {
	files := fstest.MapFS{}
	for i := range 300 {
		name := fmt.Sprint("package", i)
		text := strings.ReplaceAll(chain(upTo(20)), "lantern", name)
		files[name+"/catalog.yaml"] = &fstest.MapFile{Data: []byte(text)}
	}
	for b.Loop() {
		_, err := catalog.LoadFS(files)
		require.NoError(b, err)
	}
}
