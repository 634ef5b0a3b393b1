package report

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/olmconform/olmconform/internal/report/plain"
)

// shownChanges is how much of a timeline a terminal gets. The reports have all of it.
const shownChanges = 40

func (r *Report) printSummary(w io.Writer) {
	fmt.Fprintf(w, "%s in %.1f s: %s (target %s, cluster %s)\n",
		count(r.Summary.Total(), "scenario"), r.Seconds, r.Summary, plain.Line(r.Target.Name), plain.Line(r.Cluster.Kind))
}

// PrintVerdicts prints the summary, the profiles, and last a line for each founding bug. A check
// judges no implementation, and gets the summary alone.
func (r *Report) PrintVerdicts(w io.Writer) {
	r.printSummary(w)
	if r.Subject != "" {
		return
	}
	table := newTable(w)
	if len(r.Profiles) > 0 {
		fmt.Fprintln(table, "\nProfiles:")
	}
	for _, p := range r.Profiles {
		fmt.Fprintf(table, "  %s\t%s\t%s\n", p.Name, p.Standing(), p.Detail())
	}
	others := map[Verdict][]string{}
	for _, bug := range r.Bugs {
		if !bug.Founding {
			others[bug.Verdict] = append(others[bug.Verdict], bug.ID)
		}
	}
	if len(others) > 0 {
		fmt.Fprintf(table, "\nOther bugs: %d absent, %d present, %d not judged\n",
			len(others[Absent]), len(others[Present]), len(others[NotJudged]))
	}
	if len(others[Present]) > 0 {
		fmt.Fprintf(table, "  present: %s\n", strings.Join(others[Present], ", "))
	}
	fmt.Fprintln(table, "\nFounding bugs:")
	for _, bug := range r.Bugs {
		if bug.Founding {
			fmt.Fprintf(table, "  %s\t%s\t%s (%s)\n", bug.ID, bug.Verdict.Words(), bug.Title, bug.Detail())
		}
	}
	_ = table.Flush()
}

// PrintFailure prints why the scenario did not pass: the step, what was wanted and last seen, the
// timeline of the objects involved, and how to run it again.
func (s Scenario) PrintFailure(w io.Writer) {
	fmt.Fprintf(w, "%s: %s [%s]\n", strings.ToUpper(s.Status.Words()), plain.Line(s.Name), plain.Line(s.ID))
	printFacts(w, s.Facts())
	if len(s.Timeline) > 0 {
		fmt.Fprintln(w, "  timeline:")
	}
	shown := s.Timeline
	if len(shown) > shownChanges {
		shown = eventfulChanges(shown)
		shown = shown[max(0, len(shown)-shownChanges):]
		fmt.Fprintf(w, "    (%s left out; report.html has all)\n", count(len(s.Timeline)-len(shown), "change"))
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

// Facts returns what is known about the scenario's result, in the order in which it is shown.
func (s Scenario) Facts() []Fact {
	step := Fact{"step", s.FailedStep}
	if s.FailedInSetup {
		step.Label = "set-up"
	}
	facts := []Fact{{"at", s.Location}, step, {"wanted", s.Wanted}, {"last seen", s.LastSeen}, {"reason", s.Reason}}
	if s.Runs > 1 {
		facts = append(facts, Fact{"runs", fmt.Sprintf("%d of %d failed", s.FailedRuns, s.Runs)})
	}
	for _, warning := range s.Warnings {
		facts = append(facts, Fact{"warning", warning})
	}
	return present(facts...)
}

func present(facts ...Fact) []Fact {
	var kept []Fact
	for _, fact := range facts {
		if fact.Text != "" {
			kept = append(kept, fact)
		}
	}
	return kept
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

// Words returns the status as it is written in a sentence.
func (s Status) Words() string { return strings.ReplaceAll(string(s), "-", " ") }

func newTable(w io.Writer) *tabwriter.Writer { return tabwriter.NewWriter(w, 0, 0, 2, ' ', 0) }

// Headline says in one line why the scenario did not pass.
func (s Scenario) Headline() string {
	cause := s.Reason
	if s.Wanted != "" {
		cause = "wanted " + s.Wanted + "; last seen " + s.LastSeen
	}
	if s.FailedStep != "" && cause != "" {
		return plain.Line(s.FailedStep + ": " + cause)
	}
	return plain.Line(s.FailedStep + cause)
}

// conditions returns the circumstances of the run.
func (r *Report) conditions() []Fact {
	facts := []Fact{
		{"Checked", r.Subject}, {"Target", r.Target.Name}, {"Cluster", r.Cluster.Kind},
		{"Kubernetes", r.Cluster.KubernetesVersion}, {"Suite", r.SuiteVersion},
	}
	if !r.Started.IsZero() {
		facts = append(facts, Fact{"Started", r.Started.UTC().Format("2006-01-02 15:04 UTC")}, Fact{"Took", fmt.Sprintf("%.1f s", r.Seconds)})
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
