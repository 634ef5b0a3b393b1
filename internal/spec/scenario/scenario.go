// Package scenario reads Gherkin features into single scenarios and selects among them.
package scenario

import (
	"fmt"
	"slices"
	"strings"
)

// Tags with a meaning to the runner.
const (
	IDPrefix  = "@id:"
	Exclusive = "@exclusive"
	Slow      = "@slow"
	// HandOver marks a scenario that names the moment at which the target takes over. Such scenarios run side by side.
	HandOver = "@hand-over"
)

// Core is the profile that conformance needs.
const Core = "core"

// Profiles lists the profiles, from the one that conformance needs to the one that it never does.
var Profiles = []string{Core, "extended", "resilience", "compat", "beyond"}

// Scenario is one runnable scenario: an outline's row has been filled in, and backgrounds prepended.
type Scenario struct {
	ID    string
	Name  string
	Tags  []string
	Area  string
	File  string
	Line  int
	Steps []Step
	// Prose has the lines of all the file's descriptions, in the file's first scenario.
	Prose []Step
}

// Stage is the part of a scenario that a step belongs to, whatever its keyword.
type Stage int

// The stages: Given, When and Then.
const (
	Setup Stage = iota
	Action
	Outcome
)

// Step is one step of a scenario.
type Step struct {
	Stage     Stage
	Text      string
	Table     [][]string
	DocString string
	Line      int
}

// Has reports whether the scenario carries the tag. A row of an outline answers to its own id and
// to the outline's.
func (s Scenario) Has(tag string) bool {
	return slices.Contains(s.Tags, tag) || tag == IDPrefix+s.ID
}

// Profile is the scenario's profile, or "" for a user's scenario that names none.
func (s Scenario) Profile() string {
	for _, profile := range Profiles {
		if s.Has("@" + profile) {
			return profile
		}
	}
	return ""
}

// Location is "file:line".
func (s Scenario) Location() string {
	if s.Line == 0 {
		return s.File // The scenario was generated from that file.
	}
	return fmt.Sprintf("%s:%d", s.File, s.Line)
}

// Keyword is the English keyword of the step at index i.
func (s Scenario) Keyword(i int) string {
	if i > 0 && s.Steps[i-1].Stage == s.Steps[i].Stage {
		return "And"
	}
	return [...]string{Setup: "Given", Action: "When", Outcome: "Then"}[s.Steps[i].Stage]
}

var cellEscaper = strings.NewReplacer(`\`, `\\`, "|", `\|`, "\n", `\n`)

// Gherkin writes the scenario as a feature of its own. godog can neither run one row of an outline
// nor take an order from outside, so it is handed one such feature at a time.
func (s Scenario) Gherkin() string {
	var text strings.Builder
	text.WriteString("Feature: one scenario\n  Scenario: " + strings.ReplaceAll(s.Name, "\n", " ") + "\n")
	for i, step := range s.Steps {
		text.WriteString("    " + s.Keyword(i) + " " + step.Text + "\n")
		for _, row := range step.Table {
			text.WriteString("      |")
			for _, cell := range row {
				text.WriteString(" " + cellEscaper.Replace(cell) + " |")
			}
			text.WriteString("\n")
		}
		if step.DocString != "" {
			text.WriteString("\"\"\"\n" + strings.ReplaceAll(step.DocString, `"""`, `\"\"\"`) + "\n\"\"\"\n")
		}
	}
	return text.String()
}
