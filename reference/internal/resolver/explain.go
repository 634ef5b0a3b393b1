package resolver

import (
	"fmt"
	"slices"
	"strings"

	"github.com/go-air/gini/z"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/olmconform/olmconform/reference/internal/lists"
)

// maxFactsShown keeps a conflict among hundreds of packages readable.
const maxFactsShown = 8

// Unsatisfiable says that no set of operators meets all constraints.
type Unsatisfiable struct {
	// Facts contradict each other, and would not if one of those that Error shows were dropped.
	Facts []string
}

func (u *Unsatisfiable) Error() string {
	// A rule or an author's message may be far longer than a status should be.
	facts := lists.Map(u.Facts, func(fact string) string { return fmt.Sprintf("%.1000s", fact) })
	return "constraints not satisfiable: " + abridge(facts, maxFactsShown, "; ")
}

// explain returns an *Unsatisfiable for a formula that has no solution. Each fact gets a literal that
// switches it on. Only the facts that are shown are proved necessary, since each takes a run of the solver.
func (f *formula) explain(proceed func() error) error {
	// A missing provider is what a user can mend, so it must not be abridged away.
	facts := slices.Clone(f.facts)
	slices.SortStableFunc(facts, func(a, b *fact) int { return trueFirst(a.isMissing, b.isMissing) })

	s := newSolver(f.lastVar+z.Var(len(facts)), f.definitions)
	var core []z.Lit
	for i, fact := range facts {
		on := (f.lastVar + 1 + z.Var(i)).Pos()
		core = append(core, on)
		for _, m := range fact.clauses {
			if m == z.LitNull {
				s.add(on.Not())
			}
			s.add(m)
		}
	}
	factOf := func(on z.Lit) *fact { return facts[on.Var()-f.lastVar-1] }
	narrowTo := func(trial []z.Lit) (contradicts bool, _ error) {
		if possible, err := s.satisfies(trial, proceed); possible || err != nil {
			return false, err
		}
		core = lists.Filter(trial, sets.New(s.Why(nil)...).Has)
		return true, nil
	}
	if _, err := narrowTo(core); err != nil {
		return err
	}
	for needed := 0; needed < min(len(core), maxFactsShown); {
		rest := slices.Concat(core[:needed], core[needed+1:])
		// Without a missing provider, a chain can be met throughout. The solver would find that link by link, in quadratic time.
		if factOf(core[needed]).isMissing {
			if possible, err := s.satisfies(slices.Concat(rest, f.everyOfferedNeed()), proceed); err != nil {
				return err
			} else if possible {
				needed++
				continue
			}
		}
		dropped, err := narrowTo(rest)
		if err != nil {
			return err
		}
		if !dropped {
			needed++
		}
	}
	return &Unsatisfiable{Facts: lists.Map(core, func(on z.Lit) string { return factOf(on).say() })}
}

// everyOfferedNeed returns the literals which say that each need with a provider is met.
func (f *formula) everyOfferedNeed() (met []z.Lit) {
	for _, n := range f.needs {
		if len(n.providers) > 0 {
			met = append(met, n.isMet)
		}
	}
	slices.Sort(met)
	return met
}

func describeDemand(owners []*Operator, required requirement, isMissing bool) string {
	names, verb := namesOf(owners), "requires"
	if len(names) > 1 {
		verb = "require"
	}
	text := fmt.Sprintf("%s %s an operator that %s", abridge(names, 3, ", "), verb, required.text)
	if required.hint != "" {
		text += fmt.Sprintf(" (%s)", required.hint)
	}
	if isMissing {
		text += ", and there is none"
	}
	return text
}

func describeRivals(origins []string, provided api) string {
	if len(origins) == 2 {
		return fmt.Sprintf("%s and %s cannot both provide %s", slices.Min(origins), slices.Max(origins), describeAPI(provided))
	}
	return fmt.Sprintf("only one of %s can provide %s", abridge(origins, 3, ", "), describeAPI(provided))
}

func oneOf(operators []*Operator) string {
	names := namesOf(operators)
	if len(names) == 1 {
		return names[0]
	}
	return "one of " + abridge(names, 3, ", ")
}

// namesOf names a bundle once, although each channel and catalog that holds it has an Operator for it.
func namesOf(operators []*Operator) []string {
	namesakes := groupBy(operators, func(o *Operator) []string { return []string{o.Name} })
	return lists.Map(namesakes, func(g group[string]) string { return g.key })
}

func abridge(items []string, limit int, separator string) string {
	if len(items) <= limit {
		return strings.Join(items, separator)
	}
	return fmt.Sprintf("%s%sand %d more", strings.Join(items[:limit], separator), separator, len(items)-limit)
}
