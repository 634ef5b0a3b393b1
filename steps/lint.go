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
		for i, step := range slices.Concat(s.Prose, s.Steps) {
			var err error
			if i < len(s.Prose) {
				err = lintProse(step.Text)
			} else {
				err = cmp.Or(lintStep(step, s.Has(scenario.Exclusive)), lintDiskStep(s, step), lintHandOver(s, step), lintLaws(s, step))
			}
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

// lintProse finds a step that Gherkin has taken for a description, for want of a keyword that it knows.
func lintProse(text string) error {
	word, rest, _ := strings.Cut(text, " ")
	if len(matchingDefinitions(text))+len(matchingDefinitions(strings.TrimSpace(rest))) == 0 {
		return nil
	}
	hint := `a step starts with Given, When, Then, And or But, and is below "Scenario:"`
	keywords := []string{"Given", "When", "Then", "And", "But"}
	slipFor := func(keyword string) bool { return phrase.OneSlipApart(word, keyword) }
	if i := slices.IndexFunc(keywords, slipFor); i >= 0 && !slices.Contains(keywords, word) && !strings.EqualFold(word, "the") {
		hint = fmt.Sprintf("did you mean %q?", keywords[i])
	}
	return fmt.Errorf("%q reads like a step, but would be taken for a description; %s", text, hint)
}

func lintArguments(d definition, step scenario.Step, exclusive bool) error {
	values, _, err := d.arguments(step.Text, step.Table)
	if err != nil {
		return err
	}
	arguments := make([]any, len(values))
	for i, value := range values {
		arguments[i] = value.Interface()
	}
	if what := noticeable(d, step.Text, arguments); what != "" && !exclusive {
		return fmt.Errorf("a scenario that %s needs the tag %s", what, scenario.Exclusive)
	}
	return lintStatusWords(arguments)
}

func lintStep(step scenario.Step, exclusive bool) error {
	switch matching := matchingDefinitions(step.Text); len(matching) {
	case 0:
		return unknownStep(step.Text)
	case 1:
		if step.DocString != "" && !matching[0].takesYAML() {
			return errors.New("this step takes no doc string")
		}
		return lintArguments(matching[0], step, exclusive)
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
