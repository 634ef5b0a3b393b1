package resolver

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	registryapi "github.com/operator-framework/operator-registry/pkg/api"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/olmconform/olmconform/reference/internal/lists"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // The command line is parsed later, and wins.
	_ = flag.Set("rapid.checks", "1000")
	m.Run()
}

const packageCount, versionCount, apiCount = 5, 3, 4

// world is a small random catalog, described without the resolver's types.
type world struct {
	bundles [packageCount][versionCount + 1]traits
	// current is each package's installed version, or 0.
	current    [packageCount]int
	subscribed [packageCount]bool
}

// traits has -1 where a bundle provides or needs nothing.
type traits struct{ provides, needsAPI, needsPackage, needsAtMost int }

// choice is each package's version, or 0.
type choice [packageCount]int

func drawWorld(t *rapid.T) (w world) {
	// maybe draws one of n, or -1 about as often as it is listed.
	maybe := func(n, never int) int {
		values := slices.Repeat([]int{-1}, never)
		for i := range n {
			values = append(values, i)
		}
		return rapid.SampledFrom(values).Draw(t, "trait")
	}
	for p := range packageCount {
		for v := 1; v <= versionCount; v++ {
			w.bundles[p][v] = traits{maybe(apiCount, 1), maybe(apiCount, 2), maybe(packageCount, 4), 1 + maybe(versionCount, 0)}
		}
		w.current[p], w.subscribed[p] = 1+maybe(versionCount, 2), rapid.Bool().Draw(t, "subscribed")
	}
	return w
}

// problem lists the world in an order of its own each time.
func (w world) problem(t *rapid.T) Problem {
	var p Problem
	var entries []*registryapi.Bundle
	for _, pkg := range rapid.Permutation([]int{0, 1, 2, 3, 4}).Draw(t, "packages") {
		sub := Subscription{Package: fmt.Sprint(pkg)}
		for _, v := range rapid.Permutation([]int{0, 1, 2}).Draw(t, "versions") {
			b, t := entry(sub.Package, v+1), w.bundles[pkg][v+1]
			if t.provides >= 0 {
				provides(fmt.Sprint(t.provides))(b)
			}
			if t.needsAPI >= 0 {
				requires(fmt.Sprint(t.needsAPI))(b)
			}
			if t.needsPackage >= 0 {
				requiresPackage(fmt.Sprint(t.needsPackage), fmt.Sprintf("<=%d.0.0", t.needsAtMost))(b)
			}
			if entries = append(entries, b); w.current[pkg] == v+1 {
				p.Installed, sub.Installed = append(p.Installed, installed(b)...), b.CsvName
			}
		}
		if w.subscribed[pkg] {
			p.Subscriptions = append(p.Subscriptions, subscribe(sub)...)
		}
	}
	p.Sources = home(entries...)
	return p
}

func (w world) allows(c choice) bool {
	var providers [apiCount]int
	for p, v := range c {
		if v > 0 && w.bundles[p][v].provides >= 0 {
			providers[w.bundles[p][v].provides]++
		}
	}
	for p, v := range c {
		t, current := w.bundles[p][v], w.current[p]
		switch {
		case w.subscribed[p] && v == 0,
			current > 0 && v != current && (!w.subscribed[p] || v != current+1),
			v > 0 && t.needsAPI >= 0 && providers[t.needsAPI] == 0,
			v > 0 && t.needsPackage >= 0 && (c[t.needsPackage] == 0 || c[t.needsPackage] > t.needsAtMost):
			return false
		}
	}
	return slices.Max(providers[:]) <= 1
}

// subscribedVersions ranks a choice: earlier Subscriptions get newer versions first.
func (w world) subscribedVersions(c choice) (versions []int) {
	for p, v := range c {
		if w.subscribed[p] {
			versions = append(versions, v)
		}
	}
	return versions
}

func (w world) bruteForce() (best choice, found bool) {
	for n := range 1 << (2 * packageCount) { // Two bits hold a version.
		var c choice
		for p := range c {
			c[p] = n >> (2 * p) & 3
		}
		if w.allows(c) && (!found || slices.Compare(w.subscribedVersions(c), w.subscribedVersions(best)) > 0) {
			best, found = c, true
		}
	}
	return best, found
}

func TestAgreesWithBruteForce(t *testing.T) {
	var worlds, solvable float64
	rapid.Check(t, func(t *rapid.T) {
		w := drawWorld(t)
		worlds++
		installs, err := resolve(t, w.problem(t))

		shuffled, shuffledErr := resolve(t, w.problem(t))
		require.Equal(t, describe(installs), describe(shuffled), "the order of the input matters")
		require.Equal(t, err, shuffledErr, "the order of the input matters")

		best, found := w.bruteForce()
		if !found {
			var conflict *Unsatisfiable
			require.ErrorAs(t, err, &conflict)
			requireMinimal(t, w.problem(t), conflict.Facts)
			return
		}
		require.NoError(t, err, "%v is a solution", best)
		got := choice(w.current)
		for _, install := range installs {
			got[install.Package[0]-'0'] = int(install.version.Major)
		}
		require.True(t, w.allows(got), "%v breaks a rule", got)
		require.Equal(t, w.subscribedVersions(best), w.subscribedVersions(got))
		solvable++
	})
	require.InDelta(t, 0.5, solvable/worlds, 0.3, "both verdicts must be common")
}

func requireMinimal(t *rapid.T, p Problem, facts []string) {
	t.Helper()
	r := newResolution(p, t.Context().Err)
	goals, err := r.goals()
	require.NoError(t, err)
	f, err := r.newFormula(goals)
	require.NoError(t, err)
	contradict := func(dropped string) bool {
		s := newSolver(f.lastVar, f.definitions)
		for _, fact := range f.facts {
			if text := fact.say(); text != dropped && slices.Contains(facts, text) {
				s.add(fact.clauses...)
			}
		}
		return s.Solve() < 0
	}
	require.True(t, contradict(""), "%q do not contradict each other", facts)
	for _, fact := range facts[:min(len(facts), maxFactsShown)] {
		require.False(t, contradict(fact), "%q is not needed among %q", fact, facts)
	}
}

// backtrack is the order of preference by its definition: the first solution when each goal tries its candidates in turn.
func backtrack(r *resolution, f *formula, chosen []*Operator, open [][]*Operator) ([]*Operator, bool) {
	if len(open) == 0 {
		return chosen, true
	}
	if slices.ContainsFunc(open[0], func(o *Operator) bool { return slices.Contains(chosen, o) }) {
		return backtrack(r, f, chosen, open[1:])
	}
	for _, o := range open[0] {
		clashes := func(other *Operator) bool {
			return other.Package == o.Package || slices.ContainsFunc(o.apis, func(a api) bool { return slices.Contains(other.apis, a) })
		}
		if slices.ContainsFunc(chosen, clashes) {
			continue
		}
		rest := slices.Clone(open[1:])
		for _, required := range o.requirements {
			rest = append(rest, r.inOrderFor(o, f.needs[required.text].providers))
		}
		if all, found := backtrack(r, f, append(slices.Clip(chosen), o), rest); found {
			return all, true
		}
	}
	return nil, false
}

// These catalogs are too large for brute force, and dense enough for dead ends that propagation does not foresee.
func TestAgreesWithBacktracking(t *testing.T) {
	var corrected int
	rapid.Check(t, func(t *rapid.T) {
		const packages, versions, apis = 9, 4, 9
		random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		var entries []*registryapi.Bundle
		var subs []Subscription
		for p := range packages {
			for v := range versions {
				b := entry(fmt.Sprint(p), v+1, provides(fmt.Sprint(random.IntN(apis))))
				for range random.IntN(3) {
					requiresPackage(fmt.Sprint(random.IntN(packages)), fmt.Sprintf("!=%d.0.0", 1+random.IntN(versions)))(b)
				}
				if random.IntN(3) == 0 {
					requires(fmt.Sprint(random.IntN(apis)))(b)
				}
				entries = append(entries, b)
			}
			if random.IntN(2) == 0 {
				subs = append(subs, Subscription{Package: fmt.Sprint(p)})
			}
		}
		r := newResolution(Problem{Sources: home(entries...), Subscriptions: subscribe(subs...)}, t.Context().Err)
		goals, err := r.goals()
		require.NoError(t, err)
		f, err := r.newFormula(goals)
		require.NoError(t, err)

		s := &search{resolution: r, formula: f, goals: goals}
		got, err := s.run()
		want, found := backtrack(r, f, nil, lists.Map(goals, func(g goal) []*Operator { return g.candidates }))
		if !found {
			require.ErrorAs(t, err, new(*Unsatisfiable))
			return
		}
		require.NoError(t, err)
		require.Equal(t, namesOf(want), namesOf(got))
		corrected += min(len(s.lessons), 1)
	})
	require.Greater(t, corrected, 10, "the solver must have had choices to correct")
}
