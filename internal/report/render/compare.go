package render

import (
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
	tables []table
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
	scenarios := section("Scenarios", "Scenario", differing, scenarioFacts)
	if !all {
		scenarios.title, scenarios.header[0] = "Scenarios that differ", "Scenario that differs"
	}
	return Comparison{[]table{
		section("Runs", "Run", every, runFacts),
		section("Profiles", "Profile", every, profileFacts),
		section("Areas", "Area", every, areaFacts),
		section("Bugs", "Bug", differing, bugFacts),
		scenarios,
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
	for _, area := range areas(r) {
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
	for _, bug := range shownBugs(r) {
		facts = append(facts, Fact{bug.ID, bug.Verdict.Words()})
	}
	return facts
}

func scenarioFacts(r *report.Report) (facts []Fact) {
	statuses := map[string]report.Status{}
	for _, s := range r.Scenarios {
		statuses[s.ID] = s.Status
	}
	for _, id := range slices.Sorted(maps.Keys(statuses)) {
		facts = append(facts, Fact{id, statuses[id].Words()})
	}
	return facts
}
