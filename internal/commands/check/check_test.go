package check_test

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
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
		require.NoError(t, os.WriteFile(filepath.Join(dir, e.file), []byte(strings.ReplaceAll(string(text), e.old, e.replacement)), 0o600))
	}
	return dir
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
	return loaded.Scenarios()
}

func ids(scenarios []scenario.Scenario) []string {
	var all []string
	for _, s := range scenarios {
		all = append(all, s.ID)
	}
	return all
}

func TestWhatIsPlanned(t *testing.T) {
	lone := []string{"valid/catalog", "valid/lantern.v2.0.0", "install/lantern.v2.0.0-OwnNamespace", "guarantees/lantern.v2.0.0"}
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
	require.NoError(t, steps.Lint(plan(t, check.Options{Subjects: []string{variant(t, "lantern", "a \"b\"\n")}})))
}

// olmconform runs the built program, and returns its exit status and its report.
func olmconform(t *testing.T, args ...string) (int, *report.Report) {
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
	return command.ProcessState.ExitCode(), r
}

func TestBundlesBrokenOnPurpose(t *testing.T) {
	const csv, crd = "2.0.0/manifests/csv.yaml", "2.0.0/manifests/crd.yaml"
	const monitor = "{apiVersion: monitoring.coreos.com/v1, kind: ServiceMonitor, metadata: {name: lantern}, spec: {}}"
	status, r := olmconform(t, "check", "--catalog", "testdata/oil",
		"--tags", "@valid or @upgrade or @id:x-y-lone/guarantees/lantern.v2.0.0 or "+
			"@id:x-y-lone/install/lantern.v2.0.0-OwnNamespace or @id:x-y-unmet/install/lantern.v2.0.0-OwnNamespace or "+
			"@id:x-y-future/install/lantern.v2.0.0-OwnNamespace",
		variant(t, "lantern", "selector", edit{csv, "app: lantern", "app: new"}),
		variant(t, "lantern/2.0.0", "lone", needs("oil"), edit{"manifests/monitor.yaml", "", "---\n" + monitor}),
		variant(t, "lantern/2.0.0", "future", edit{"manifests/csv.yaml", "1.25.0", "9.0.0"}),
		variant(t, "lantern/2.0.0", "unmet", needs("matches")),
		variant(t, "lantern", "stranded", edit{csv, "replaces: lantern.v1.0.0", "replaces: lantern.v1.0.1"}),
		variant(t, "lantern/2.0.0", "crd-missing", edit{"manifests/crd.yaml", "wicks", "others"}),
		variant(t, "lantern", "version-dropped", edit{crd, "name: v1,", "name: v2,"}, edit{csv, "version: v1}", "version: v2}"},
			edit{csv, "example.com/v1", "example.com/v2"}),
	)
	assert.Equal(t, 1, status)

	// Every scenario that is not listed must pass.
	want := map[string]string{
		"selector/upgrade/lantern.v1.0.0-to-lantern.v2.0.0":        `^passed.*upstream OLM may not .*gh-952`,
		"lone/install/lantern.v2.0.0-OwnNamespace":                 `^passed.*a stand-in CRD`,
		"future/install/lantern.v2.0.0-OwnNamespace":               `^skipped.*not checkable: .* needs Kubernetes 9.0.0`,
		"unmet/install/lantern.v2.0.0-OwnNamespace":                `^failed.*does not resolve.*matches`,
		"stranded/valid/catalog":                                   `(?s)^failed.*multiple channel heads.*lantern.v1.0.0`,
		"crd-missing/valid/lantern.v2.0.0":                         `^failed.*owns the CRD wicks.example.com`,
		"version-dropped/upgrade/lantern.v1.0.0-to-lantern.v2.0.0": `^failed.*InstallPlan failed.*wicks.example.com.*v1`,
		"lone/guarantees/lantern.v2.0.0":                           `^passed`,
	}
	for _, s := range r.Scenarios {
		id := strings.TrimPrefix(s.ID, "x-y-")
		pattern, listed := want[id]
		if !listed {
			pattern = "^passed"
		}
		assert.Regexp(t, pattern, string(s.Status)+" "+s.Headline()+strings.Join(s.Warnings, " "), id)
		delete(want, id)
	}
	assert.Empty(t, want, "these did not run")
}

func TestAFeatureCanLoadBundlesFromDisk(t *testing.T) {
	dir := variant(t, ".", "features")
	for _, csv := range []string{"lantern/1.0.0/manifests/csv.yaml", "lantern/2.0.0/manifests/csv.yaml"} {
		text, err := os.ReadFile(filepath.Join(dir, csv))
		require.NoError(t, err)
		// Real CSVs are often not named after their package.
		require.NoError(t, os.WriteFile(filepath.Join(dir, csv), []byte(strings.ReplaceAll(string(text), "lantern.v", "lamp-")), 0o600))
	}
	status, r := olmconform(t, "run", filepath.Join(dir, "upgrade.feature"))
	assert.Equal(t, 0, status, r.Scenarios[0].Headline())
}

func TestAFeatureThatLoadsFromDiskIsLinted(t *testing.T) {
	for want, change := range map[string]edit{
		"upgrade.feature:5: a scenario that loads bundles from disk needs the tag @exclusive": {"upgrade.feature", "@exclusive", ""},
		"no such file":   {"upgrade.feature", "lantern/1.0.0", "lantern/0.1.0"},
		"is also in":     {"upgrade.feature", `"lantern/1.0.0"`, `"lantern/1.0.0" and "lantern/2.0.0"`},
		"which the bund": {"lantern/2.0.0/manifests/crd.yaml", "wicks", "others"},
	} {
		scenarios, err := scenario.LoadPaths([]string{variant(t, ".", "features", change)})
		require.NoError(t, err)
		assert.ErrorContains(t, steps.Lint(scenarios), want)
	}
}
