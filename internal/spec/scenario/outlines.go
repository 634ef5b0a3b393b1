package scenario

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	messages "github.com/cucumber/messages/go/v34"

	"github.com/olmconform/olmconform/internal/spec/phrase"
)

// The limits on what a file may come to once its outlines are filled in and its backgrounds repeated.
const (
	maxScenarios     = 10000
	maxExpandedBytes = 16 << 20
	maxColumns       = 100
	// textOverhead is roughly what a step, a cell or a tag takes beyond its text.
	textOverhead = 64
)

var placeholder = regexp.MustCompile(`<([\pL][\pL\pN _-]*)>`)

// expansion adds up what a feature will come to, before anything is expanded.
type expansion struct {
	reader           *reader
	scenarios, bytes int
}

// checkOutlines refuses a feature that is too large, and an outline that would not test what it says.
func (r *reader) checkOutlines(feature *messages.Feature) error {
	e := expansion{reader: r}
	shared := tagTexts(feature.Tags)
	for _, child := range feature.Children {
		shared = append(shared, backgroundTexts(child.Background)...)
		if err := e.add(child.Scenario, shared); err != nil {
			return err
		}
		if child.Rule == nil {
			continue
		}
		inRule := slices.Concat(shared, tagTexts(child.Rule.Tags))
		for _, inner := range child.Rule.Children {
			inRule = append(inRule, backgroundTexts(inner.Background)...)
			if err := e.add(inner.Scenario, inRule); err != nil {
				return err
			}
		}
	}
	return nil
}

// text is a piece of a feature that goes into scenarios.
type text struct {
	value string
	line  int
}

func tagTexts(tags []*messages.Tag) (texts []text) {
	for _, tag := range tags {
		texts = append(texts, text{tag.Name, int(tag.Location.Line)})
	}
	return texts
}

func backgroundTexts(background *messages.Background) []text {
	if background == nil {
		return nil
	}
	return stepTexts(background.Steps)
}

func stepTexts(steps []*messages.Step) (texts []text) {
	for _, step := range steps {
		texts = append(texts, text{step.Text, int(step.Location.Line)})
		if step.DocString != nil {
			texts = append(texts, text{step.DocString.Content + step.DocString.MediaType, int(step.Location.Line)})
		}
		if step.DataTable == nil {
			continue
		}
		for _, row := range step.DataTable.Rows {
			for _, cell := range row.Cells {
				texts = append(texts, text{cell.Value, int(row.Location.Line)})
			}
		}
	}
	return texts
}

func (e *expansion) add(s *messages.Scenario, shared []text) error {
	if s == nil {
		return nil
	}
	line, steps := int(s.Location.Line), stepTexts(s.Steps)
	all := slices.Concat(shared, tagTexts(s.Tags), steps, []text{{s.Name, line}})
	if len(s.Examples) == 0 {
		if slices.Contains(e.reader.dialect.ScenarioOutlineKeywords(), s.Keyword) {
			return e.reader.errorAt(line, "the outline has no Examples", "")
		}
		return e.count(line, all, 1, 0, 0)
	}
	for _, examples := range s.Examples {
		line = int(examples.Location.Line)
		if len(examples.TableBody) == 0 {
			return e.reader.errorAt(line, "the Examples need a table with a header and at least one row", "")
		}
		if len(examples.TableHeader.Cells) > maxColumns {
			return e.reader.errorAt(line, fmt.Sprintf("the Examples may have at most %d columns", maxColumns), "")
		}
		columns, longest, err := e.measure(examples)
		if err != nil {
			return err
		}
		if err := e.count(line, slices.Concat(all, tagTexts(examples.Tags)), len(examples.TableBody), len(columns), longest); err != nil {
			return err
		}
		if err := e.checkPlaceholders(steps, columns); err != nil {
			return err
		}
	}
	return nil
}

// measure also refuses a cell that could make a placeholder. Gherkin would fill that in too, without bound.
func (e *expansion) measure(examples *messages.Examples) (columns []string, longest int, err error) {
	for _, cell := range examples.TableHeader.Cells {
		columns = append(columns, cell.Value)
	}
	for _, row := range examples.TableBody {
		for i, cell := range row.Cells {
			longest = max(longest, len(cell.Value))
			namesIt := func(column string) bool { return strings.Contains(cell.Value, "<"+column+">") }
			if strings.Contains(cell.Value, "<") && slices.ContainsFunc(columns[i+1:], namesIt) {
				return nil, 0, e.reader.errorAt(int(row.Location.Line), "a cell may not hold another column's placeholder", "")
			}
		}
	}
	return columns, longest, nil
}

func (e *expansion) count(line int, texts []text, rows, columns, longestCell int) error {
	e.scenarios += rows
	for _, t := range texts {
		// Gherkin goes over each text once for each column.
		e.bytes += rows * (textOverhead + columns + len(t.value) + strings.Count(t.value, "<")*longestCell)
	}
	if e.scenarios > maxScenarios || e.bytes > maxExpandedBytes {
		const limits = "a file may come to at most %d scenarios and %d MiB, with its outlines filled in"
		return e.reader.errorAt(line, fmt.Sprintf(limits, maxScenarios, maxExpandedBytes>>20), "")
	}
	return nil
}

func (e *expansion) checkPlaceholders(steps []text, columns []string) error {
	for _, t := range steps {
		for _, match := range placeholder.FindAllStringSubmatch(t.value, -1) {
			if !slices.Contains(columns, match[1]) {
				return e.reader.errorAt(t.line, fmt.Sprintf("the Examples have no column %q", match[1]), phrase.Nearest(match[1], columns))
			}
		}
	}
	return nil
}
