package render

import (
	"fmt"
	"io"
	"strconv"

	"github.com/olmconform/olmconform/internal/report"
	"github.com/olmconform/olmconform/internal/report/plain"
)

type findingGroup struct {
	title    string
	findings []report.Finding
}

func groupFindings(e *report.Exploration) []findingGroup {
	replaying := findingGroup{title: "Findings"}
	unsteady := findingGroup{title: "Findings that do not replay"}
	untried := findingGroup{title: "Findings that were not replayed, since the exploration ended early"}
	for _, finding := range e.Findings {
		switch {
		case finding.Replays:
			replaying.findings = append(replaying.findings, finding)
		case finding.CutShort:
			untried.findings = append(untried.findings, finding)
		default:
			unsteady.findings = append(unsteady.findings, finding)
		}
	}
	return []findingGroup{replaying, unsteady, untried}
}

func printExploration(w io.Writer, e *report.Exploration) {
	ran := 0
	for _, move := range e.Moves {
		ran += move.Ran
	}
	fmt.Fprintf(w, "\nSeed %d: %s in %s; %d were possible, in %d of %d pairs; %s\n", e.Seed, plain.Count(e.Actions, "action"),
		plain.Count(e.Walks, "walk"), ran, len(e.Pairs), len(e.Moves)*len(e.Moves), plain.Count(len(e.Findings), "finding"))
	for _, group := range groupFindings(e) {
		for i, finding := range group.findings {
			if i == 0 {
				fmt.Fprintf(w, "\n%s:\n", group.title)
			}
			fmt.Fprintf(w, "  %s (%s, from %s)\n    %s\n", plain.Line(finding.File), plain.Count(finding.Steps, "step"),
				plain.Count(finding.Walks, "walk"), plain.Line(finding.Breach.Detail))
		}
	}
}

// explorationTables is empty unless the report is of an exploration.
func explorationTables(r *report.Report) []table {
	e := r.Exploration
	if e == nil {
		return nil
	}
	var tables []table
	for _, group := range groupFindings(e) {
		findings := table{title: group.title, header: []string{"Law", "Seen", "File", "Steps", "Walks"}}
		for _, f := range group.findings {
			findings.add(f.Breach.ID(), f.Breach.Detail, f.File, strconv.Itoa(f.Steps), strconv.Itoa(f.Walks))
		}
		tables = append(tables, findings)
	}
	moves := table{title: "Actions", header: []string{"Action", "Ran", "Passed over", "Followed by"}}
	for _, move := range e.Moves {
		next := ""
		for _, pair := range e.Pairs {
			if pair.First == move.Action {
				next += fmt.Sprintf(", %s (%d)", pair.Then, pair.Ran)
			}
		}
		moves.add(move.Action, strconv.Itoa(move.Ran), strconv.Itoa(move.PassedOver), next[min(2, len(next)):])
	}
	return append(tables, moves)
}
