package features_test

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/olmconform/olmconform/internal/report"
	"github.com/olmconform/olmconform/internal/spec/scenario"
	"github.com/olmconform/olmconform/steps"
)

var update = flag.Bool("update", false, "rewrite the generated pages")

func TestGeneratedPagesAreCurrent(t *testing.T) {
	index := sourceIndex(shipped(t), setAside(t))
	for path, want := range map[string]string{"../docs/steps.md": steps.Reference(), "../docs/bugs.md": index} {
		if *update {
			if err := os.WriteFile(path, []byte(want), 0o644); err != nil {
				t.Fatal(err)
			}
		}
		if got, err := os.ReadFile(path); err != nil || string(got) != want {
			t.Errorf(`%s is out of date; run "make docs" (%v)`, path, err)
		}
	}
}

const indexNotes = "behaviours. Each row states the right behaviour. " +
	"To run the scenarios of one: `olmconform run --slow --tags @gh-2201`.\n" +
	"The mapping of reports and behaviours to scenarios is model-labelled; [Upstream](upstream.md) says how it was checked.\n"

const searchNotes = `
## What was searched

| Source | How far |
|---|---|
| Upstream's history, to August 2026 | Every title that names a Bugzilla or OCPBUGS id, and the titles of its controllers' other fixes |
| The main branch of openshift/operator-framework-olm | Every merge whose title names such an id. Release branches gave a few more ids |
| Upstream's issues and pull requests | A sample: 17 searches by symptom |
| Upstream's test/e2e | The titles of the catalog, subscription, plan and package tests, and the tests that a fix changed |

Bugzilla and Jira themselves were not read. For their ids, the rule comes from the fixing commit or pull request. A fix without a
report is cited by its pull request, and a bug with several ids by one of them.

The reports below have no scenario. Most were judged by their titles alone; [set-aside.yaml](../features/set-aside.yaml) lists them.

| Set aside | Because |
|---|---|
`

// asideGroup is the reports that have no scenario for one reason.
type asideGroup struct {
	Reason  string   `json:"reason"`
	Reports []string `json:"reports"`
}

func setAside(t *testing.T) []asideGroup {
	t.Helper()
	text, err := os.ReadFile("set-aside.yaml")
	if err != nil {
		t.Fatal(err)
	}
	var groups []asideGroup
	if err := yaml.UnmarshalStrict(text, &groups); err != nil {
		t.Fatal(err)
	}
	return groups
}

func TestEachReportIsCitedOrSetAsideOnce(t *testing.T) {
	place := map[string]string{}
	for _, s := range shipped(t) {
		for _, id := range report.BugIDs(s.Tags) {
			place[id] = s.Location()
		}
	}
	for _, group := range setAside(t) {
		for _, id := range group.Reports {
			if report.BugURL(id) == "" {
				t.Errorf("%q in set-aside.yaml is no report's id", id)
			}
			if other, known := place[id]; known {
				t.Errorf("%s is set aside, but is also in %s", id, other)
			}
			place[id] = "set-aside.yaml"
		}
	}
}

func sourceIndex(all []scenario.Scenario, aside []asideGroup) string {
	bugs, behaviours := map[string][]scenario.Scenario{}, map[string][]scenario.Scenario{}
	for _, s := range all {
		for _, id := range report.BugIDs(s.Tags) {
			link := fmt.Sprintf("[%s](%s)", id, report.BugURL(id))
			bugs[link] = append(bugs[link], s)
		}
		for _, tag := range s.Tags {
			if behaviourTag.MatchString(tag) {
				behaviours[tag[1:]] = append(behaviours[tag[1:]], s)
			}
		}
	}
	var page strings.Builder
	page.WriteString("# Bug index\n\n`make docs` writes this page from the features: ")
	fmt.Fprintf(&page, "%d scenarios, for %d public bug reports and %d documented\n", len(all), len(bugs), len(behaviours))
	page.WriteString(indexNotes + searchNotes)
	for _, group := range aside {
		fmt.Fprintf(&page, "| %d | %s |\n", len(group.Reports), group.Reason)
	}
	writeSources(&page, "Bugs", bugs)
	writeSources(&page, "Behaviours", behaviours)
	return page.String()
}

func writeSources(page *strings.Builder, title string, sources map[string][]scenario.Scenario) {
	fmt.Fprintf(page, "\n## %s\n\n| Source | Profile | Scenario | Rule |\n|---|---|---|---|\n", title)
	for _, source := range slices.Sorted(maps.Keys(sources)) {
		label := source
		for _, s := range sources[source] {
			fmt.Fprintf(page, "| %s | %s | [%s](../%s) | %s |\n", label, s.Profile(), s.ID, s.File, s.Name)
			label = ""
		}
	}
}
