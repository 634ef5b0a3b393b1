package scenario

import (
	"fmt"
	"strings"
)

// TagExpression says whether a scenario is wanted.
type TagExpression func(Scenario) bool

const maxTagTokens = 10000

// ParseTags reads a Cucumber tag expression: tags joined by "not", "and" and "or", which bind in
// that order, and parentheses. The empty expression wants everything. godog's own filter has
// another syntax, and silently matches nothing when given this one.
func ParseTags(text string) (TagExpression, error) {
	p := tagParser{tokens: strings.Fields(strings.NewReplacer("(", " ( ", ")", " ) ").Replace(text))}
	if len(p.tokens) == 0 {
		return func(Scenario) bool { return true }, nil
	}
	if len(p.tokens) > maxTagTokens {
		return nil, fmt.Errorf("a tag expression may have at most %d words", maxTagTokens)
	}
	expression, err := p.either()
	if err == nil && len(p.tokens) > 0 {
		err = fmt.Errorf(`expected "and" or "or" before %q`, p.tokens[0])
	}
	if err != nil {
		return nil, fmt.Errorf("tag expression %q: %w", text, err)
	}
	return expression, nil
}

type tagParser struct{ tokens []string }

func (p *tagParser) take(token string) bool {
	if len(p.tokens) == 0 || p.tokens[0] != token {
		return false
	}
	p.tokens = p.tokens[1:]
	return true
}

func (p *tagParser) either() (TagExpression, error) {
	left, err := p.both()
	if err != nil || !p.take("or") {
		return left, err
	}
	right, err := p.either()
	return func(s Scenario) bool { return left(s) || right(s) }, err
}

func (p *tagParser) both() (TagExpression, error) {
	left, err := p.operand()
	if err != nil || !p.take("and") {
		return left, err
	}
	right, err := p.both()
	return func(s Scenario) bool { return left(s) && right(s) }, err
}

func (p *tagParser) operand() (TagExpression, error) {
	switch {
	case len(p.tokens) == 0:
		return nil, fmt.Errorf("a tag is missing at the end")
	case p.take("not"):
		inner, err := p.operand()
		return func(s Scenario) bool { return !inner(s) }, err
	case p.take("("):
		inner, err := p.either()
		if err == nil && !p.take(")") {
			err = fmt.Errorf(`a ")" is missing`)
		}
		return inner, err
	}
	tag := p.tokens[0]
	p.tokens = p.tokens[1:]
	if len(tag) < 2 || tag[0] != '@' || strings.ContainsAny(tag[1:], "@,&|~") {
		return nil, fmt.Errorf(`%q is not a tag; write tags such as @core, joined by "and", "or" and "not"`, tag)
	}
	return func(s Scenario) bool { return s.Has(tag) }, nil
}
