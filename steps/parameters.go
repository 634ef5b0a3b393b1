package steps

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/blang/semver/v4"

	"github.com/olmconform/olmconform/internal/spec/phrase"
)

const (
	quotedPattern  = `"[^"]+"`
	versionPattern = `\d+\.\d+\.\d+(?:[-+][\w.+-]*\w)?`
	bundlePattern  = quotedPattern + ` ` + versionPattern
)

func listPattern(item string) string {
	return `(` + item + `(?:(?:, | and )` + item + `)*)`
}

var parameters = phrase.Parameters{
	"name":      `"([^"]+)"`,
	"names":     listPattern(quotedPattern),
	"text":      `"(.*)"`,
	"word":      `(\w+)`,
	"words":     listPattern(`\w+`),
	"number":    `(\d{1,9})`,
	"version":   `(` + versionPattern + `)`,
	"bundle":    `(` + bundlePattern + `)`,
	"bundles":   listPattern(bundlePattern),
	"object":    objectPattern(),
	"state":     `([A-Z]\w+)`,
	"kind":      `((?:[a-z-]+ )*?[a-z-]+)`,
	"condition": `(\w+(?:=\w+)?)`,
}

// names is a list of quoted names, without the quotes.
type names []string

var quoted = regexp.MustCompile(`"([^"]+)"`)

func (n *names) UnmarshalText(text []byte) error {
	for _, match := range quoted.FindAllStringSubmatch(string(text), -1) {
		*n = append(*n, match[1])
	}
	return nil
}

// orHome is the list, or the one namespace that a step means when it names none.
func (n names) orHome() []string {
	if len(n) == 0 {
		return []string{""}
	}
	return n
}

// words is a list of unquoted words.
type words []string

func (w *words) UnmarshalText(text []byte) error {
	*w = splitList(strings.ReplaceAll(string(text), " and ", ", "))
	return nil
}

// bundleRef is a version of a package, as a scenario names it.
type bundleRef struct {
	pkg     string
	version semver.Version
}

var bundleParts = regexp.MustCompile(`"([^"]+)" (` + versionPattern + `)`)

func (b *bundleRef) UnmarshalText(text []byte) error {
	var all bundleRefs
	if err := all.UnmarshalText(text); err != nil {
		return err
	}
	*b = all[0]
	return nil
}

func (b bundleRef) String() string {
	return fmt.Sprintf("%q %s", b.pkg, b.version)
}

type bundleRefs []bundleRef

func (b *bundleRefs) UnmarshalText(text []byte) error {
	for _, match := range bundleParts.FindAllStringSubmatch(string(text), -1) {
		version, err := semver.Parse(match[2])
		if err != nil {
			return fmt.Errorf("the version %s: %w", match[2], err)
		}
		*b = append(*b, bundleRef{pkg: match[1], version: version})
	}
	return nil
}

// splitList splits at commas that are outside parentheses.
func splitList(text string) []string {
	var items []string
	depth, start := 0, 0
	for i, r := range text + "," {
		switch {
		case r == '(':
			depth++
		case r == ')':
			depth--
		case r == ',' && (depth <= 0 || i == len(text)):
			if item := strings.TrimSpace(text[start:i]); item != "" {
				items = append(items, item)
			}
			start = i + 1
		}
	}
	return items
}

// pairs reads "a=1, b=2".
func pairs(text string) map[string]string {
	result := map[string]string{}
	for _, item := range splitList(text) {
		key, value, _ := strings.Cut(item, "=")
		result[key] = value
	}
	return result
}

// globMatches reports whether the text fits a pattern in which "*" stands for anything.
func globMatches(pattern, text string) bool {
	prefix, rest, wild := strings.Cut(pattern, "*")
	if !wild {
		return pattern == text
	}
	text, fits := strings.CutPrefix(text, prefix)
	for i := 0; fits && i <= len(text); i++ {
		if globMatches(rest, text[i:]) {
			return true
		}
	}
	return false
}
