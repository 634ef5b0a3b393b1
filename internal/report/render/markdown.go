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
	fmt.Fprintf(w, "# olmconform: %s\n\n**%s**\n\n", markdownText(cmp.Or(r.Subject, r.Target.Name)), r.Summary)
	facts := mapped(conditions(r), func(f Fact) string { return f.Label + ": " + markdownText(f.Text) })
	fmt.Fprintf(w, "%s\n\n", strings.Join(facts, " · "))

	profiles := table{title: "Profiles", header: []string{"Profile", "Verdict", "Scenarios"}}
	for _, p := range r.Profiles {
		profiles.add(p.Name, p.Standing(), p.Detail())
	}
	bugs := table{title: "Bugs", header: []string{"Bug", "Verdict", "Evidence"}, links: map[string]string{}}
	for _, bug := range shownBugs(r) {
		if bug.Founding || bug.Verdict == report.Present {
			bugs.add(bug.ID, bug.Verdict.Words(), bug.Detail())
			bugs.links[bug.ID] = report.BugURL(bug.ID)
		}
	}
	byArea := table{title: "Areas", header: []string{"Area", "Scenarios"}}
	for _, area := range areas(r) {
		byArea.add(area.Name, area.Summary().String())
	}
	exceptions := table{title: "Not passed", header: []string{"Scenario", "Status", "Why"}}
	warnings := table{title: "Warnings", header: []string{"Scenario", "Warning"}}
	var failures []report.Scenario
	for _, s := range r.Scenarios {
		if s.Status == report.Failed || s.Status == report.Flaky {
			failures = append(failures, s)
		}
		if s.Status == report.KnownFailure {
			exceptions.add(s.Name, s.Status.Words(), cmp.Or(s.Reason, s.Headline()))
		} else if s.Status != report.Passed {
			exceptions.add(s.Name, s.Status.Words(), s.Headline())
		}
		for _, warning := range s.Warnings {
			warnings.add(s.Name, warning)
		}
	}
	for _, t := range []table{profiles, bugs, byArea, exceptions, warnings} {
		t.printMarkdown(w)
	}
	printFailureBlocks(w, failures)
	return nil
}

// printFailureBlocks prints indented code blocks, which unlike fenced ones no text can close.
func printFailureBlocks(w io.Writer, failures []report.Scenario) {
	if len(failures) > 0 {
		fmt.Fprint(w, "## Failures\n\n")
	}
	for i, s := range failures {
		if i == detailedFailures {
			fmt.Fprintf(w, "report.html has the other %d.\n", len(failures)-i)
			return
		}
		var details strings.Builder
		PrintFailure(&details, s)
		for line := range strings.Lines(details.String()) {
			fmt.Fprint(w, "    ", line)
		}
		fmt.Fprintln(w)
	}
}

// shownBugs leaves the bugs out of a check, which judges a bundle and not an implementation.
func shownBugs(r *report.Report) []report.Bug {
	if r.Subject != "" {
		return nil
	}
	return r.Bugs
}
