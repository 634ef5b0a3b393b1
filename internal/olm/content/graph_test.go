package content_test

import (
	"fmt"
	"maps"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/olmconform/olmconform/internal/olm/catalog"
	"github.com/olmconform/olmconform/internal/olm/content"
)

// versions returns a folder for each spec, which is a version and then perhaps lines for the CSV's spec.
func versions(t *testing.T, specs ...string) files {
	t.Helper()
	all := files{}
	for _, spec := range specs {
		version, edges, _ := strings.Cut(spec, " ")
		for name, text := range samples(t, "lantern/2.0.0") {
			all[version+"/"+name] = strings.NewReplacer("replaces: lantern.v1.0.0", edges, "2.0.0", version).Replace(text)
		}
	}
	return all
}

func (f files) inChannel(version, channel string) files {
	return f.edit(version+"/metadata/annotations.yaml", "stable", channel)
}

func (f files) withRange(version, skipRange string) files {
	return f.edit(version+"/manifests/csv.yaml", "  annotations:", "  annotations:\n    olm.skipRange: '"+skipRange+"'")
}

// edges writes each channel as "name: version<replaced~skipped ...", or else the fault.
func edges(source *content.Source) string {
	if source.Fault != nil {
		return source.Fault.Error()
	}
	var channels []string
	for _, channel := range catalog.Sorted(source.Catalog.Packages["lantern"].Channels) {
		text := channel.Name + ":"
		for _, entry := range channel.Entries {
			text += " " + strings.Join(append([]string{strings.TrimSuffix(entry.Name+"<"+entry.Replaces, "<")}, entry.Skips...), "~")
		}
		channels = append(channels, strings.ReplaceAll(text, "lantern.v", ""))
	}
	return strings.Join(channels, "; ")
}

// basicTemplate has a channel in which each version replaces the one before. image is a format for the version.
func basicTemplate(image string, versions ...string) string {
	entries, bundles, previous := "", "", ""
	for _, version := range versions {
		entries += fmt.Sprintf("{name: lantern.v%s, replaces: '%s'}, ", version, previous)
		bundles += fmt.Sprintf("- {schema: olm.bundle, image: '"+image+"'}\n", version)
		previous = "lantern.v" + version
	}
	return "schema: olm.template.basic\nentries:\n- {schema: olm.package, name: lantern, defaultChannel: stable}\n" +
		"- {schema: olm.channel, package: lantern, name: stable, entries: [" + entries + "]}\n" + bundles
}

const (
	tagged, pinned = "registry.invalid/lantern:v%s", "registry.invalid/lantern@sha256:%064x"
	basicFile      = "catalog-templates/basic.yaml"
	semverTemplate = "Schema: olm.semver\nGenerateMajorChannels: true\n" +
		"Stable: {Bundles: [{Image: 'registry.invalid/lantern:1.0.0'}, {Image: 'registry.invalid/lantern:1.1.0'}]}"
)

func TestWhereEdgesComeFrom(t *testing.T) {
	mixed := versions(t, "1.0.0", "1.1.0", "1.1.1 replaces: lantern.v1.0.0")
	const ordered = "stable: 1.0.0 1.1.0<1.0.0 1.1.1<1.1.0"
	inBasic := mixed.with(basicFile, basicTemplate(tagged, "1.0.0", "1.1.0", "1.1.1"))
	notYet := mixed.with(basicFile, basicTemplate(pinned, "1.0.0", "1.1.0"))
	const releaseFile = "1.1.1/release-config.yaml"
	const release = "catalog_templates: [{template_name: basic.yaml, channels: [stable], replaces: lantern.v1.1.0}]"
	const mapping = "fbc: {enabled: true, catalog_mapping: [{template_name: basic.yaml}]}"
	perOpenShift := inBasic.with("catalog-templates/v4.12.yaml", basicTemplate(tagged, "1.0.0"))
	for name, c := range map[string]struct {
		files
		want string
	}{
		"semver-mode":       {mixed.with("ci.yaml", "updateGraph: semver-mode"), ordered},
		"saved on Windows":  {mixed.with("ci.yml", "\ufeff---\r\n# é\r\nupdateGraph: 'semver-mode' \r\n"), ordered},
		"skipping patches":  {mixed.with("ci.yaml", "updateGraph: semver-skippatch"), "stable: 1.0.0 1.1.0<1.0.0 1.1.1<1.0.0~1.1.0"},
		"tags":              {inBasic, ordered},
		"digests":           {mixed.with(basicFile, basicTemplate(pinned, "1.0.0", "1.1.0", "1.1.1")), ordered},
		"only in an image":  {mixed.with(basicFile, basicTemplate(pinned, "0.9.0", "1.1.1")), "stable: 0.9.0 1.1.1<0.9.0"},
		"to be released":    {notYet.with(releaseFile, release), ordered},
		"not yet released":  {notYet, "stable: 1.0.0 1.1.0<1.0.0; unreleased: 1.1.1<1.0.0"},
		"several templates": {perOpenShift, ordered + "; stable-v4.12: 1.0.0"},
		"one of them used":  {perOpenShift.with("ci.yaml", mapping), ordered},
		"semver template": {
			mixed.with(basicFile, semverTemplate).with(releaseFile, strings.Replace(release, "stable", "Stable", 1)),
			"stable-v1: 1.0.0 1.1.0 1.1.1<1.0.0~1.1.0",
		},
		"an earlier range is broken": {mixed.with("ci.yaml", "updateGraph: semver-mode").withRange("1.1.0", "<v1.1.0"), ordered},
		"history cut off":            {versions(t, "1.0.0", "1.1.0", "1.2.0 replaces: lantern.v1.1.0"), "stable: 1.1.0 1.2.0<1.1.0"},
		"a range leads on": {
			versions(t, "1.0.0", "1.1.0 replaces: lantern.v1.0.0", "1.2.0").withRange("1.2.0", "<1.2.0"),
			"stable: 1.0.0 1.1.0<1.0.0 1.2.0~1.0.0~1.1.0",
		},
	} {
		assert.Equal(t, c.want, edges(c.load(t)), name)
	}

	for want, broken := range map[string]files{
		"multiple channel heads":                    mixed.with("ci.yaml", "updateGraph: replaces-mode"),
		"basic.yaml:1: invalid index":               inBasic.edit(basicFile, "'lantern.v1.1.0'", "''"),
		"invalid skipRange":                         versions(t, "1.0.0", "1.1.0").withRange("1.1.0", "<v1.1.0"),
		"there is no olm.bundle left":               inBasic.edit(basicFile, "- {schema: olm.bundle", "# "),
		"basic.yaml:4: the value":                   inBasic.edit(basicFile, "name: stable", "name: 4.10"),
		`"lantern.v1.0.0" not found in any channel`: inBasic.edit(basicFile, "{name: lantern.v1.0.0, replaces: ''}, ", ""),
	} {
		assert.Contains(t, edges(broken.load(t)), want)
	}
	for want, unreadable := range map[string]files{
		`ci.yaml:1: updateGraph is "semvar-mode"`: mixed.with("ci.yaml", "updateGraph: semvar-mode"),
		"ci.yaml:2: ":         mixed.with("ci.yaml", "reviewers:\n\t- me"),
		"basic.yaml:":         inBasic.edit(basicFile, "entries:", "entries: ]"),
		"basic.yaml is empty": inBasic.with(basicFile, ""),
		"no template with":    inBasic.edit(basicFile, "template.basic", "template.basics"),
		"--pull is needed":    {"template.yaml": semverTemplate},
		"1.1.1/manifests/a.y": mixed.with("1.1.1/manifests/a.yaml", "a: b: c"),
	} {
		_, err := content.LoadPath(unreadable.write(t))
		assert.ErrorContains(t, err, want)
	}
}

func TestATemplateCanHaveItsBundlesPulled(t *testing.T) {
	published := versions(t, "1.0.0", "1.1.0").load(t)
	source, err := content.Load(t.Context(), files{"template.yaml": semverTemplate}.write(t), func(image string) *content.Bundle {
		return published.Bundle("lantern", "lantern.v"+image[strings.LastIndex(image, ":")+1:])
	})
	require.NoError(t, err)
	assert.Equal(t, "lantern/stable-v1 at lantern.v1.1.0; lantern.v1.0.0: 2 objects; lantern.v1.1.0: 2 objects", outline(source))
}

func TestANewVersionFollowsWhatIsReleased(t *testing.T) {
	named, unnamed := versions(t, "1.0.0", "1.1.0 replaces: lantern.v1.0.0"), versions(t, "1.0.0", "1.1.0")
	const stranded = "no edge leads from the released lantern.v1.1.0 to lantern.v1.2.0"
	silent := versions(t, "1.2.0")
	configured := silent.with("1.2.0/release-config.yaml", "catalog_templates: [{skips: [lantern.v1.1.0]}]")
	for name, c := range map[string]struct {
		next, released files
		want           string
	}{
		"no edges":           {silent, unnamed, "stable: 1.2.0<1.1.0"},
		"forgotten":          {silent, named, stranded},
		"the wrong one":      {versions(t, "1.2.0 replaces: lantern.v1.0.0"), named, stranded},
		"a typo":             {versions(t, "1.2.0 replaces: lantern.1.1.0"), unnamed, stranded},
		"a range":            {silent.withRange("1.2.0", ">=1.0.0 <1.2.0"), named, "stable: 1.2.0"},
		"a short range":      {silent.withRange("1.2.0", "<1.1.0"), named, stranded},
		"a new channel":      {silent.inChannel("1.2.0", "fast"), named, stranded},
		"released in order":  {silent, named.with("ci.yaml", "updateGraph: semver-mode"), "stable: 1.2.0<1.1.0"},
		"its own ci.yaml":    {silent.with("ci.yaml", "updateGraph: semver-mode"), named, "stable: 1.2.0<1.1.0"},
		"its release-config": {configured, named, "1.2.0~1.1.0"},
		"already there":      {silent, versions(t, "1.1.0", "1.2.0"), "stable: 1.2.0~1.1.0"},
		"the first":          {silent, versions(t, "2.0.0 replaces: lantern.v1.9.0"), "stable: 1.2.0"},
	} {
		source, err := content.LoadPath(filepath.Join(c.next.write(t), "1.2.0"))
		require.NoError(t, err)
		source.Follow(content.Library{c.released.load(t)})
		assert.Contains(t, edges(source), c.want, name)
		assert.Equal(t, c.want == stranded, source.Fault != nil, name)
	}
}

func TestAProjectsRootIsReadAsItsBundle(t *testing.T) {
	root := samples(t, "lantern/2.0.0").transform(func(name, text string) (string, string) { return "bundle/" + name, text })
	maps.Copy(root, files{
		"chart/templates/role.yaml": "{{- if .Values.role }}\nkind: Role", "manifests/install.yaml": "{apiVersion: v1, kind: Pod}",
		"config/manifests/bases/csv.yaml": root["bundle/manifests/csv.yaml"], "catalog/index.yaml": "{schema: olm.package, name: lantern}",
	})
	const want = "lantern/stable at lantern.v2.0.0; lantern.v2.0.0: 2 objects"
	assert.Equal(t, want, outline(root.load(t)))
	maps.Copy(root, samples(t, "oil").transform(func(name, text string) (string, string) { return "test/oil/" + name, text }))
	assert.Equal(t, want, outline(root.with("Makefile", "").load(t)))
}

func TestAges(t *testing.T) {
	source := versions(t, "1.0.0", "1.1.0", "2.0.0", "3.0.0").inChannel("2.0.0", "x").inChannel("3.0.0", "z").
		with("1.0.0/manifests/a.yaml", "a: b: c").load(t)
	var ages []content.Age
	for _, b := range source.Bundles {
		ages = append(ages, source.AgeOf(b))
	}
	assert.Equal(t, []content.Age{content.Earlier, content.Latest, content.Head, content.Latest}, ages)
	assert.False(t, source.Bundles[0].Installable(), "an earlier version that cannot be read does not get the rest refused")
}

func TestObjectsToApply(t *testing.T) {
	const secret = `{"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "a"}}`
	objects, err := content.ParseObjects("f", []byte("---\n# none\n---\n{kind: List, items: ["+secret+"]}\n---\n"+secret))
	require.NoError(t, err)
	assert.Len(t, objects, 2)
	for text, want := range map[string]string{
		"# nothing": "f holds no object", "\n\nkind: Secret": "f:3: an object needs", "metadata: {name: 4.10}": "put it in quotes",
	} {
		_, err := content.ParseObjects("f", []byte(text))
		assert.ErrorContains(t, err, want)
	}
}
