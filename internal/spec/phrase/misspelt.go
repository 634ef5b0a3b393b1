package phrase

import (
	"slices"
	"strings"
)

// Misspelt returns the known word that text is a slip for, or "" if it is known or like none of them.
// A slip is the wrong case, or one wrong, missing, extra or swapped letter; two in a long word.
func Misspelt(text string, known []string) string {
	if slices.Contains(known, text) {
		return ""
	}
	for slips := range 3 {
		for _, word := range known {
			allowed := min(len(word)/5, 2)
			if slips <= allowed && within([]rune(strings.ToLower(text)), []rune(strings.ToLower(word)), slips) {
				return word
			}
		}
	}
	return ""
}

// OneSlipApart is for short words, where a slip is known to have been made.
func OneSlipApart(a, b string) bool {
	return within([]rune(strings.ToLower(a)), []rune(strings.ToLower(b)), 1)
}

// within reports whether so many slips could turn a into b.
func within(a, b []rune, slips int) bool {
	for len(a) > 0 && len(b) > 0 && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	if len(a) == 0 || len(b) == 0 || slips == 0 {
		return max(len(a), len(b)) <= slips
	}
	swapped := len(a) > 1 && len(b) > 1 && a[0] == b[1] && a[1] == b[0]
	slips--
	return within(a[1:], b, slips) || within(a, b[1:], slips) || within(a[1:], b[1:], slips) || swapped && within(a[2:], b[2:], slips)
}
