package scenario

import (
	"fmt"
	"path"
	"path/filepath"
	"regexp"
	"strings"

	gherkin "github.com/cucumber/gherkin/go/v42"
	messages "github.com/cucumber/messages/go/v34"

	"github.com/olmconform/olmconform/internal/olm/manifest"
)

// maxLineBytes is within the 64 KiB that Gherkin's scanner can take.
const maxLineBytes = 60000

var (
	lineEnd   = regexp.MustCompile(`\r\n?`)
	notInSlug = regexp.MustCompile(`[^\pL\pN.]+`)
)

// Parse returns the scenarios of one feature file. Errors start with "file:line".
func Parse(file string, content []byte) ([]Scenario, error) {
	newID := (&messages.Incrementing{}).NewId
	text, err := manifest.Text(content)
	if err != nil {
		return nil, fmt.Errorf("%s:1: %w", file, err)
	}
	text = lineEnd.ReplaceAll(text, []byte("\n"))
	r := reader{AstBuilder: gherkin.NewAstBuilder(newID), file: file}
	if line := overlongLine(string(text)); line > 0 {
		return nil, fmt.Errorf("%s:%d: a line may have at most %d bytes", file, line, maxLineBytes)
	}
	document, err := r.read(text)
	if err != nil {
		return nil, err
	}
	if document.Feature == nil {
		return nil, fmt.Errorf("%s:1: the file has no Feature", file)
	}
	if err := r.checkOutlines(document.Feature); err != nil {
		return nil, err
	}
	nodes := indexNodes(document.Feature)
	var scenarios []Scenario
	for _, pickle := range gherkin.Pickles(*document, file, newID) {
		s := fromPickle(file, pickle, nodes)
		if len(s.Steps) == 0 {
			return nil, fmt.Errorf("%s: the scenario has no steps; each starts with Given, When, Then or And", s.Location())
		}
		if overlongLine(s.Gherkin()) > 0 {
			return nil, fmt.Errorf("%s: a line may have at most %d bytes, also once it is filled in", s.Location(), maxLineBytes)
		}
		scenarios = append(scenarios, s)
	}
	if len(scenarios) == 0 {
		return nil, fmt.Errorf("%s:%d: the Feature has no Scenario", file, document.Feature.Location.Line)
	}
	scenarios[0].Prose = r.prose
	return scenarios, nil
}

// overlongLine returns the number of the first line that is too long, or zero.
func overlongLine(text string) int {
	number := 0
	for line := range strings.Lines(text) {
		if number++; len(line) > maxLineBytes {
			return number
		}
	}
	return 0
}

// nodes holds what a pickle knows only by id.
type nodes struct {
	stepLines  map[string]int
	firstCells map[string]string
}

func indexNodes(feature *messages.Feature) nodes {
	n := nodes{stepLines: map[string]int{}, firstCells: map[string]string{}}
	for _, child := range feature.Children {
		n.add(child.Background, child.Scenario)
		if child.Rule != nil {
			for _, inner := range child.Rule.Children {
				n.add(inner.Background, inner.Scenario)
			}
		}
	}
	return n
}

func (n nodes) add(background *messages.Background, scenario *messages.Scenario) {
	var steps []*messages.Step
	if background != nil {
		steps = background.Steps
	}
	if scenario != nil {
		steps = scenario.Steps
		for _, examples := range scenario.Examples {
			for _, row := range examples.TableBody {
				if len(row.Cells) > 0 {
					n.firstCells[row.Id] = row.Cells[0].Value
				}
			}
		}
	}
	for _, step := range steps {
		n.stepLines[step.Id] = int(step.Location.Line)
	}
}

func fromPickle(file string, pickle *messages.Pickle, n nodes) Scenario {
	s := Scenario{Name: pickle.Name, File: file, Line: int(pickle.Location.Line)}
	if folder := path.Base(path.Dir(filepath.ToSlash(file))); folder != "." && folder != "/" {
		s.Area = folder
	}
	seen := map[string]bool{}
	for _, tag := range pickle.Tags {
		if !seen[tag.Name] {
			seen[tag.Name] = true
			s.Tags = append(s.Tags, tag.Name)
		}
		if id, ok := strings.CutPrefix(tag.Name, IDPrefix); ok {
			s.ID = id
		}
	}
	switch {
	case s.ID == "":
		s.ID = fmt.Sprintf("%s:%d", slug(strings.TrimSuffix(file, filepath.Ext(file))), s.Line)
	case len(pickle.AstNodeIds) > 1:
		// A row is named by its first cell, not its position, so that adding a row renames none.
		s.ID += "/" + slug(n.firstCells[pickle.AstNodeIds[1]])
	}
	stage := Setup
	for _, step := range pickle.Steps {
		switch step.Type {
		case messages.PickleStepType_CONTEXT:
			stage = Setup
		case messages.PickleStepType_ACTION:
			stage = Action
		case messages.PickleStepType_OUTCOME:
			stage = Outcome
		}
		parsed := Step{Stage: stage, Text: step.Text, Line: n.stepLines[step.AstNodeIds[0]]}
		parsed.Table, parsed.DocString = arguments(step.Argument)
		s.Steps = append(s.Steps, parsed)
	}
	return s
}

func arguments(argument *messages.PickleStepArgument) (table [][]string, docString string) {
	if argument == nil {
		return nil, ""
	}
	if argument.DocString != nil {
		docString = argument.DocString.Content
	}
	if argument.DataTable != nil {
		for _, row := range argument.DataTable.Rows {
			cells := make([]string, len(row.Cells))
			for i, cell := range row.Cells {
				cells[i] = cell.Value
			}
			table = append(table, cells)
		}
	}
	return table, docString
}

func slug(text string) string {
	return strings.Trim(notInSlug.ReplaceAllString(strings.ToLower(text), "-"), "-.")
}
