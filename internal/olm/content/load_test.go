package content_test

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/olmconform/olmconform/internal/olm/catalog"
	"github.com/olmconform/olmconform/internal/olm/content"
)

// files maps a path to the text of a file.
type files map[string]string

// samples returns the files under a folder of the shared test data.
func samples(t testing.TB, dir string) files {
	t.Helper()
	tree, found := os.DirFS(filepath.Join("../../commands/check/testdata", dir)), files{}
	require.NoError(t, fs.WalkDir(tree, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := fs.ReadFile(tree, name)
		found[name] = string(data)
		return err
	}))
	return found
}

func (f files) with(name, text string) files {
	changed := maps.Clone(f)
	changed[name] = text
	return changed
}

func (f files) edit(name, old, replacement string) files {
	return f.with(name, strings.Replace(f[name], old, replacement, 1))
}

func (f files) transform(change func(name, text string) (string, string)) files {
	changed := files{}
	for name, text := range f {
		name, text = change(name, text)
		changed[name] = text
	}
	return changed
}

func (f files) tree() fs.FS {
	tree := fstest.MapFS{}
	for name, text := range f {
		tree[name] = &fstest.MapFile{Data: []byte(text)}
	}
	return tree
}

func (f files) write(t testing.TB) string {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "my é $(bundles)")
	require.NoError(t, os.CopyFS(dir, f.tree()))
	return dir
}

func (f files) load(t *testing.T) *content.Source {
	t.Helper()
	source, err := content.LoadPath(f.write(t))
	require.NoError(t, err)
	return source
}

// outline sums a source up: each channel's head, and each bundle's objects and faults.
func outline(source *content.Source) string {
	if source.Fault != nil {
		return source.Fault.Error()
	}
	var parts []string
	for _, p := range catalog.Sorted(source.Catalog.Packages) {
		for _, channel := range catalog.Sorted(p.Channels) {
			parts = append(parts, fmt.Sprintf("%s/%s at %s", p.Name, channel.Name, channel.Head))
		}
	}
	for _, b := range source.Bundles {
		if b.Manifests == nil {
			parts = append(parts, b.Name+": "+b.Missing)
		} else {
			parts = append(parts, fmt.Sprintf("%s: %d objects%s", b.Name, len(b.Objects), strings.Join(b.Faults, " ")))
		}
	}
	return strings.Join(parts, "; ")
}

const lantern = "lantern/stable at lantern.v2.0.0; lantern.v1.0.0: 2 objects; lantern.v2.0.0: 2 objects"

func asJSON(text string) string {
	converted, _ := yaml.YAMLToJSON([]byte(text))
	return string(converted)
}

func fileBased(t *testing.T, source *content.Source) files {
	t.Helper()
	var offer content.Offer
	offer.AddPackage(source, "lantern")
	configs, err := offer.Configs(func(fs.FS) (string, error) { return "registry.invalid/bundle:1", nil })
	require.NoError(t, err)
	data, err := fs.ReadFile(configs, "catalog.json")
	require.NoError(t, err)
	return files{"catalog.json": string(data)}
}

func TestEveryLayoutGivesTheSameCatalog(t *testing.T) {
	clean := samples(t, "lantern")
	old, current, crd := clean["1.0.0/manifests/csv.yaml"], clean["2.0.0/manifests/csv.yaml"], clean["1.0.0/manifests/crd.yaml"]
	const packageFile = "packageName: lantern\nchannels: [{name: stable, currentCSV: lantern.v2.0.0}]"
	list := func(items ...string) string { return "[" + strings.Join(items, ",") + "]" }
	configMap := files{"cm.yaml": fmt.Sprintf(`{"kind": "ConfigMap", "data": {%q: %q, %q: %q, %q: %q}}`, catalog.KeyPackages,
		list(asJSON(packageFile)), catalog.KeyCRDs, list(asJSON(crd)), catalog.KeyCSVs, list(asJSON(old), asJSON(current)))}
	both := current + "---\n" + crd

	for name, layout := range map[string]files{
		"bundle folders": clean,
		"saved on Windows": clean.transform(func(name, text string) (string, string) {
			return strings.Replace(name, ".yaml", ".yml", 1), "\ufeff# é\r\n---\r\n" + strings.ReplaceAll(text, "\n", "\r\n")
		}),
		"JSON": clean.transform(func(name, text string) (string, string) { return name + ".json", asJSON(text) }),
		"stray files": clean.with("ci.yaml", "reviewers: []").with("README.md", "a: b: c").with("1.0.0/manifests/README", "a: b: c").
			with("1.0.0/manifests/._csv.yaml", "\x00").with("config/bases/csv.yaml", old).with(".git/x.yaml", "{"),
		"package manifests":      {"lantern.package.yaml": packageFile, "1/csv.yaml": old, "1/crd.yaml": crd, "2/all.yaml": both},
		"flat package manifests": {"package.yaml": packageFile, "old.yaml": old, "current.yaml": current, "crd.yaml": crd},
		"ConfigMap":              configMap,
		"file-based":             fileBased(t, configMap.load(t)),
	} {
		assert.Equal(t, lantern, outline(layout.load(t)), name)
	}
}

func TestFaultsAreNamed(t *testing.T) {
	clean := samples(t, "lantern")
	const csv, annotations, dependencies = "2.0.0/manifests/csv.yaml", "2.0.0/metadata/annotations.yaml", "2.0.0/metadata/dependencies.yaml"
	needing := func(what string) files { return clean.with(dependencies, "dependencies: [{type: "+what+"}]") }
	for want, broken := range map[string]files{
		"heads found in graph: lantern.v1.0.0, lantern.v2.0.0":    clean.edit(csv, "lantern.v1.0.0", "lantern.v1.0.1"),
		"csv.yaml:1: the CSV owns the CRD wicks.example.com":      clean.with("2.0.0/manifests/crd.yaml", ""),
		"csv.yaml:9: the value spec.version must be text":         clean.edit(csv, "version: 2.0.0", "version: 2.0"),
		"annotations.yaml:4: the value annotations.operators":     clean.edit(annotations, "stable", "4.10"),
		"must name the package and its channels":                  clean.with(annotations, ""),
		"exactly one ClusterServiceVersion, and this one has 2":   clean.with("2.0.0/manifests/copy.yaml", clean[csv]),
		"manifests/more is a folder":                              clean.with("2.0.0/manifests/more/a.yaml", ""),
		`dependencies.yaml:1: dependency 1: "1.0" is not a range`: needing(`olm.package, value: {packageName: oil, version: "1.0"}`),
		`the type "olm.packages"`:                                 needing("olm.packages, value: {}"),
	} {
		source := broken.load(t)
		faults := fmt.Sprint(source.Fault)
		for _, b := range source.Bundles {
			faults += strings.Join(b.Faults, " ")
		}
		assert.Contains(t, faults, want)
	}
}

func TestOrdinaryOddities(t *testing.T) {
	lone := samples(t, "lantern/2.0.0").edit("metadata/annotations.yaml", "annotations:", "annotations:\n  openshift.versions: 4.6")
	assert.Equal(t, "lantern/stable at lantern.v2.0.0; lantern.v2.0.0: 2 objects", outline(lone.load(t)), "it replaces an absent version")

	withoutEdges := samples(t, "lantern").edit("2.0.0/manifests/csv.yaml", "replaces: lantern.v1.0.0", "").load(t)
	assert.Equal(t, lantern, outline(withoutEdges))
	assert.Contains(t, withoutEdges.Warnings[0], "in the order of its versions")

	const csv, crd = "manifests/csv.yaml", "manifests/crd.yaml"
	twoInOne := lone.with(crd, "").with(csv, lone[csv]+"---\n"+lone[crd])
	assert.Equal(t, content.KindCRD, twoInOne.load(t).Bundles[0].Trailing[0].GetKind())
}

func TestWhatCannotBeReadIsAnError(t *testing.T) {
	clean := samples(t, "oil")
	linked := clean.write(t)
	require.NoError(t, os.Symlink(filepath.Join(clean.write(t), "manifests/crd.yaml"), filepath.Join(linked, "manifests/link.yaml")))
	for path, want := range map[string]string{
		clean.edit("manifests/csv.yaml", "  displayName", "\tdisplayName").write(t): "manifests/csv.yaml:8: ",
		files{"notes.yaml": "a: b"}.write(t):                                        "found no bundle",
		linked:                                                                      "escapes",
		"bundles/mistyped":                                                          "no such file or folder",
		"./mistyped:1":                                                              "no such file or folder",
	} {
		_, err := content.Load(t.Context(), path, nil)
		assert.ErrorContains(t, err, want)
	}
}

func TestDependenciesAreFollowedThroughEveryKindOfRequirement(t *testing.T) {
	oil := samples(t, "oil")
	const dependencies = "metadata/dependencies.yaml"
	needsWell := oil.with(dependencies, "dependencies: [{type: olm.package, value: {packageName: well, version: 1.0.0}}]").load(t)
	other := func(name string) *content.Source {
		return oil.transform(func(file, text string) (string, string) {
			return file, strings.NewReplacer("oil", name, "example.com", name+".io").Replace(text)
		}).load(t)
	}
	for requirement, want := range map[string][]string{
		"": nil,
		"{type: olm.package, value: {packageName: oil, version: '>0.1.0'}}":                     {"oil", "well"},
		"{type: olm.gvk, value: {group: example.com, version: v1, kind: Barrel}}":               {"oil", "well"},
		"{type: olm.constraint, value: {any: {constraints: [{package: {packageName: well}}]}}}": {"well"},
		"{type: olm.constraint, value: {not: {constraints: [{package: {packageName: well}}]}}}": nil,
		"{type: olm.constraint, value: {cel: {rule: 'true'}}}":                                  {"oil", "unrelated", "well"},
	} {
		subject := samples(t, "lantern/1.0.0").with(dependencies, "dependencies: ["+requirement+"]").load(t)
		library := content.Library{subject, needsWell, other("well"), other("unrelated")}
		assert.Equal(t, want, library.Dependencies(subject.Bundles), requirement)
	}
}

func TestAnOfferWithAGapIsStillAValidCatalog(t *testing.T) {
	three := samples(t, "lantern")
	for name, text := range samples(t, "lantern/2.0.0") {
		three["3.0.0/"+name] = strings.NewReplacer("2.0.0", "3.0.0", "v1.0.0", "v2.0.0").Replace(text)
	}
	offered := fileBased(t, three.with("2.0.0/manifests/crd.yaml", "").load(t)).load(t)
	require.NoError(t, offered.Fault)
	assert.Equal(t, []catalog.ChannelEntry{{Name: "lantern.v1.0.0"}, {Name: "lantern.v3.0.0", Replaces: "lantern.v1.0.0"}},
		offered.Catalog.Packages["lantern"].Channels["stable"].Entries)
}

func FuzzLoad(f *testing.F) {
	seed := samples(f, "oil")
	const dependencies = "dependencies: [{type: olm.gvk, value: {}}]"
	f.Add(seed["manifests/csv.yaml"], seed["manifests/crd.yaml"], seed["metadata/annotations.yaml"]+dependencies)
	f.Fuzz(func(t *testing.T, csv, crd, metadata string) {
		bundle := files{"manifests/csv.yaml": csv, "manifests/crd.yaml": crd, "metadata/a.yaml": metadata}
		source, err := content.LoadPath(bundle.write(t))
		if err != nil {
			return
		}
		require.NotEqual(t, source.Fault == nil, source.Catalog == nil)
		for _, b := range source.Bundles {
			require.True(t, b.CSV != nil || !b.Installable())
		}
	})
}
