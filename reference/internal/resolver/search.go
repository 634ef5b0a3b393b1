package resolver

import (
	"errors"
	"slices"
	"sort"
	"time"

	"github.com/go-air/gini/z"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/olmconform/olmconform/reference/internal/lists"
)

// The solver runs for this long between two calls of proceed. A large formula gets
// more, since one turn must be enough to give every variable a value.
const (
	turn           = 20 * time.Millisecond
	turnPerLiteral = 500 * time.Nanosecond
)

// search finds the preferred solution of a formula. A solver only says whether there is one, so
// descend makes the choices in the order of preference, and the solver is asked where they went wrong.
type search struct {
	*resolution
	*formula
	goals []goal
	// lessons are clauses that the search has added to the facts.
	lessons clauses
	// prover is made when it is first needed, which for most problems is never.
	prover *solver
}

// run returns the operators that meet the goals and their own requirements. It passes over the
// versions of a package that the cluster cannot run, unless there is no solution without them.
func (s *search) run() ([]*Operator, error) {
	judged := sets.New[string]()
	for {
		chosen, err := s.best()
		if err != nil {
			return nil, err
		}
		lessons := len(s.lessons)
		for _, o := range chosen {
			if o.Bundle == nil || judged.Has(o.Package) {
				continue
			}
			if runs, err := s.canRun(o); err != nil {
				return nil, err
			} else if runs {
				continue
			}
			judged.Insert(o.Package)
			if err := s.avoidUnfit(o.Package); err != nil {
				return nil, err
			}
			if len(s.lessons) > lessons {
				break
			}
		}
		if len(s.lessons) == lessons {
			return chosen, nil
		}
	}
}

func (s *search) avoidUnfit(pkg string) error {
	var without []z.Lit
	for _, o := range s.operators {
		if o.Bundle == nil || o.Package != pkg {
			continue
		}
		runs, err := s.canRun(o)
		if err != nil {
			return err
		}
		if !runs {
			without = append(without, s.chosen[o].Not())
		}
	}
	possible, err := s.isPossible(without)
	if possible {
		for _, m := range without {
			s.learn(m)
		}
	}
	return err
}

// best descends until no choice is a dead end. After each dead end it finds the first choice
// that left no solution, and rules that out after the ones before it.
func (s *search) best() ([]*Operator, error) {
	for {
		chosen, isComplete, err := s.descend()
		if isComplete || err != nil {
			return chosen, err
		}
		// This comes first because gini cannot be used again once it has refuted a formula outright.
		if possible, err := s.isPossible(nil); err != nil {
			return nil, err
		} else if !possible {
			return nil, s.explain(s.proceed)
		}
		choices := lists.Map(chosen, s.include)
		wrong := sort.Search(len(choices), func(i int) bool {
			possible, failed := s.isPossible(choices[:i+1])
			err = errors.Join(err, failed)
			return !possible
		})
		if err != nil {
			return nil, err
		}
		if wrong == len(choices) {
			return nil, errors.New("the solver contradicts itself")
		}
		s.learn(lists.Map(choices[:wrong+1], z.Lit.Not)...)
	}
}

// descend gives each goal its first candidate that unit propagation does not refute, and then does the
// same for what the chosen operators require. If it gets through, that is the preferred solution.
//
// It has a solver of its own, because gini loses track of learned literals when a scope is left
// without a conflict. The assumption of floor keeps conflicts off level 0, which gini cannot analyse,
// and with neverSet unassigned it does not check every clause after every choice.
func (s *search) descend() (chosen []*Operator, isComplete bool, _ error) {
	g := s.newSolver()
	holds := func(m z.Lit) bool {
		g.Assume(m)
		result, _ := g.Test(nil)
		return result >= 0
	}
	if !holds(floor.Pos()) {
		return nil, false, nil
	}
	isChosen := sets.New[*Operator]()
	type openGoal struct {
		// owner is nil for a goal that holds whatever is chosen.
		owner      *Operator
		candidates []*Operator
	}
	open := lists.Map(s.goals, func(g goal) openGoal { return openGoal{candidates: g.candidates} })
next:
	for i := 0; i < len(open); i++ {
		if err := s.proceed(); err != nil {
			return nil, false, err
		}
		candidates := open[i].candidates
		if slices.ContainsFunc(candidates, isChosen.Has) {
			continue
		}
		if owner := open[i].owner; owner != nil {
			candidates = s.inOrderFor(owner, candidates)
		}
		for _, o := range candidates {
			m := s.chosen[o]
			if g.Value(m.Not()) {
				continue
			}
			if err := s.proceed(); err != nil {
				return nil, false, err
			}
			if g.Value(m) || holds(m) {
				chosen = append(chosen, o)
				isChosen.Insert(o)
				for _, required := range o.requirements {
					open = append(open, openGoal{o, s.needs[required.text].providers})
				}
				continue next
			}
			if g.Untest() < 0 {
				break
			}
		}
		return chosen, false, nil
	}
	return chosen, true, nil
}

func (s *search) newSolver() *solver {
	facts := lists.Map(s.facts, func(f *fact) clauses { return f.clauses })
	return newSolver(s.lastVar, append(facts, s.definitions, s.lessons)...)
}

func (s *search) isPossible(assumed []z.Lit) (bool, error) {
	if s.prover == nil {
		s.prover = s.newSolver()
	}
	return s.prover.satisfies(assumed, s.proceed)
}

func (s *search) learn(anyOf ...z.Lit) {
	s.lessons.add(anyOf...)
	s.prover.add(append(anyOf, z.LitNull)...)
}

// satisfies solves in turns. What the solver has learned carries over from one to the next.
func (s *solver) satisfies(assumed []z.Lit, proceed func() error) (bool, error) {
	for {
		if err := proceed(); err != nil {
			return false, err
		}
		s.Assume(assumed...)
		if result := s.Try(turn + time.Duration(s.literals)*turnPerLiteral); result != 0 {
			return result > 0, nil
		}
	}
}
