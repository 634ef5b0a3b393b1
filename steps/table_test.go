package steps

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestFailuresQuoteATableInOrderOfNames(t *testing.T) {
	assert.Equal(t, "{}", settings{}.String())
	assert.Equal(t, "{env: A=1, B=2; tolerations: zone=west}", settings{"tolerations": "zone=west", "env": "A=1, B=2"}.String())
}
