package steps

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/olmconform/olmconform/internal/spec/phrase"
	"github.com/olmconform/olmconform/internal/spec/scenario"
)

const maxLintErrors = 20

// Lint checks every step's sentence and table, without a cluster. Errors start with "file:line".
func Lint(scenarios []scenario.Scenario) error {
	var problems []string
	for _, s := range scenarios {
		for _, step := range s.Steps {
			err := cmp.Or(lintStep(step), lintDiskStep(s, step))
			if err == nil {
				continue
			}
			// A background or an outline would repeat the same mistake for each scenario.
			if problem := fmt.Sprintf("%s:%d: %v", s.File, step.Line, err); !slices.Contains(problems, problem) {
				problems = append(problems, problem)
			}
			if len(problems) == maxLintErrors {
				return errors.New(strings.Join(problems, "\n") + "\nand perhaps more")
			}
		}
	}
	if len(problems) > 0 {
		return errors.New(strings.Join(problems, "\n"))
	}
	return nil
}

func lintStep(step scenario.Step) error {
	switch matching := matchingDefinitions(step.Text); len(matching) {
	case 0:
		return unknownStep(step.Text)
	case 1:
		if step.DocString != "" {
			return errors.New("this step takes no doc string")
		}
		_, _, err := matching[0].arguments(step.Text, step.Table)
		return err
	default:
		return fmt.Errorf("the step %q could be %q or %q", step.Text, matching[0].template, matching[1].template)
	}
}

func matchingDefinitions(text string) []definition {
	var matching []definition
	for _, d := range definitions() {
		if d.pattern.MatchString(text) {
			matching = append(matching, d)
		}
	}
	return matching
}

func unknownStep(text string) error {
	if straight := strings.NewReplacer("“", `"`, "”", `"`, "’", "'", "\u00a0", " ").Replace(text); straight != text {
		return fmt.Errorf("unknown step: %s\n  it has curly quotes or no-break spaces; did you mean: %s", text, straight)
	}
	var examples []string
	for _, d := range definitions() {
		example, _, _ := strings.Cut(d.example, "\n")
		examples = append(examples, example)
	}
	if nearest := phrase.Nearest(text, examples); nearest != "" {
		return fmt.Errorf("unknown step: %s\n  did you mean a step like: %s", text, nearest)
	}
	return fmt.Errorf("unknown step: %s\n  \"olmconform steps\" lists the vocabulary", text)
}
