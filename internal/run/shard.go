package run

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/olmconform/olmconform/internal/report"
	"github.com/olmconform/olmconform/internal/spec/scenario"
	"github.com/olmconform/olmconform/internal/world"
)

// KeepPart narrows the selected scenarios to one of count parts, numbered from 1. The parts depend on
// the selection alone, so that machines agree on them without talking.
func (s *Session) KeepPart(index, count int) error {
	if count > len(s.Scenarios) {
		return fmt.Errorf("%d parts are more than the scenarios selected, which are %d", count, len(s.Scenarios))
	}
	s.shard = &report.Shard{Index: index, Count: count, Selected: report.Entries(s.Scenarios), Scope: s.Scope}
	owners := deal(s.Scenarios, count)
	s.Scenarios = slices.DeleteFunc(slices.Clone(s.Scenarios), func(one scenario.Scenario) bool { return owners[one.ID] != index-1 })
	return nil
}

// deal gives each scenario, longest first, to the part with the least to do in its lane. A part takes
// as long as its exclusive lane and then the longer of the others, so each lane is balanced by itself.
func deal(scenarios []scenario.Scenario, count int) (owners map[string]int) {
	type part struct {
		index, size int
		load        [lanes]time.Duration
	}
	parts := make([]*part, count)
	for i := range parts {
		parts[i] = &part{index: i}
	}
	longestFirst := func(a, b scenario.Scenario) int {
		return cmp.Or(cmp.Compare(expectedTime(b), expectedTime(a)), cmp.Compare(a.ID, b.ID))
	}
	owners = map[string]int{}
	for _, one := range slices.SortedFunc(slices.Values(scenarios), longestFirst) {
		lane := laneOf(one)
		idlest := slices.MinFunc(parts, func(a, b *part) int { return cmp.Or(cmp.Compare(a.load[lane], b.load[lane]), a.size-b.size) })
		idlest.load[lane] += expectedTime(one)
		idlest.size++
		owners[one.ID] = idlest.index
	}
	return owners
}

// waits has the words that make a step take longer, with upstream's timers.
var waits = map[string]time.Duration{
	", and stays so": world.Settle, "once the retry window is over": time.Minute, "once the install time-out is over": 5 * time.Minute,
}

// expectedTime is worked out from the steps, since recorded times would go stale and users' scenarios have none.
func expectedTime(s scenario.Scenario) time.Duration {
	total := time.Second
	for _, step := range s.Steps {
		total += 500 * time.Millisecond
		for words, wait := range waits {
			if strings.Contains(step.Text, words) {
				total += wait
			}
		}
	}
	return total
}
