package render

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/olmconform/olmconform/internal/report"
	"github.com/olmconform/olmconform/internal/report/plain"
)

// shownChanges is how much of a timeline a terminal gets. The reports have all of it.
const shownChanges = 40

func printSummary(w io.Writer, r *report.Report) {
	if tried := r.Tried(); tried != "" {
		fmt.Fprintln(w, tried)
	}
	fmt.Fprintf(w, "%s in %.1f s: %s (target %s, cluster %s)\n",
		plain.Count(r.Summary.Total(), "scenario"), r.Seconds, r.Summary, plain.Line(r.Target.Name), plain.Line(r.Cluster.Kind))
}

// Print prints the failures, then whatever else did not simply pass, and the verdicts.
func Print(w io.Writer, r *report.Report) {
	for _, s := range r.Failures() {
		PrintFailure(w, s)
	}
	for _, law := range r.BrokenLaws() {
		PrintBreaches(w, r, law)
	}
	for _, s := range r.Scenarios {
		if s.FailsRun() {
			continue
		}
		if s.Status != report.Passed {
			fmt.Fprintln(w, plain.Line(fmt.Sprintf("%s: %s: %s", s.Status, s.ID, s.Reason)))
		}
		for _, warning := range s.Warnings {
			fmt.Fprintln(w, plain.Line(fmt.Sprintf("warning: %s: %s", s.ID, warning)))
		}
	}
	printLesserBreaches(w, r)
	printSummary(w, r)
	printVerdicts(w, r)
	if r.Exploration != nil {
		printExploration(w, r.Exploration)
	}
}

// printVerdicts prints the profiles, and last a line for each founding bug.
func printVerdicts(w io.Writer, r *report.Report) {
	table := newTable(w)
	if len(r.Profiles) > 0 {
		fmt.Fprintln(table, "\nProfiles:")
	}
	for _, p := range r.Profiles {
		fmt.Fprintf(table, "  %s\t%s\t%s\n", p.Name, p.Standing(), p.Detail())
	}
	printLawVerdicts(table, r)
	others := map[report.Verdict][]string{}
	for _, bug := range r.Bugs {
		if !bug.Founding {
			others[bug.Verdict] = append(others[bug.Verdict], bug.ID)
		}
	}
	if len(others) > 0 {
		fmt.Fprintf(table, "\nOther bugs: %d absent, %d present, %d not judged\n",
			len(others[report.Absent]), len(others[report.Present]), len(others[report.NotJudged]))
	}
	if len(others[report.Present]) > 0 {
		fmt.Fprintf(table, "  present: %s\n", strings.Join(others[report.Present], ", "))
	}
	if slices.ContainsFunc(r.Bugs, func(bug report.Bug) bool { return bug.Founding }) {
		fmt.Fprintln(table, "\nFounding bugs:")
	}
	for _, bug := range r.Bugs {
		if bug.Founding {
			fmt.Fprintf(table, "  %s\t%s\t%s (%s)\n", bug.ID, bug.Verdict.Words(), bug.Title, bug.Detail())
		}
	}
	_ = table.Flush()
}

// PrintFailure prints why the scenario did not pass: the step, what was wanted and last seen, the
// timeline of the objects involved, and how to run it again.
func PrintFailure(w io.Writer, s report.Scenario) {
	fmt.Fprintf(w, "%s: %s [%s]\n", strings.ToUpper(s.Status.Words()), plain.Line(s.Name), plain.Line(s.ID))
	printFacts(w, resultFacts(s))
	printEvidence(w, s)
}

func printEvidence(w io.Writer, s report.Scenario) {
	if len(s.Timeline) > 0 {
		fmt.Fprintln(w, "  timeline:")
	}
	shown := s.Timeline
	if len(shown) > shownChanges {
		shown = eventfulChanges(shown)
		shown = shown[max(0, len(shown)-shownChanges):]
		fmt.Fprintf(w, "    (%s left out; report.html has all)\n", plain.Count(len(s.Timeline)-len(shown), "change"))
	}
	table := newTable(w)
	for _, change := range shown {
		fmt.Fprintf(table, "    %6.2f s\t%s\t%s\n", change.At, plain.Line(change.Object), plain.Line(change.State))
	}
	_ = table.Flush()
	printFacts(w, present(Fact{"evidence", s.Evidence}, Fact{"rerun", s.Rerun}))
}

// Fact is one labelled line of a scenario's result.
type Fact struct{ Label, Text string }

// resultFacts returns what is known about the scenario's result, in the order in which it is shown.
func resultFacts(s report.Scenario) []Fact {
	step := Fact{"step", s.FailedStep}
	if s.FailedInSetup {
		step.Label = "set-up"
	}
	facts := []Fact{{"at", s.Location}, step, {"wanted", s.Wanted}, {"last seen", s.LastSeen}, {"reason", s.Reason}}
	if s.Runs > 1 {
		facts = append(facts, Fact{"runs", fmt.Sprintf("%d of %d failed", s.FailedRuns, s.Runs)})
	}
	for _, breach := range s.Breaches {
		facts = append(facts, Fact{"broke", breach.ID() + ": " + breach.Detail})
	}
	for _, warning := range s.Warnings {
		facts = append(facts, Fact{"warning", warning})
	}
	return present(facts...)
}

func present(facts ...Fact) []Fact {
	return slices.DeleteFunc(facts, func(fact Fact) bool { return fact.Text == "" })
}

func printFacts(w io.Writer, facts []Fact) {
	for _, fact := range facts {
		label := fact.Label + ":"
		for line := range strings.Lines(fact.Text) {
			fmt.Fprintf(w, "  %-10s %s\n", label, plain.Line(strings.TrimRight(line, "\r\n")))
			label = ""
		}
	}
}

func newTable(w io.Writer) *tabwriter.Writer { return tabwriter.NewWriter(w, 0, 0, 2, ' ', 0) }

// conditions returns the circumstances of the run.
func conditions(r *report.Report) []Fact {
	facts := []Fact{
		{"Error", r.Error}, {"Checked", r.Subject}, {"Target", r.Target.Name}, {"Target's version", r.Target.Version},
		{"Cluster", r.Cluster.Kind}, {"Kubernetes", r.Cluster.KubernetesVersion}, {"Suite", r.SuiteVersion},
	}
	if r.Shard != nil {
		facts = append(facts, Fact{"Part", fmt.Sprintf("%d/%d", r.Shard.Index, r.Shard.Count)})
	}
	if !r.Started.IsZero() {
		started := r.Started.UTC().Format("2006-01-02 15:04 UTC")
		facts = append(facts, Fact{"Started", started}, Fact{"Took", fmt.Sprintf("%.1f s", r.Seconds)})
	}
	settings := r.Settings
	if settings.Concurrency > 0 {
		facts = append(facts, Fact{"Concurrency", fmt.Sprint(settings.Concurrency)}, Fact{"Time scale", fmt.Sprint(settings.TimeScale)})
	}
	if settings.Repeat > 1 {
		facts = append(facts, Fact{"Repeats", fmt.Sprint(settings.Repeat)})
	}
	if settings.Seed != nil {
		facts = append(facts, Fact{"Seed", fmt.Sprint(*settings.Seed)})
	}
	return present(append(facts, Fact{"Filter", settings.Filter})...)
}
