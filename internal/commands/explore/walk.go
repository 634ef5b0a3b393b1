package explore

import (
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/olmconform/olmconform/internal/spec/scenario"
)

const restStep = "the target comes to rest"

// move is one step of a walk.
type move struct {
	scenario.Step
	// id tells it from the walk's other moves while that is shrunk.
	id int
	// action names what it does, whatever to. It is empty in the set-up.
	action string
	// rests has the next move wait for the target.
	rests     bool
	exclusive bool
	// at is when it was made, in seconds since the walk began.
	at float64
}

// walk is a set-up and the moves that follow it.
type walk []move

func (w walk) exclusive() bool {
	return slices.ContainsFunc(w, func(m move) bool { return m.exclusive })
}

// keep returns a copy with only the moves wanted.
func (w walk) keep(wanted func(move) bool) walk {
	return slices.DeleteFunc(slices.Clone(w), func(m move) bool { return !wanted(m) })
}

// scenario writes the walk in the ordinary vocabulary. It also returns the index of each move's step.
func (w walk) scenario(id, name string) (s scenario.Scenario, stepOf []int) {
	s = scenario.Scenario{ID: id, Name: name, Area: "walks", File: id}
	if w.exclusive() {
		s.Tags = []string{scenario.Exclusive}
	}
	for i, m := range w {
		stepOf, s.Steps = append(stepOf, len(s.Steps)), append(s.Steps, m.Step)
		if m.rests && m.action != "" && i < len(w)-1 {
			s.Steps = append(s.Steps, scenario.Step{Stage: scenario.Action, Text: restStep})
		}
	}
	return s, stepOf
}

// asserting is the walk as a scenario that ends in the sentence of a law's clause.
func (w walk) asserting(id, name, clause string) scenario.Scenario {
	s, _ := w.scenario(id, name)
	s.Steps = append(s.Steps, scenario.Step{Stage: scenario.Outcome, Text: fmt.Sprintf("the law %q holds", clause)})
	return s
}

// featureText lays a scenario out as a file for people to read. The description must be one line.
func featureText(title, description string, s scenario.Scenario) string {
	var text strings.Builder
	tags := strings.Join(append(slices.Clone(s.Tags), scenario.IDPrefix+s.ID), " ")
	fmt.Fprintf(&text, "Feature: %s\n  # %s\n\n  %s\n  Scenario: %s\n", title, description, tags, s.Name)
	for i, step := range s.Steps {
		fmt.Fprintf(&text, "    %s %s\n", s.Keyword(i), step.Text)
		table := tabwriter.NewWriter(&text, 0, 0, 1, ' ', 0)
		for _, row := range step.Table {
			fmt.Fprintf(table, "      | %s\t|\n", strings.Join(row, "\t| "))
		}
		_ = table.Flush() // A builder takes all that it is given.
	}
	return text.String()
}
