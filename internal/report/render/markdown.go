package render

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/olmconform/olmconform/internal/report"
)

// detailedFailures keeps summary.md within what CI systems display, when nearly everything fails.
const detailedFailures = 25

func writeMarkdown(w io.Writer, r *report.Report) error {
	fmt.Fprintf(w, "# olmconform: %s\n\n", markdownText(cmp.Or(r.Subject, r.Target.Name)))
	if tried := r.Tried(); tried != "" {
		fmt.Fprintf(w, "%s\n\n", tried)
	}
	fmt.Fprintf(w, "**%s**\n\n", r.Summary)
	facts := mapped(conditions(r), func(f Fact) string { return f.Label + ": " + markdownText(f.Text) })
	fmt.Fprintf(w, "%s\n\n", strings.Join(facts, " · "))

	profiles := table{title: "Profiles", header: []string{"Profile", "Verdict", "Scenarios"}}
	for _, p := range r.Profiles {
		profiles.add(p.Name, p.Standing(), p.Detail())
	}
	bugs := table{title: "Bugs", header: []string{"Bug", "Verdict", "Evidence"}, links: map[string]string{}}
	for _, bug := range r.Bugs {
		if bug.Founding || bug.Verdict == report.Present {
			bugs.add(bug.ID, bug.Verdict.Words(), bug.Detail())
			bugs.links[bug.ID] = report.BugURL(bug.ID)
		}
	}
	byArea := table{title: "Areas", header: []string{"Area", "Scenarios"}}
	for _, area := range areas(r) {
		byArea.add(area.Name, area.Summary().String())
	}
	exceptions := table{title: "Known failures and skips", header: []string{"Scenario", "Status", "Why"}}
	warnings := table{title: "Warnings", header: []string{"Scenario", "Warning"}}
	failures := table{title: "Failures", header: exceptions.header}
	for _, s := range r.Scenarios {
		switch {
		case s.FailsRun():
			failures.add(s.Name, s.Status.Words(), s.Headline())
		case s.Status != report.Passed:
			exceptions.add(s.Name, s.Status.Words(), cmp.Or(s.Reason, s.Headline()))
		}
		for _, warning := range s.Warnings {
			warnings.add(s.Name, warning)
		}
	}
	for _, t := range append(explorationTables(r), failures) {
		t.printMarkdown(w)
	}
	printFailureBlocks(w, r.Failures())
	for _, law := range r.BrokenLaws() {
		printBlock(w, func(w io.Writer) { PrintBreaches(w, r, law) })
	}
	for _, t := range []table{profiles, lawTable(r), bugs, byArea, exceptions, warnings} {
		t.printMarkdown(w)
	}
	return nil
}

func printFailureBlocks(w io.Writer, failures []report.Scenario) {
	for i, s := range failures {
		if i == detailedFailures {
			fmt.Fprintf(w, "report.html has the other %d.\n\n", len(failures)-i)
			return
		}
		printBlock(w, func(w io.Writer) { PrintFailure(w, s) })
	}
}

// printBlock prints an indented code block, which unlike a fenced one no text can close.
func printBlock(w io.Writer, content func(io.Writer)) {
	var text strings.Builder
	content(&text)
	for line := range strings.Lines(text.String()) {
		fmt.Fprint(w, "    ", line)
	}
	fmt.Fprintln(w)
}
