package scenario

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	gherkin "github.com/cucumber/gherkin/go/v42"
	messages "github.com/cucumber/messages/go/v34"

	"github.com/olmconform/olmconform/internal/spec/phrase"
)

// reader is Gherkin's own, with an eye on descriptions. Gherkin takes any line below a heading that it
// does not understand for one, so a misspelt keyword there would drop a step or a scenario unnoticed.
type reader struct {
	gherkin.AstBuilder
	file        string
	dialect     *gherkin.Dialect
	previous    gherkin.TokenType
	heading     gherkin.TokenType
	inDocString bool
	prose       []Step
	slip        error
}

var parserError = regexp.MustCompile(`(?m)^\((\d+):\d+\): (.*?(?:, got '(.*)')?)$`)

func (r *reader) read(text []byte) (*messages.GherkinDocument, error) {
	dialects := gherkin.DialectsBuiltin()
	r.dialect = dialects.GetDialect(gherkin.DefaultDialect)
	parser := gherkin.NewParser(r)
	parser.StopAtFirstError(true) // Later ones mostly follow from it.
	err := parser.Parse(gherkin.NewScanner(bytes.NewReader(text)), gherkin.NewMatcher(dialects))
	if r.slip != nil || err == nil {
		return r.GetGherkinDocument(), r.slip
	}
	match := parserError.FindStringSubmatch(err.Error())
	if match == nil {
		return nil, fmt.Errorf("%s:1: %w", r.file, err)
	}
	line, _ := strconv.Atoi(match[1])
	return nil, r.errorAt(line, match[2], r.meantKeyword(strings.TrimSpace(match[3])))
}

func (r *reader) errorAt(line int, problem, meant string) error {
	if meant != "" {
		problem += fmt.Sprintf("; did you mean %q?", meant)
	}
	return errors.New(r.file + ":" + strconv.Itoa(line) + ": " + problem)
}

// Build implements gherkin.Builder.
func (r *reader) Build(token *gherkin.Token) (bool, error) {
	switch text := strings.TrimSpace(token.Text); token.Type {
	case gherkin.TokenTypeEmpty, gherkin.TokenTypeComment:
	case gherkin.TokenTypeLanguage:
		r.dialect = gherkin.DialectsBuiltin().GetDialect(text)
	case gherkin.TokenTypeDocStringSeparator:
		r.inDocString = !r.inDocString
	case gherkin.TokenTypeOther:
		if !r.inDocString && text != "" {
			r.describe(text, token.Location.Line)
			r.previous = token.Type
		}
	default:
		r.heading, r.previous = token.Type, token.Type
	}
	return r.AstBuilder.Build(token)
}

func (r *reader) describe(text string, line int) {
	r.prose = append(r.prose, Step{Text: text, Line: line})
	meant := r.meantHeading(text)
	if r.heading == gherkin.TokenTypeScenarioLine || r.heading == gherkin.TokenTypeBackgroundLine {
		word, _, _ := strings.Cut(text, " ")
		for _, keyword := range r.dialect.StepKeywords() {
			// A description that runs over several lines may well go on with "and".
			goesOn := r.previous == gherkin.TokenTypeOther && r.dialect.StepKeywordType(keyword) == messages.StepKeywordType_CONJUNCTION
			if strings.EqualFold(word+" ", keyword) && !goesOn {
				meant = strings.TrimSpace(keyword)
			}
		}
	}
	if meant != "" && r.slip == nil {
		r.slip = r.errorAt(line, fmt.Sprintf("%.60q would be taken for a description", text), meant)
	}
}

func (r *reader) meantHeading(text string) string {
	d := r.dialect
	headings := slices.Concat(d.ScenarioOutlineKeywords(), d.ScenarioKeywords(), d.BackgroundKeywords(), d.ExamplesKeywords(),
		d.FeatureKeywords(), d.RuleKeywords())
	head, _, isHeading := strings.Cut(text, ":")
	if meant := phrase.Misspelt(head, headings); isHeading && meant != "" {
		return meant + ":"
	}
	return ""
}

// meantKeyword guesses more freely than describe, since the line is known to be wrong.
func (r *reader) meantKeyword(text string) string {
	if meant := r.meantHeading(text); meant != "" {
		return meant
	}
	word, _, _ := strings.Cut(text, " ")
	if slices.Contains(r.dialect.ScenarioKeywords(), word) {
		return word + ":"
	}
	for _, alike := range []func(a, b string) bool{strings.EqualFold, phrase.OneSlipApart} {
		for _, keyword := range r.dialect.StepKeywords() {
			if keyword = strings.TrimSpace(keyword); keyword != "*" && keyword != word && alike(word, keyword) {
				return keyword
			}
		}
	}
	return ""
}
