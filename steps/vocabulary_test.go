package steps

import (
	"strings"
	"testing"

	"github.com/olmconform/olmconform/features"
	"github.com/olmconform/olmconform/internal/spec/scenario"
)

func shipped(t *testing.T) []scenario.Scenario {
	t.Helper()
	all, err := scenario.LoadFS(features.Files, "features")
	if err != nil {
		t.Fatal(err)
	}
	return all
}

func lintText(steps string) error {
	parsed, err := scenario.Parse("my.feature", []byte("Feature: f\nScenario: s\nGiven "+steps))
	if err != nil {
		return err
	}
	return Lint(parsed)
}

func TestShippedFeaturesUseOnlyTheVocabulary(t *testing.T) {
	if err := Lint(shipped(t)); err != nil {
		t.Fatal(err)
	}
}

func TestEachExampleMeansItsOwnSentenceOnly(t *testing.T) {
	for _, d := range definitions() {
		first, _, _ := strings.Cut(d.example, "\n")
		if matching := matchingDefinitions(first); len(matching) != 1 || matching[0].template != d.template {
			t.Errorf("the example %q matches %d sentences, not just %q", first, len(matching), d.template)
		}
		parsed, err := scenario.Parse("example", []byte("Feature: f\nScenario: s\nGiven "+d.example))
		if err == nil {
			err = lintStep(parsed[0].Steps[0], true)
		}
		if err != nil {
			t.Errorf("%s: %v", first, err)
		}
	}
}

func TestFieldAssertionStaysAnEscapeHatch(t *testing.T) {
	var assertions, byField int
	for _, s := range shipped(t) {
		for _, step := range s.Steps {
			if step.Stage == scenario.Outcome {
				assertions++
				if strings.HasPrefix(step.Text, "the field ") {
					byField++
				}
			}
		}
	}
	if byField*10 > assertions {
		t.Errorf("%d of %d assertions name a field; at most one in ten may", byField, assertions)
	}
}

func TestLintNamesTheCause(t *testing.T) {
	const misspelt = "my.feature:3: unknown step: the catalogue is redy\n  did you mean a step like: the catalog is ready"
	for step, want := range map[string]string{
		`the catalogue is redy`:                                                   misspelt,
		`“lantern” 1.0.0 is installed`:                                            `curly quotes`,
		`xyzzy`:                                                                   `"olmconform steps" lists`,
		`a catalog offering:`:                                                     "a table follows",
		"the catalog is ready\n| a | b |":                                         "a table follows",
		"a shiny catalog offering:\n| package |\n| a |":                           `cannot be "shiny"`,
		"a catalog offering:\n| package | version |":                              "at least one row",
		"a catalog offering:\n| package | version |\n| a | 1.0 |":                 `row 1: version "1.0"`,
		"a catalog offering:\n| package | version |\n| A_b | 1.0.0 |":             `row 1: package "A_b"`,
		"a catalog offering:\n| package | version | replace |\n| a | 1.0.0 | 0 |": `did you mean "replaces"?`,
		"a subscription to \"a\" is created with:\n| approval | manual |":         "one of: Automatic, Manual",
		"a subscription to \"a\" is created with:\n| resources | lots |":          "requests 5m/20Mi",
		"a subscription to \"a\" is created with:\n| env | A=1 |\n| env | B=2 |":  `"env" twice`,
		"\"a\" 1.0.0 is created by hand with:\n| constraint | all(api A, oops) |": "a constraint starts with",
		`the catalog is patched with this YAML`:                                   "either a doc string or a file",
		"the catalog is patched with this YAML\n```\n- {op: drop, path: /a}\n```": "an operation reads like",
		"the catalog matches this YAML\n```\n{}\n```":                             "some of the object's fields",
		"the catalog matches this YAML\n```\na: 1\n---\nb: 2\n```":                "one YAML document",
		`the Teapot "x" exists`:                                                   "the kind Teapot is not watched",
		`the catalog has the condition Ready=Yes`:                                 "one of: True, False, Unknown",
		`the field "spec[" of the catalog is set`:                                 `the field "spec["`,
	} {
		if err := lintText(step); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s\ngave %v, want %q", step, err, want)
		}
	}
}

func FuzzLint(f *testing.F) {
	for _, d := range definitions() {
		f.Add(d.example)
	}
	f.Fuzz(func(t *testing.T, step string) {
		if err := lintText(step); err != nil && !strings.HasPrefix(err.Error(), "my.feature:") {
			t.Errorf("the error names no place: %v", err)
		}
	})
}
