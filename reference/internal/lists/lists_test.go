package lists

import (
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestEmptyResultsAreNil(t *testing.T) {
	assert.Nil(t, Map([]int{}, strconv.Itoa))
	assert.Nil(t, Find([]*int{new(1)}, func(*int) bool { return false }))
}

func TestOrderIsKept(t *testing.T) {
	isOdd := func(n int) bool { return n%2 == 1 }
	assert.Equal(t, []string{"2", "1"}, Map([]int{2, 1}, strconv.Itoa))
	assert.Equal(t, []string{"c", "a", "b"}, FlatMap([]string{"c a", "b"}, strings.Fields))
	assert.Equal(t, []int{3, 1}, Filter([]int{2, 3, 1}, isOdd))
	assert.Equal(t, 3, Find([]int{2, 3, 1}, isOdd))
	assert.Equal(t, []int{2, 1, 3}, Union([]int{2, 1}, 1, 3, 3))
}

func TestUnionLeavesItsArgumentAlone(t *testing.T) {
	shared := []int{1, 2}
	assert.Equal(t, []int{1, 3}, Union(shared[:1], 3))
	assert.Equal(t, []int{1, 2}, shared)
}
