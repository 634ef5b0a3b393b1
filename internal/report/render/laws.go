package render

import (
	"fmt"
	"io"
	"strings"

	"github.com/olmconform/olmconform/internal/report"
	"github.com/olmconform/olmconform/internal/report/plain"
)

// namedScenarios is how many of the further scenarios that show a breach are named.
const namedScenarios = 8

// PrintBreaches prints each way in which a law was broken that is no known failure, with the timeline of one scenario.
func PrintBreaches(w io.Writer, r *report.Report, law report.Law) {
	for _, offence := range r.Offences(law) {
		if offence.Known != "" {
			continue
		}
		first, others := offence.Scenarios[0], mapped(offence.Scenarios[1:], func(s report.Scenario) string { return s.ID })
		if len(others) > namedScenarios {
			others = append(others[:namedScenarios], fmt.Sprintf("and %d more", len(others)-namedScenarios))
		}
		fmt.Fprintf(w, "BROKEN LAW: %s [%s]\n", plain.Line(law.Rule), plain.Line(offence.ID()))
		printFacts(w, present(Fact{"seen", offence.Detail}, Fact{"in", first.ID}, Fact{"at", first.Location},
			Fact{"also in", strings.Join(others, ", ")}))
		printEvidence(w, first)
	}
}

// printLesserBreaches prints a line for each breach that does not fail the run.
func printLesserBreaches(w io.Writer, r *report.Report) {
	for _, law := range r.Laws {
		for _, offence := range r.Offences(law) {
			switch {
			case offence.Known != "":
				fmt.Fprintln(w, plain.Line(fmt.Sprintf("%s: the law %s: %s", report.KnownFailure, offence.ID(), offence.Known)))
			case !law.FailsRun():
				fmt.Fprintln(w, plain.Line(fmt.Sprintf("warning: the law %s: %s: %s", offence.ID(), offence.Scenarios[0].ID, offence.Detail)))
			}
		}
	}
}

// printLawVerdicts names only the laws that were broken.
func printLawVerdicts(w io.Writer, r *report.Report) {
	count := map[report.Status]int{}
	for _, law := range r.Laws {
		count[law.Status]++
	}
	if count[report.Skipped] == len(r.Laws) {
		return
	}
	fmt.Fprintf(w, "\nLaws: %d held, %d broken, %d not judged\n",
		count[report.Passed], count[report.Failed]+count[report.KnownFailure], count[report.Skipped])
	for _, law := range r.Laws {
		if law.BrokenIn != nil {
			fmt.Fprintf(w, "  %s\t%s\t%s\n", plain.Line(law.ID), law.Words(), plain.Line(law.Detail()))
		}
	}
}

func lawTable(r *report.Report) table {
	t := table{title: "Laws", header: []string{"Law", "Verdict", "Evidence"}}
	for _, law := range r.Laws {
		t.add(law.ID, law.Words(), law.Detail())
	}
	return t
}

// lawsForJUnit has a test for each law, which fails exactly when the law fails the run.
func lawsForJUnit(r *report.Report) junitSuite {
	suite := junitSuite{Name: "laws", junitCounts: junitCounts{Tests: len(r.Laws), Time: junitTime(0)}}
	for _, law := range r.Laws {
		c := junitCase{Name: law.Rule + " [" + law.ID + "]", ClassName: suite.Name, Time: junitTime(0)}
		var details strings.Builder
		PrintBreaches(&details, r, law)
		if message := law.Words() + " " + law.Detail(); law.FailsRun() {
			c.Failure = &junitOutcome{Message: message, Type: string(law.Status), Text: details.String()}
			suite.Failures++
		} else if law.Status != report.Passed {
			c.Skipped, c.Output = &junitOutcome{Message: message}, details.String()
			suite.Skipped++
		}
		suite.Cases = append(suite.Cases, c)
	}
	return suite
}
