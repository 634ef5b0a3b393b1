// Package plain keeps text from a file or a cluster from acting as anything but text.
package plain

import (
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
