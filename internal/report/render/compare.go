package render

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/olmconform/olmconform/internal/report"
)

// absentCell stands where a report has no result.
const absentCell = "-"

// Comparison sets reports side by side, one column each.
type Comparison struct {
	// Worse lists what has got worse between the first report and the last.
	Worse []report.Regression

	reports         []*report.Report
	bugs, scenarios table
	tables          []table
}

// Compare sets the profiles, areas and founding bugs of reports side by side, then the other bugs and
// the scenarios on which they differ, or every one if all is set.
func Compare(reports []*report.Report, all bool) Comparison {
	labels := columnLabels(reports)
	section := func(title, noun string, keep func(key string, cells []string) bool, facts func(*report.Report) []Fact) table {
		t := table{title: title, header: append([]string{noun}, labels...), links: map[string]string{}}
		keys, cells := align(reports, facts)
		for _, key := range keys {
			if keep(key, cells[key]) {
				t.add(append([]string{key}, cells[key]...)...)
				t.links[key] = report.BugURL(key)
			}
		}
		return t
	}
	every := func(string, []string) bool { return true }
	differing := func(key string, cells []string) bool {
		return all || report.IsFounding(key) || len(slices.Compact(slices.Clone(cells))) > 1
	}
	bugs := section("Bugs", "Bug", differing, bugFacts)
	scenarios := section("Scenarios", "Scenario", differing, scenarioFacts)
	if !all {
		scenarios.title, scenarios.header[0] = "Scenarios that differ", "Scenario that differs"
	}
	worse := report.Regressions(reports[0], reports[len(reports)-1])
	regressions := table{title: "Got worse", header: []string{"Got worse", labels[0], labels[len(labels)-1]}}
	for _, r := range worse {
		regressions.add(r.ID, cmp.Or(r.Before.Words(), absentCell), cmp.Or(r.After.Words(), absentCell))
	}
	return Comparison{Worse: worse, reports: reports, bugs: bugs, scenarios: scenarios, tables: []table{
		section("Runs", "Run", every, runFacts),
		section("Profiles", "Profile", every, profileFacts),
		section("Areas", "Area", every, areaFacts),
		bugs,
		scenarios,
		regressions,
	}}
}

// PrintText prints the comparison in aligned columns.
func (c Comparison) PrintText(w io.Writer) {
	for _, t := range c.tables {
		t.printText(w)
	}
}

// PrintMarkdown prints the comparison as Markdown tables.
func (c Comparison) PrintMarkdown(w io.Writer) {
	for _, t := range c.tables {
		t.printMarkdown(w)
	}
}

// PrintJSON prints the comparison for programs. A row has a value for each report, or null.
func (c Comparison) PrintJSON(w io.Writer) error {
	type run struct {
		SuiteVersion string           `json:"suiteVersion,omitempty"`
		Target       report.Target    `json:"target"`
		Cluster      report.Cluster   `json:"cluster"`
		Summary      report.Summary   `json:"summary"`
		Profiles     []report.Profile `json:"profiles,omitempty"`
	}
	comparison := struct {
		Runs      []run                `json:"runs"`
		Bugs      map[string][]*string `json:"bugs"`
		Scenarios map[string][]*string `json:"scenarios"`
		Worse     []report.Regression  `json:"worse"`
	}{Bugs: c.bugs.byFirstCell(), Scenarios: c.scenarios.byFirstCell(), Worse: append([]report.Regression{}, c.Worse...)}
	for _, r := range c.reports {
		comparison.Runs = append(comparison.Runs, run{r.SuiteVersion, r.Target, r.Cluster, r.Summary, r.Profiles})
	}
	return printJSON(w, comparison)
}

// byFirstCell spells statuses and verdicts as report.json does.
func (t table) byFirstCell() map[string][]*string {
	rows := map[string][]*string{}
	for _, row := range t.rows {
		for _, cell := range row[1:] {
			var value *string
			if cell != absentCell {
				value = new(strings.ReplaceAll(cell, " ", "-"))
			}
			rows[row[0]] = append(rows[row[0]], value)
		}
	}
	return rows
}

// align returns the labels that any report has, in the order first seen, and a cell for each report.
func align(reports []*report.Report, facts func(*report.Report) []Fact) (labels []string, cells map[string][]string) {
	cells = map[string][]string{}
	for column, r := range reports {
		for _, fact := range facts(r) {
			if cells[fact.Label] == nil {
				labels = append(labels, fact.Label)
				cells[fact.Label] = slices.Repeat([]string{absentCell}, len(reports))
			}
			cells[fact.Label][column] = fact.Text
		}
	}
	return labels, cells
}

// columnLabels names each report by its target, adding the cluster and then a number where needed.
func columnLabels(reports []*report.Report) []string {
	distinct := func(labels []string) bool {
		return len(slices.Compact(slices.Sorted(slices.Values(labels)))) == len(labels)
	}
	labels := mapped(reports, func(r *report.Report) string { return r.Target.Name })
	if distinct(labels) {
		return labels
	}
	if onCluster := mapped(reports, func(r *report.Report) string { return r.Target.Name + " on " + r.Cluster.Kind }); distinct(onCluster) {
		return onCluster
	}
	for i := range labels {
		labels[i] += fmt.Sprintf(" (%d)", i+1)
	}
	return labels
}

func runFacts(r *report.Report) []Fact {
	facts := slices.DeleteFunc(conditions(r), func(f Fact) bool { return f.Label == "Target" })
	return append(facts, Fact{"Result", report.Summarize(r.Scenarios).String()})
}

func profileFacts(r *report.Report) (facts []Fact) {
	for _, p := range r.Profiles {
		facts = append(facts, Fact{p.Name, fmt.Sprintf("%s (%d/%d)", p.Standing(), p.Summary.Passed, p.Summary.Total()+p.NotRun)})
	}
	return facts
}

func areaFacts(r *report.Report) (facts []Fact) {
	for _, area := range slices.SortedFunc(slices.Values(areas(r)), func(a, b area) int { return strings.Compare(a.Name, b.Name) }) {
		sum := area.Summary()
		text := fmt.Sprintf("%d/%d", sum.Passed, sum.Total())
		if exceptions := sum.Exceptions(); exceptions != nil {
			text += " (" + strings.Join(exceptions, ", ") + ")"
		}
		facts = append(facts, Fact{area.Name, text})
	}
	return facts
}

func bugFacts(r *report.Report) (facts []Fact) {
	for _, bug := range r.Bugs {
		facts = append(facts, Fact{bug.ID, bug.Verdict.Words()})
	}
	return facts
}

func scenarioFacts(r *report.Report) (facts []Fact) {
	statuses := r.Statuses()
	for _, id := range slices.Sorted(maps.Keys(statuses)) {
		facts = append(facts, Fact{id, statuses[id].Words()})
	}
	return facts
}
