package scenario

import (
	"fmt"
	"reflect"
	"strings"
	"testing"
	"testing/fstest"

	"pgregory.net/rapid"
)

const sample = `@area
Feature: f
  Background:
    Given one

  @core @id:plain
  Scenario: plain
    And two
    When three:
      | a \| b | c\\d |
    Then four
    But five

  @beyond @slow @id:outline
  Scenario Outline: with <form>
    Then <form>

    Examples:
      | form     |
      | No Image |
      | a digest |

  @exclusive
  Scenario: anonymous
    Then six
`

func parse(t *testing.T, text string) []Scenario {
	t.Helper()
	all, err := Parse("dir/my file.feature", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return all
}

func ids(scenarios []Scenario) string {
	var all []string
	for _, s := range scenarios {
		all = append(all, s.ID)
	}
	return strings.Join(all, " ")
}

func TestParse(t *testing.T) {
	all := parse(t, sample)
	if got, want := ids(all), "plain outline/no-image outline/a-digest dir-my-file:24"; got != want {
		t.Errorf("ids %q, want %q", got, want)
	}
	want := []Step{
		{Stage: Setup, Text: "one", Line: 4}, {Stage: Setup, Text: "two", Line: 8},
		{Stage: Action, Text: "three:", Line: 9, Table: [][]string{{"a | b", `c\d`}}},
		{Stage: Outcome, Text: "four", Line: 11}, {Stage: Outcome, Text: "five", Line: 12},
	}
	if !reflect.DeepEqual(all[0].Steps, want) || all[0].Area != "dir" || all[1].Name != "with No Image" {
		t.Errorf("got %+v", all[:2])
	}
}

func TestParseForgivesHowFilesAreSaved(t *testing.T) {
	for name, text := range map[string]string{
		"CRLF": strings.ReplaceAll(sample, "\n", "\r\n"), "CR": strings.ReplaceAll(sample, "\n", "\r"), "BOM": "\ufeff" + sample,
		"tabs": strings.ReplaceAll(sample, "    ", "\t"), "no last newline": strings.TrimSpace(sample),
	} {
		if got := parse(t, text); !reflect.DeepEqual(got, parse(t, sample)) {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func TestLoadNamesFileAndLine(t *testing.T) {
	for text, want := range map[string]string{
		"":                                    "a.feature:1: the file has no Feature",
		"Feature: f\n":                        "a.feature:1: the Feature has no Scenario",
		"Feature: f\nScenario: s\n given x\n": `a.feature:3: "given x" would be taken for a description; did you mean "Given"?`,
		"Feature: f\nScenario: s\n":           "a.feature:2: the scenario has no steps",
		"Feature: f\nScenario: s\nGiven x\nWehn y\n":            "a.feature:4: expected",
		"Feature: f\nScenario: s\nGiven x\n| a |\n| a | b |":    "a.feature:5: inconsistent cell count",
		"@id:x\nFeature: f\nScenario: s\n* x\nScenario: t\n* y": `a.feature:5: the id "x" is already used at root/a.feature:3`,
		strings.Repeat("#", MaxFileBytes+1):                     "at most 4 MiB",
	} {
		tree := fstest.MapFS{"a.feature": {Data: []byte(text)}, "._a.feature": {Data: []byte("junk")}, "notes.txt": {}}
		if _, err := LoadFS(tree, "root"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60q gave %v, want %q", text, err, want)
		}
	}
}

func TestASlipNeverDropsATestInSilence(t *testing.T) {
	const good, outline = "Scenario: s\nGiven x\n", "Scenario Outline: o\nGiven <name>\n"
	const limits = "a file may come to at most 10000 scenarios and 16 MiB"
	long, examples := strings.Repeat("x", 40000), "Examples:\n|name|\n"
	for text, want := range map[string]string{
		"Senario: t\nGiven y\n" + good:              `:2: "Senario: t" would be taken for a description; did you mean "Scenario:"?`,
		"Scenario outline: t\n" + good:              `did you mean "Scenario Outline:"?`,
		"Backgrund:\nGiven y\n" + good:              `did you mean "Background:"?`,
		good + "Senario: t\nGiven y":                `got 'Senario: t'; did you mean "Scenario:"?`,
		good + "Scenario t\nGiven y":                `did you mean "Scenario:"?`,
		good + "then y":                             `did you mean "Then"?`,
		good + "Wehn y":                             `did you mean "When"?`,
		"Scenario: s\nand x\nThen y":                `:3: "and x" would be taken`,
		"Scenario: s\nWhy.\nwhen x\nThen y":         `:4: "when x" would be taken`,
		good + outline:                              ":4: the outline has no Examples",
		good + outline + "Examples:":                ":6: the Examples need a table",
		good + outline + examples:                   ":6: the Examples need a table",
		outline + "Examples:\n|names|\n|a|":         `:3: the Examples have no column "name"; did you mean "names"?`,
		outline + "Examples:\n|name|b|\n|<b><b>|c|": ":6: a cell may not",
		outline + "Examples:\n" + strings.Repeat(strings.Repeat("|a", 101)+"|\n", 2): ":4: the Examples may have at most 100 columns",
		good + "And " + long + long:                                                        ":4: a line may have at most 60000 bytes",
		outline + "And <name><name>\n" + examples + "|" + long + "|":                       ":7: a line may have at most 60000 bytes, also",
		outline + examples + strings.Repeat("|a|\n", 10001):                                limits,
		outline + strings.Repeat("And y\n", 999) + examples + strings.Repeat("|a|\n", 999): limits,
		"Background:\n" + strings.Repeat("* y\n", 999) + strings.Repeat(good, 999):         limits,
	} {
		if _, err := Parse("a.feature", []byte("Feature: f\n"+text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60q gave %.200v, want %q", text, err, want)
		}
	}
}

func TestDescriptionsAndOtherLanguagesAreNoSlips(t *testing.T) {
	for _, text := range []string{
		"Feature: f\nWhen a pod dies,\nthen it is back.\nNote: soon.\nExamples:\nScenario: s\nIt waits,\nand waits.\nGiven x",
		"Feature: f\nScenario: s\nGiven x\n```\nSenario: text\ngiven text\n```",
		"# language: fr\nFonctionnalité: f\nScénario: s\nSoit x",
	} {
		parse(t, text)
	}
}

func TestSelection(t *testing.T) {
	all := parse(t, sample)
	for _, c := range []struct {
		selection Selection
		want      string
	}{
		{Selection{}, "plain"},
		{Selection{Slow: true, Tags: "@id:outline"}, "outline/no-image outline/a-digest"},
		{Selection{Slow: true, Tags: "@id:outline/a-digest"}, "outline/a-digest"},
		{Selection{Slow: true, Exclusive: true, Profiles: []string{"core"}}, "plain dir-my-file:24"},
		{Selection{Slow: true, Tags: "@core or @beyond and not @slow"}, "plain"},
		{Selection{Tags: "@beyond"}, "no scenario is selected: those that match need --slow"},
		{Selection{Tags: "@nothing"}, `no scenario is selected: none matches the tag expression "@nothing"`},
		{Selection{Profiles: []string{"Core"}}, `unknown profile "Core"`},
		{Selection{Tags: "@a,@b"}, `"@a,@b" is not a tag`},
		{Selection{Tags: "@a @b"}, `expected "and" or "or" before "@b"`},
		{Selection{Tags: "(@a"}, `a ")" is missing`},
		{Selection{Tags: "@a and"}, "a tag is missing"},
	} {
		selected, err := c.selection.Apply(all)
		if err != nil && !strings.Contains(err.Error(), c.want) || err == nil && ids(selected) != c.want {
			t.Errorf("%+v gave %q, %v; want %q", c.selection, ids(selected), err, c.want)
		}
	}
}

// drawExpression returns a tag expression, and its value for a scenario that has only @yes.
func drawExpression(t *rapid.T, depth int) (string, bool) {
	choice := rapid.Bool().Draw(t, "choice")
	if depth == 0 {
		return map[bool]string{true: "@yes", false: "@no"}[choice], choice
	}
	a, x := drawExpression(t, depth-1)
	b, y := drawExpression(t, rapid.IntRange(0, depth-1).Draw(t, "depth"))
	c, z := drawExpression(t, 0)
	if choice {
		return fmt.Sprintf("(%s or not %s and %s)", a, b, c), x || !y && z
	}
	return fmt.Sprintf("(not %s and %s or %s)", a, b, c), !x && y || z
}

func TestTagExpressionsAgreeWithBooleanLogic(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text, want := drawExpression(t, 3)
		if expression, err := ParseTags(text); err != nil || expression(Scenario{Tags: []string{"@yes"}}) != want {
			t.Fatalf("%s should be %t (%v)", text, want, err)
		}
	})
}

// godog is handed what Gherkin writes, so that must mean the same steps.
func FuzzGherkinRoundTrip(f *testing.F) {
	f.Add(sample)
	f.Fuzz(func(t *testing.T, text string) {
		all, _ := Parse("a.feature", []byte(text))
		for _, s := range all {
			again, err := Parse("a.feature", []byte(s.Gherkin()))
			if err != nil || again[0].Gherkin() != s.Gherkin() || len(again[0].Steps) != len(s.Steps) {
				t.Fatalf("%s\nbecame %+v (%v)", s.Gherkin(), again, err)
			}
		}
	})
}
