package resolver

import (
	"errors"
	"fmt"
	"testing"

	registryapi "github.com/operator-framework/operator-registry/pkg/api"
	"github.com/stretchr/testify/require"
)

// chain has packages p0, p1, …, each version of which requires the next package. The last requires end.
func chain(packages, versions int, end option) (entries []*registryapi.Bundle) {
	for p := range packages {
		needs := requiresPackage(fmt.Sprint("p", p+1), ">=1.0.0")
		if p == packages-1 {
			needs = end
		}
		for v := range versions {
			entries = append(entries, entry(fmt.Sprint("p", p), v+1, needs))
		}
	}
	return entries
}

// olderAtEnd is a chain whose end needs the oldest version of a package that is subscribed to, and chosen first.
func olderAtEnd(packages, versions int) Problem {
	entries := chain(packages, versions, requiresPackage("base", "1.0.0"))
	for v := range versions {
		entries = append(entries, entry("base", v+1))
	}
	return Problem{Sources: home(entries...), Subscriptions: subscribe(Subscription{Package: "base"}, Subscription{Package: "p0"})}
}

func missingAtEnd(packages, versions int) Problem {
	entries := chain(packages, versions, requiresPackage("absent", ">=1.0.0"))
	return Problem{Sources: home(entries...), Subscriptions: subscribe(Subscription{Package: "p0"})}
}

// pigeonholes has one package more than there are APIs, and each version provides one. No solver
// that learns clauses can refute that in less than exponential time.
func pigeonholes(apis int) Problem {
	var entries []*registryapi.Bundle
	var subs []Subscription
	for p := range apis + 1 {
		subs = append(subs, Subscription{Package: fmt.Sprint("p", p)})
		for v := range apis {
			entries = append(entries, entry(fmt.Sprint("p", p), v+1, provides(fmt.Sprint("Hole", v))))
		}
	}
	return Problem{Sources: home(entries...), Subscriptions: subscribe(subs...)}
}

// Without learning, this would try 10^8 combinations for each version of base.
func TestAChainThatEndsInAnOlderVersion(t *testing.T) {
	got, err := resolve(t, olderAtEnd(8, 10))
	require.NoError(t, err)
	want := []string{"home/stable/base.v1"}
	for p := range 8 {
		want = append(want, fmt.Sprintf("home/stable/p%d.v10", p))
	}
	require.Equal(t, want, describe(got))
}

func TestAChainThatEndsInAMissingPackage(t *testing.T) {
	_, err := resolve(t, missingAtEnd(30, 20))
	conflict, ok := errors.AsType[*Unsatisfiable](err)
	require.True(t, ok, err)
	require.Len(t, conflict.Facts, 31, "one for the subscription, and one for each package")
	require.Equal(t, []string{
		"p29.v20, p29.v19, p29.v18, and 17 more require an operator that is package absent at version >=1.0.0, and there is none",
		"subscription p0 needs one of p0.v20, p0.v19, p0.v18, and 17 more",
	}, conflict.Facts[:2])
}

func TestAConflictThatNeedsASearchIsExplained(t *testing.T) {
	_, err := resolve(t, pigeonholes(3))
	require.ErrorContains(t, err, "only one of package p0, package p1, package p2, and 1 more can provide Hole0 (example.com/v1)")
}

func TestAFormulaThatWouldFillTheMemoryIsRefused(t *testing.T) {
	var entries []*registryapi.Bundle
	for v := range 1500 {
		distinct := requiresPackage("lib", fmt.Sprintf("<%d.0.0", 2000+v))
		entries = append(entries, entry("app", v+1, distinct), entry("lib", v+1))
	}
	_, err := resolve(t, Problem{Sources: home(entries...), Subscriptions: subscribe(Subscription{Package: "app"})})
	require.ErrorContains(t, err, "over 2000000 possible providers")
}

func TestEndingTheWorkIsNoVerdict(t *testing.T) {
	enough := errors.New("enough")
	for _, p := range []Problem{olderAtEnd(3, 3), missingAtEnd(3, 3), pigeonholes(3)} {
		for allowed := 0; ; allowed++ {
			calls := 0
			_, err := Resolve(p, func() error {
				if calls++; calls > allowed {
					return enough
				}
				return nil
			})
			if calls <= allowed {
				break
			}
			require.ErrorIs(t, err, enough)
		}
	}
}

func BenchmarkResolve(b *testing.B) {
	for _, shape := range []struct {
		name               string
		problem            func(packages, versions int) Problem
		packages, versions int
	}{{"older", olderAtEnd, 8, 10}, {"missing", missingAtEnd, 30, 20}} {
		for _, times := range [][2]int{{1, 1}, {3, 1}, {10, 1}, {1, 3}, {1, 10}} {
			packages, versions := shape.packages*times[0], shape.versions*times[1]
			b.Run(fmt.Sprintf("%s/%dx%d", shape.name, packages, versions), func(b *testing.B) {
				p := shape.problem(packages, versions)
				p.Sources[0].Catalog.index()
				for b.Loop() {
					if _, err := resolve(b, p); (err == nil) != (shape.name == "older") {
						b.Fatal(err)
					}
				}
			})
		}
	}
}
