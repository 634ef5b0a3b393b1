package check_test

import (
	"cmp"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/olmconform/olmconform/internal/commands/check"
	"github.com/olmconform/olmconform/internal/report"
	"github.com/olmconform/olmconform/internal/spec/scenario"
	"github.com/olmconform/olmconform/steps"
)

// edit replaces text in one file, which need not exist.
type edit struct{ file, old, replacement string }

// variant copies a folder of the test data to a folder called name, and edits it.
func variant(t *testing.T, sample, name string, edits ...edit) string {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "é $(x) 'y'", name)
	require.NoError(t, os.CopyFS(dir, os.DirFS(filepath.Join("testdata", sample))))
	for _, e := range edits {
		text, _ := os.ReadFile(filepath.Join(dir, e.file))
		require.Contains(t, string(text), e.old)
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, e.file)), 0o700))
		require.NoError(t, os.WriteFile(filepath.Join(dir, e.file), []byte(strings.ReplaceAll(string(text), e.old, e.replacement)), 0o600))
	}
	return dir
}

const (
	oldCSV, oldCRD = "1.0.0/manifests/csv.yaml", "1.0.0/manifests/crd.yaml"
	newCSV, newCRD = "2.0.0/manifests/csv.yaml", "2.0.0/manifests/crd.yaml"
	loneCSV        = "manifests/csv.yaml"
)

// copyOf writes the sample's newer bundle into a folder, with some texts replaced.
func copyOf(dir string, oldAndNew ...string) (edits []edit) {
	for _, file := range []string{loneCSV, "manifests/crd.yaml", "metadata/annotations.yaml"} {
		text, _ := os.ReadFile(filepath.Join("testdata/lantern/2.0.0", file))
		edits = append(edits, edit{filepath.Join(dir, file), "", strings.NewReplacer(oldAndNew...).Replace(string(text))})
	}
	return edits
}

// release adds a version to the sample. It replaces another, unless that is "".
func release(version, replaces string) []edit {
	if replaces != "" {
		replaces = "replaces: lantern.v" + replaces
	}
	return copyOf(version, "2.0.0", version, "replaces: lantern.v1.0.0", replaces)
}

func needs(packageName string) edit {
	dependency := "{type: olm.package, value: {packageName: " + packageName + ", version: 1.0.0}}"
	return edit{"metadata/dependencies.yaml", "", "dependencies: [" + dependency + "]"}
}

func plan(t *testing.T, options check.Options) []scenario.Scenario {
	t.Helper()
	options.Progress = io.Discard
	loaded, err := check.Load(t.Context(), options)
	require.NoError(t, err)
	return loaded.Plan().Scenarios
}

func ids(scenarios []scenario.Scenario) []string {
	var all []string
	for _, s := range scenarios {
		all = append(all, s.ID)
	}
	return all
}

func TestWhatIsPlanned(t *testing.T) {
	lone := []string{
		"valid/catalog", "valid/lantern.v2.0.0", "valid/lantern.v2.0.0-examples",
		"install/lantern.v2.0.0-OwnNamespace", "guarantees/lantern.v2.0.0",
	}
	assert.Equal(t, lone, ids(plan(t, check.Options{Subjects: []string{"testdata/lantern/2.0.0"}})))
	assert.Equal(t, lone, ids(plan(t, check.Options{Subjects: []string{"testdata/lantern/2.0.0", "testdata/lantern/2.0.0"}})))

	withEarlier := plan(t, check.Options{Subjects: []string{"testdata/lantern/2.0.0"}, Catalogs: []string{"testdata"}})
	assert.Equal(t, append(lone, "upgrade/lantern.v1.0.0-to-lantern.v2.0.0"), ids(withEarlier))

	for _, id := range ids(plan(t, check.Options{Subjects: []string{"testdata"}, Packages: []string{"oil"}})) {
		assert.NotContains(t, id, "lantern")
	}
	_, err := check.Load(t.Context(), check.Options{Subjects: []string{"testdata"}, Packages: []string{"oyl"}})
	require.ErrorContains(t, err, `no package "oyl"`)
}

func TestACheckIsWrittenInTheVocabulary(t *testing.T) {
	require.NoError(t, steps.Lint(plan(t, check.Options{
		Subjects: []string{variant(t, "lantern", "a \"b\"\n")}, Platform: check.OpenShift,
		Prerequisites: []string{"testdata/settings.yaml"},
	})))
}

func TestTheLastUpgradeIsTriedAloneAndAFaultyOneHidesNoOther(t *testing.T) {
	dir := variant(t, "lantern", "history", slices.Concat(release("3.0.0", "2.0.0"), release("4.0.0", "3.0.0"),
		[]edit{{oldCSV, "app: lantern", "app: old"}})...)
	upgrades := slices.DeleteFunc(plan(t, check.Options{Subjects: []string{dir}}), func(s scenario.Scenario) bool {
		return !s.Has(report.TagUpgrade)
	})
	require.Equal(t, []string{
		"upgrade/lantern.v1.0.0-to-lantern.v2.0.0", "upgrade/lantern.v2.0.0-to-lantern.v4.0.0", "upgrade/lantern.v3.0.0-to-lantern.v4.0.0",
	}, ids(upgrades))
	assert.False(t, check.NeedsCluster(upgrades[0]))
	assert.True(t, upgrades[2].Has(report.TagLatest))
}

// olmconform runs the built program, and returns its exit status, its report and what it printed.
func olmconform(t *testing.T, args ...string) (int, *report.Report, string) {
	t.Helper()
	if os.Getenv("OLMCONFORM") == "" {
		t.Skip("needs $OLMCONFORM, the built olmconform program")
	}
	t.Parallel()
	dir := t.TempDir()
	command := exec.CommandContext(t.Context(), os.Getenv("OLMCONFORM"), append(args, "--report-dir", dir)...)
	output, _ := command.CombinedOutput()
	r, err := report.Read(dir)
	require.NoError(t, err, "%s", output)
	return command.ProcessState.ExitCode(), r, string(output)
}

// assertResults matches each listed scenario's status, cause and warnings with a pattern. The others must have passed,
// unless a failure kept them from being tried.
func assertResults(t *testing.T, r *report.Report, want map[string]string) {
	t.Helper()
	want = maps.Clone(want)
	for _, s := range r.Scenarios {
		id := strings.TrimPrefix(s.ID, "x-y-")
		pattern := cmp.Or(want[id], "^passed|^skipped not tried")
		assert.Regexp(t, "(?s)"+pattern, string(s.Status)+" "+s.Headline()+" "+strings.Join(s.Warnings, " "), id)
		delete(want, id)
	}
	assert.Empty(t, want, "these did not run")
}

func TestSeveralSubjectsAreEachJudgedAlone(t *testing.T) {
	const monitor = "{apiVersion: monitoring.coreos.com/v1, kind: ServiceMonitor, metadata: {name: lantern}, spec: {}}"
	const role = "{apiVersion: rbac.authorization.k8s.io/v1beta1, kind: Role, metadata: {name: old}, spec: {}}"
	status, r, _ := olmconform(t, "check", "--catalog", "testdata/oil", "--tags", "not @guarantees",
		variant(t, "lantern/2.0.0", "lone", needs("oil"), edit{"manifests/monitor.yaml", "", "---\n" + monitor},
			edit{"manifests/role.yaml", "", "---\n" + role}),
		variant(t, "lantern/2.0.0", "future", edit{loneCSV, "1.25.0", "9.0.0"}),
		variant(t, "lantern/2.0.0", "unmet", needs("matches")),
		variant(t, "lantern", "stranded", edit{newCSV, "replaces: lantern.v1.0.0", "replaces: lantern.v1.0.1"}),
		variant(t, "lantern/2.0.0", "crd-missing", edit{"manifests/crd.yaml", "wicks", "others"}),
		variant(t, "lantern", "version-dropped", edit{newCRD, "name: v1", "name: v2"}, edit{newCSV, "version: v1}", "version: v2}"},
			edit{newCSV, "example.com/v1", "example.com/v2"}),
	)
	assert.Equal(t, 1, status)
	assertResults(t, r, map[string]string{
		"lone/valid/lantern.v2.0.0":                                `^passed.*upstream OLM takes for rbac.authorization.k8s.io/v1`,
		"lone/install/lantern.v2.0.0-OwnNamespace":                 `^passed.*a stand-in CRD`,
		"future/install/lantern.v2.0.0-OwnNamespace":               `^skipped.*not checkable: .* needs Kubernetes 9.0.0`,
		"unmet/install/lantern.v2.0.0-OwnNamespace":                `^failed.*does not resolve.*matches`,
		"stranded/valid/catalog":                                   `^failed.*multiple channel heads.*lantern.v1.0.0`,
		"crd-missing/valid/lantern.v2.0.0":                         `^failed.*owns the CRD wicks.example.com`,
		"version-dropped/upgrade/lantern.v1.0.0-to-lantern.v2.0.0": `^failed.*InstallPlan failed.*wicks.example.com.*v1`,
	})
}

func TestAFeatureCanWriteAndReadAnyKind(t *testing.T) {
	_, r, _ := olmconform(t, "run", "testdata/objects.feature")
	assertResults(t, r, map[string]string{
		"changed": "^passed", "deleted": "^passed", "other-value": "^failed.*colour: amber", "misspelt": `^failed.*unknown field "date"`,
		"not-ours": "^skipped.*already has the ClusterRole cluster-admin",
	})
}

func TestAFeatureCanLoadBundlesFromDisk(t *testing.T) {
	dir := variant(t, ".", "features")
	for _, csv := range []string{"lantern/1.0.0/manifests/csv.yaml", "lantern/2.0.0/manifests/csv.yaml"} {
		text, err := os.ReadFile(filepath.Join(dir, csv))
		require.NoError(t, err)
		// Real CSVs are often not named after their package.
		require.NoError(t, os.WriteFile(filepath.Join(dir, csv), []byte(strings.ReplaceAll(string(text), "lantern.v", "lamp-")), 0o600))
	}
	status, _, output := olmconform(t, "run", filepath.Join(dir, "upgrade.feature"))
	assert.Equal(t, 0, status, output)
}

func TestAFeatureThatLoadsFromDiskIsLinted(t *testing.T) {
	for want, change := range map[string]edit{
		"upgrade.feature:5: a scenario that loads bundles from disk needs the tag @exclusive": {"upgrade.feature", "@exclusive", ""},
		"no such file":   {"upgrade.feature", "lantern/1.0.0", "lantern/0.1.0"},
		"is also in":     {"upgrade.feature", `"lantern/1.0.0"`, `"lantern/1.0.0" and "lantern/2.0.0"`},
		"which the bund": {"lantern/2.0.0/manifests/crd.yaml", "wicks", "others"},
		"metadata.name":  {"upgrade.feature", "metadata: {name: first}", "metadata: {}"},
		"either a doc":   {"objects.feature", `the YAML from "settings.yaml" is deleted`, "this YAML is deleted"},
		"settings.yaml:": {"settings.yaml", "  name", "\tname"},
	} {
		scenarios, err := scenario.LoadPaths([]string{variant(t, ".", "features", change)})
		require.NoError(t, err)
		assert.ErrorContains(t, steps.Lint(scenarios), want)
	}
}
