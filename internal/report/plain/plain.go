// Package plain writes plain words, and keeps text from a file or a cluster from acting as anything else.
package plain

import (
	"fmt"
	"strings"
	"unicode"
)

// Line turns control characters into spaces, so that text can neither break
// a table nor command a terminal.
func Line(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, text)
}

// Count writes a number with its noun: "1 scenario", "2 scenarios".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
