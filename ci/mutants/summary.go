package main

import (
	_ "embed"
	"fmt"
	"io"
	"strings"

	"sigs.k8s.io/yaml"
)

const survivorsFile = "ci/mutants/survivors.yaml"

//go:embed survivors.yaml
var survivorsSource []byte

// An excuse says why no scenario kills a mutant.
type excuse struct {
	Mutant string `json:"mutant"`
	Reason string `json:"reason"`
	// Equivalent is true if no user could tell the mutant from the reference.
	Equivalent bool `json:"equivalent"`
}

func loadExcuses(source []byte) (map[string]excuse, error) {
	var list []excuse
	if err := yaml.UnmarshalStrict(source, &list); err != nil {
		return nil, fmt.Errorf("%s: %w", survivorsFile, err)
	}
	excuses := map[string]excuse{}
	for _, e := range list {
		if _, twice := excuses[e.Mutant]; twice || e.Reason == "" {
			return nil, fmt.Errorf("%s: %q needs one entry, with a reason", survivorsFile, e.Mutant)
		}
		excuses[e.Mutant] = e
	}
	return excuses, nil
}

// summarize prints each mutant's verdict and the counts, and returns the exit status.
func (c *campaign) summarize(out io.Writer, mutants []*mutant) int {
	count, equivalent, unexplained := map[verdict]int{}, 0, 0
	lines := map[verdict]string{}
	for _, m := range mutants {
		v, left := c.judge(m)
		t := c.state.trialOf(m)
		e, isExcused := c.excuses[m.id]
		var detail string
		switch {
		case v == killed:
			detail = fmt.Sprintf("by %s at: %s", t.Killer[:strings.LastIndex(t.Killer, " ")], t.How)
		case v == survived && isExcused:
			detail = e.Reason
			if e.Equivalent {
				equivalent++
			}
		case v == survived && len(t.Passed) == 0:
			unexplained, detail = unexplained+1, "NO REASON GIVEN: no scenario reaches it"
		case v == survived:
			unexplained, detail = unexplained+1, fmt.Sprintf("NO REASON GIVEN: %d scenarios passed", len(t.Passed))
		case v == notJudged:
			detail = t.Faults[len(t.Faults)-1]
		default:
			detail = fmt.Sprintf("%d scenarios passed, %d to go", len(t.Passed), len(left))
		}
		count[v]++
		lines[v] += fmt.Sprintf("%s: %s\n    %s:%d, %s\n", v, m.id, m.file, m.line, detail)
	}
	fmt.Fprint(out, lines[killed], lines[open], lines[notJudged], lines[survived])
	fmt.Fprintf(out, "\nOf %d mutants, %d killed, %d survived (%d equivalent, %d with no reason), %d not judged, %d open.\n",
		len(mutants), count[killed], count[survived], equivalent, unexplained, count[notJudged], count[open])
	switch {
	case unexplained > 0:
		fmt.Fprintf(out, "Write a scenario for each survivor, or give a reason in %s.\n", survivorsFile)
		return exitSurvivors
	case count[open] > 0:
		fmt.Fprintln(out, "The same command goes on from here.")
		return exitUnfinished
	}
	return 0
}
