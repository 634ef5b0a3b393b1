package resolver

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestARuleThatCostsTooMuchMatchesNothing(t *testing.T) {
	operator := &Operator{properties: slices.Repeat([]property{{"certified", json.RawMessage(`true`)}}, 50)}
	// Each rule is true. Without a limit the last would take years.
	for depth, matches := range map[int]bool{1: true, 2: true, 10: false} {
		rule, err := compileCEL(strings.Repeat("properties.all(p, ", depth) + "p.value == true" + strings.Repeat(")", depth))
		require.NoError(t, err)
		assert.Equal(t, matches, rule.matches(operator), "%d loops deep", depth)
	}
}

func TestARuleMustBeACondition(t *testing.T) {
	for _, rule := range []string{"properties.size()", "properties[0].value", "unknown == 1", "("} {
		_, err := compileCEL(rule)
		assert.Error(t, err, rule)
	}
}
