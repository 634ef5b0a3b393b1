package resolver

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/olmconform/olmconform/reference/internal/lists"
)

const (
	// maxFactsShown keeps a conflict among hundreds of versions readable.
	maxFactsShown = 8
	// noProvider ends the fact of a requirement that has no candidate.
	noProvider = ", and there is none"
)

// Unsatisfiable says that no set of operators meets all constraints.
type Unsatisfiable struct {
	// Facts contradict each other, and would not if any one were dropped.
	Facts []string
}

func (u *Unsatisfiable) Error() string {
	return "constraints not satisfiable: " + abridge(u.Facts, maxFactsShown, "; ")
}

// A goal is met by choosing any of its candidates, which are in the order of preference.
type goal struct {
	fact string
	// owner is the operator whose choice brought the goal. It is nil for a goal that always holds.
	owner      *Operator
	candidates []*Operator
}

// A conflict proves from its facts that its culprits cannot all be chosen.
type conflict struct {
	facts    []string
	culprits sets.Set[*Operator]
}

func (c *conflict) blame(culprit *Operator, facts ...string) {
	if culprit != nil {
		c.culprits.Insert(culprit)
	}
	for _, fact := range facts {
		if !slices.Contains(c.facts, fact) {
			c.facts = append(c.facts, fact)
		}
	}
}

// search is backtracking with conflict-directed backjumping. It tries candidates
// in the order of preference, so the first solution is the best one. A SAT solver
// would need a call per candidate for that, and could not be cancelled.
type search struct {
	ctx            context.Context
	requirementsOf func(*Operator) []goal
	// holds says whether a fact is in force. Explaining a failure turns facts off.
	holds func(fact string) bool

	chosen []*Operator
	// hopeless holds the facts that rule out an operator whatever else is chosen.
	hopeless map[*Operator][]string
}

// solve returns the operators that meet goals and their own requirements.
func solve(ctx context.Context, goals []goal, requirementsOf func(*Operator) []goal) ([]*Operator, error) {
	attempt := func(holds func(string) bool) ([]*Operator, *conflict) {
		s := &search{ctx: ctx, requirementsOf: requirementsOf, holds: holds, hopeless: map[*Operator][]string{}}
		failure := s.meet(goals)
		return s.chosen, failure
	}
	chosen, failure := attempt(func(string) bool { return true })
	if failure == nil {
		return chosen, nil
	}
	needed := sets.New(failure.facts...)
	for _, fact := range failure.facts {
		if _, stillFails := attempt(needed.Delete(fact).Has); stillFails == nil {
			needed.Insert(fact)
		}
	}
	if err := ctx.Err(); err != nil {
		return nil, fmt.Errorf("resolution was given up: %w", err)
	}
	facts := lists.Filter(failure.facts, needed.Has)
	// A missing provider is what a user can mend, so it must not be abridged away.
	slices.SortStableFunc(facts, func(a, b string) int {
		return trueFirst(strings.HasSuffix(a, noProvider), strings.HasSuffix(b, noProvider))
	})
	return nil, &Unsatisfiable{Facts: facts}
}

// meet extends the chosen operators until all goals are met, or leaves them as
// they were and returns the reason.
func (s *search) meet(goals []goal) *conflict {
	for len(goals) > 0 && s.isMet(goals[0]) {
		goals = goals[1:]
	}
	if len(goals) == 0 {
		return nil
	}
	failure := &conflict{culprits: sets.New[*Operator]()}
	if s.ctx.Err() != nil {
		return failure // With no culprits it unwinds the whole search.
	}
	failure.blame(goals[0].owner, goals[0].fact)
	for _, o := range goals[0].candidates {
		if rival, facts := s.obstacle(o); len(facts) > 0 {
			failure.blame(rival, facts...)
			continue
		}
		s.chosen = append(s.chosen, o)
		deeper := s.meet(slices.Concat(goals[1:], s.requirementsOf(o)))
		if deeper == nil {
			return nil
		}
		s.chosen = s.chosen[:len(s.chosen)-1]
		if !deeper.culprits.Has(o) {
			return deeper // No other candidate for this goal could help.
		}
		if deeper.culprits.Delete(o).Len() == 0 {
			s.hopeless[o] = deeper.facts
		}
		failure.blame(nil, deeper.facts...)
		failure.culprits = failure.culprits.Union(deeper.culprits)
	}
	return failure
}

func (s *search) isMet(g goal) bool {
	return !s.holds(g.fact) || slices.ContainsFunc(g.candidates, func(o *Operator) bool { return slices.Contains(s.chosen, o) })
}

// obstacle returns the facts that keep o from being chosen now, and the chosen operator to blame, if any.
func (s *search) obstacle(o *Operator) (rival *Operator, facts []string) {
	if o.defect != "" && s.holds(o.defect) {
		return nil, []string{o.defect}
	}
	if facts := s.hopeless[o]; facts != nil {
		return nil, facts
	}
	for _, other := range s.chosen {
		for _, fact := range clashes(o, other) {
			if s.holds(fact) {
				return other, []string{fact}
			}
		}
	}
	return nil, nil
}

// clashes returns the rules that keep two operators out of one namespace.
func clashes(a, b *Operator) []string {
	var facts []string
	if a.Package != "" && a.Package == b.Package {
		facts = append(facts, "only one version of package "+a.Package+" can be installed")
	}
	if a.Name == b.Name {
		facts = append(facts, "only one operator can be named "+a.Name)
	}
	for _, provided := range a.apis {
		if slices.Contains(b.apis, provided) {
			first, second := min(a.origin(), b.origin()), max(a.origin(), b.origin())
			facts = append(facts, fmt.Sprintf("%s and %s cannot both provide %s", first, second, describeAPI(provided)))
		}
	}
	return facts
}

// origin names an operator in a way that all versions of a package share.
func (o *Operator) origin() string {
	if o.Package == "" {
		return o.Name
	}
	return "package " + o.Package
}

func abridge(items []string, limit int, separator string) string {
	if len(items) <= limit {
		return strings.Join(items, separator)
	}
	return fmt.Sprintf("%s%sand %d more", strings.Join(items[:limit], separator), separator, len(items)-limit)
}
