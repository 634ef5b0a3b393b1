package explore

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/olmconform/olmconform/internal/report"
	"github.com/olmconform/olmconform/internal/spec/scenario"
	"github.com/olmconform/olmconform/steps"
)

func actionsOf(walks ...walk) (names []string) {
	for _, m := range slices.Concat(walks...) {
		if m.action != "" {
			names = append(names, m.action)
		}
	}
	return names
}

func TestASeedGivesTheSameWalksOfExactlyThatManyActions(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		seed, total := rapid.Int64().Draw(t, "seed"), rapid.IntRange(1, 100).Draw(t, "actions")
		walks := plan(seed, total, true)
		assert.Equal(t, walks, plan(seed, total, true))
		assert.NotEqual(t, walks, plan(seed+1, total, true))
		assert.Len(t, actionsOf(walks...), total)
		assert.Len(t, walks, (&Explorer{Actions: total}).Walks())
	})
}

func TestWalksUseEveryActionAndAreFeatures(t *testing.T) {
	walks := plan(1, 2000, true)
	for _, a := range actions {
		assert.Contains(t, actionsOf(walks...), a.name)
	}
	for _, w := range walks[:2*exclusiveEvery] {
		written := w.asserting("finding", "A rule", "no-way-back/downgraded")
		read, err := scenario.Parse("finding.feature", []byte(featureText("Title", "Seen: this", written)))
		require.NoError(t, err)
		require.NoError(t, steps.Lint(read))
		assert.Equal(t, written.Gherkin(), read[0].Gherkin())
	}
}

func TestWithoutAProxyThereAreNoFaults(t *testing.T) {
	planned := actionsOf(plan(1, 2000, false)...)
	for _, a := range actions {
		assert.Equal(t, a.reach == anywhere, slices.Contains(planned, a.name), a.name)
	}
}

func oracleOf(shows func(walk) bool) oracle {
	return func(walks []walk) (shown []bool) {
		for _, w := range walks {
			shown = append(shown, shows(w))
		}
		return shown
	}
}

func TestShrinkingKeepsExactlyWhatIsNeeded(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := plan(rapid.Int64().Draw(t, "seed"), walkLength, true)[0]
		ids := rapid.IntRange(len(w)-walkLength, len(w)-1)
		// It needs all of these, and either of those.
		needed := rapid.SliceOfNDistinct(ids, 1, 4, rapid.ID).Draw(t, "needed")
		either := rapid.SliceOfNDistinct(ids, 2, 2, rapid.ID).Draw(t, "either")
		shows := func(w walk) bool {
			has := func(id int) bool { return slices.ContainsFunc(w, func(m move) bool { return m.id == id }) }
			return slices.ContainsFunc(either, has) && !slices.ContainsFunc(needed, func(id int) bool { return !has(id) })
		}
		shrunk := shrink(w, oracleOf(shows))
		assert.True(t, shows(shrunk))
		for _, drop := range dropRuns(1)(shrunk) {
			assert.False(t, shows(drop(shrunk)))
		}
	})
}

func TestShrinkingSimplifiesTables(t *testing.T) {
	catalog := move{Step: scenario.Step{Text: `a catalog "north" in "north" offering:`, Table: [][]string{
		{"package", "version", "env", "ships"}, {"lamp", "1.0.0", "A=1", "Secret lamp"}, {"wick", "1.0.0", "A=1", ""},
	}}}
	subscribe := move{id: 1, action: "subscribe", Step: scenario.Step{
		Text: `a subscription to "lamp" is created in "north" with:`, Table: [][]string{{"catalog", "north"}, {"channel", "fast"}},
	}}
	shrunk := shrink(walk{catalog, subscribe}, oracleOf(func(w walk) bool {
		s, _ := w.scenario("id", "name")
		return len(w) == 2 && strings.Contains(s.Gherkin(), "Secret lamp")
	}))
	assert.Equal(t, [][]string{{"package", "version", "ships"}, {"lamp", "1.0.0", "Secret lamp"}}, shrunk[0].Table)
	assert.Equal(t, [][]string{{"catalog", "north"}}, shrunk[1].Table)
}

func TestOneCauseGivesOneFinding(t *testing.T) {
	loss, harm := report.Breach{Law: "data-stays", Clause: "api-narrowed"}, report.Breach{Law: "neighbours-are-safe", Clause: "harmed"}
	stall := report.Breach{Law: "no-silent-stall", Clause: "not-upgraded"}
	known := report.Breach{Law: "goes-quiet", Clause: "keeps-writing", Known: "it does"}
	broke := func(breaches ...report.Breach) report.Scenario { return report.Scenario{Breaches: breaches} }

	findings := gather([]walked{{result: broke(stall, harm, known)}, {result: broke(loss, harm)}})
	require.Len(t, findings, 3)
	assert.Len(t, findings[1].witnesses, 2)
	for i, result := range []report.Scenario{broke(loss), broke(loss, harm), broke(stall)} {
		findings[i].result, findings[i].replays = result, true
	}
	kept := distinct(findings)
	require.Len(t, kept, 2)
	assert.Equal(t, []report.Breach{loss, stall}, []report.Breach{kept[0].breach, kept[1].breach})
}

func TestCoverageCountsOnlyWhatWasPossible(t *testing.T) {
	w := walk{{}, {action: "subscribe"}, {action: "approve"}, {action: "publish"}}
	moves, pairs := coverage([]walked{{walk: w, made: walk{w[0], w[1], w[3]}, result: report.Scenario{Status: report.Passed}}})
	assert.Subset(t, moves, []report.Move{{Action: "subscribe", Ran: 1}, {Action: "approve", PassedOver: 1}})
	assert.Equal(t, []report.Pair{{First: "subscribe", Then: "publish", Ran: 1}}, pairs)
}
