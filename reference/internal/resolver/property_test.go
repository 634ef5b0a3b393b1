package resolver

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	registryapi "github.com/operator-framework/operator-registry/pkg/api"
	"github.com/stretchr/testify/require"
)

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

func randomWorld(r *rand.Rand) (w world) {
	maybe := func(n int, chance float64) int {
		if r.Float64() > chance {
			return -1
		}
		return r.IntN(n)
	}
	for p := range packageCount {
		for v := 1; v <= versionCount; v++ {
			w.bundles[p][v] = traits{maybe(apiCount, 0.6), maybe(apiCount, 0.4), maybe(packageCount, 0.3), 1 + r.IntN(versionCount)}
		}
		w.current[p], w.subscribed[p] = 1+maybe(versionCount, 0.35), r.IntN(5) < 3
	}
	return w
}

func (w world) problem(r *rand.Rand) Problem {
	var p Problem
	var entries []*registryapi.Bundle
	for _, pkg := range r.Perm(packageCount) {
		sub := Subscription{Package: fmt.Sprint(pkg)}
		for _, v := range r.Perm(versionCount) {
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
	solvable := 0
	const worlds = 1500
	for seed := range uint64(worlds) {
		r := rand.New(rand.NewPCG(seed, 0))
		w := randomWorld(r)
		installs, err := Resolve(t.Context(), w.problem(r))

		shuffled, shuffledErr := Resolve(t.Context(), w.problem(r))
		require.Equal(t, describe(installs), describe(shuffled), "seed %d: the order of the input matters", seed)
		require.Equal(t, err, shuffledErr, "seed %d: the order of the input matters", seed)

		best, found := w.bruteForce()
		if !found {
			var conflict *Unsatisfiable
			require.ErrorAs(t, err, &conflict, "seed %d", seed)
			requireMinimal(t, w.problem(r), conflict.Facts)
			continue
		}
		require.NoError(t, err, "seed %d: %v is a solution", seed, best)
		got := choice(w.current)
		for _, install := range installs {
			got[install.Package[0]-'0'] = int(install.version.Major)
		}
		require.True(t, w.allows(got), "seed %d: %v breaks a rule", seed, got)
		require.Equal(t, w.subscribedVersions(best), w.subscribedVersions(got), "seed %d", seed)
		solvable++
	}
	require.InDelta(t, 0.5, float64(solvable)/worlds, 0.3, "both verdicts must be common")
}

func requireMinimal(t *testing.T, p Problem, facts []string) {
	t.Helper()
	r := newResolution(p)
	goals, err := r.goals()
	require.NoError(t, err)
	contradict := func(dropped string) bool {
		holds := func(fact string) bool { return fact != dropped && slices.Contains(facts, fact) }
		s := &search{ctx: t.Context(), requirementsOf: r.requirementsOf, holds: holds, hopeless: map[*Operator][]string{}}
		return s.meet(goals) != nil
	}
	require.True(t, contradict(""), "%q do not contradict each other", facts)
	for _, fact := range facts {
		require.False(t, contradict(fact), "%q is not needed among %q", fact, facts)
	}
}
