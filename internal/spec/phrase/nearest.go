package phrase

import (
	"regexp"
	"strings"
)

// literal matches the parts of a step that differ from use to use.
var literal = regexp.MustCompile(`"[^"]*"|\b\d[\w.+-]*`)

// Nearest returns the candidate that reads most like text, names and numbers aside, or "" if none
// is close enough to be worth suggesting.
func Nearest(text string, candidates []string) string {
	const leastLikeness = 0.5
	best, bestLikeness := "", leastLikeness
	for _, candidate := range candidates {
		if l := likeness(text, candidate); l > bestLikeness {
			best, bestLikeness = candidate, l
		}
	}
	return best
}

// likeness is the Dice coefficient of two texts' letter pairs: 1 for the same text, 0 for nothing
// shared. Unlike an edit distance it forgives words in another order.
func likeness(a, b string) float64 {
	left, right := letterPairs(a), letterPairs(b)
	shared, total := 0, 0
	for pair, count := range left {
		shared += min(count, right[pair])
		total += count
	}
	for _, count := range right {
		total += count
	}
	return 2 * float64(shared) / float64(max(total, 1))
}

func letterPairs(text string) map[string]int {
	text = " " + strings.ToLower(literal.ReplaceAllString(text, "_")) + " "
	pairs := map[string]int{}
	for i := range len(text) - 1 {
		pairs[text[i:i+2]]++
	}
	return pairs
}
