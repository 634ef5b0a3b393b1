package features_test

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/olmconform/olmconform/internal/report"
	"github.com/olmconform/olmconform/internal/spec/scenario"
	"github.com/olmconform/olmconform/steps"
)

var update = flag.Bool("update", false, "rewrite the generated pages")

func TestGeneratedPagesAreCurrent(t *testing.T) {
	for path, want := range map[string]string{"../docs/steps.md": steps.Reference(), "../docs/bugs.md": sourceIndex(shipped(t))} {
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

func sourceIndex(all []scenario.Scenario) string {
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
	page.WriteString(indexNotes)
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
