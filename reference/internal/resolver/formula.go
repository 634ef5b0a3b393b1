package resolver

import (
	"fmt"
	"slices"

	"github.com/go-air/gini"
	"github.com/go-air/gini/z"

	"github.com/olmconform/olmconform/reference/internal/lists"
)

// maxProviders limits the sum, over distinct requirements, of the operators that meet each. That is
// the one part of a formula that can grow faster than its catalogs, and it takes memory that all namespaces share.
const maxProviders = 2_000_000

// A goal is met by choosing any of its candidates, which are in the order of preference.
type goal struct {
	fact       string
	candidates []*Operator
}

// clauses are in the solver's form, in which z.LitNull ends each.
type clauses []z.Lit

func (c *clauses) add(anyOf ...z.Lit) {
	*c = append(append(*c, anyOf...), z.LitNull)
}

// A fact is the clauses that an explanation has one sentence for.
type fact struct {
	clauses clauses
	say     func() string
	// isMissing marks a requirement that no operator meets.
	isMissing bool
}

// formula states a resolution in logic. It covers the operators that the goals can lead to, and
// grows with their number and not with the number of their pairs.
type formula struct {
	lastVar   z.Var
	operators []*Operator
	// chosen has the literal that is true if the operator is to run.
	chosen map[*Operator]z.Lit
	// needs is by the requirement's text.
	needs map[string]need
	// definitions give the literals of needs their meaning, and rule out no choice.
	definitions clauses
	facts       []*fact
}

// need is a requirement that any number of operators share.
type need struct {
	isMet     z.Lit
	providers []*Operator
}

// The first two variables are in no clause; see descend.
const (
	neverSet z.Var = iota + 1
	floor
)

func (r *resolution) newFormula(goals []goal) (*formula, error) {
	f := &formula{lastVar: floor, chosen: map[*Operator]z.Lit{}, needs: map[string]need{}}
	for _, g := range goals {
		f.newFact(func() string { return g.fact }).clauses.add(lists.Map(g.candidates, f.include)...)
	}
	// The versions of a package that require the same thing share a fact.
	type demand struct {
		*fact
		owners []*Operator
	}
	demands := map[[3]string]*demand{}
	for i := 0; i < len(f.operators); i++ { // Providers join the list as it is read.
		o := f.operators[i]
		if o.defect != "" {
			f.newFact(func() string { return o.defect }).clauses.add(f.chosen[o].Not())
			continue
		}
		for _, required := range o.requirements {
			n, err := r.needOf(f, required)
			if err != nil {
				return nil, err
			}
			key := [3]string{o.origin(), required.text, required.hint}
			d := demands[key]
			if d == nil {
				d = &demand{}
				d.fact = f.newFact(func() string { return describeDemand(d.owners, required, d.isMissing) })
				d.isMissing, demands[key] = len(n.providers) == 0, d
			}
			d.owners = append(d.owners, o)
			d.clauses.add(f.chosen[o].Not(), n.isMet)
		}
	}
	f.excludeRivals()
	return f, nil
}

func (r *resolution) needOf(f *formula, required requirement) (need, error) {
	n, known := f.needs[required.text]
	if known {
		return n, nil
	}
	n = need{isMet: f.newLit(), providers: lists.Filter(r.installed, required.matches)}
	for _, source := range r.Sources {
		offered, err := source.Catalog.providersOf(required, r.proceed)
		if err != nil {
			return n, err
		}
		n.providers = append(n.providers, offered...)
	}
	if len(f.definitions)+len(n.providers) > maxProviders {
		return n, fmt.Errorf("the bundles' requirements have over %d possible providers in all, which is too many", maxProviders)
	}
	f.definitions.add(append(lists.Map(n.providers, f.include), n.isMet.Not())...)
	f.needs[required.text] = n
	return n, nil
}

// excludeRivals allows one operator for each package, name and API.
func (f *formula) excludeRivals() {
	byPackage := groupBy(f.operators, func(o *Operator) []string { return []string{o.Package} })
	for _, versions := range byPackage {
		if versions.key != "" {
			each := slices.Collect(slices.Chunk(versions.members, 1))
			f.atMostOne(each, func() string { return "only one version of package " + versions.key + " can be installed" })
		}
	}
	for _, namesakes := range groupBy(f.operators, func(o *Operator) []string { return []string{o.Name} }) {
		f.atMostOneOrigin(namesakes.members, func([]string) string { return "only one operator can be named " + namesakes.key })
	}
	for _, providers := range groupBy(f.operators, func(o *Operator) []api { return o.apis }) {
		f.atMostOneOrigin(providers.members, func(origins []string) string { return describeRivals(origins, providers.key) })
	}
}

// atMostOneOrigin leaves rivals within a package to the rule for packages.
func (f *formula) atMostOneOrigin(rivals []*Operator, say func(origins []string) string) {
	if len(rivals) < 2 {
		return
	}
	origins := groupBy(rivals, func(o *Operator) []string { return []string{o.origin()} })
	f.atMostOne(lists.Map(origins, func(g group[string]) []*Operator { return g.members }), func() string {
		return say(lists.Map(origins, func(g group[string]) string { return g.key }))
	})
}

// atMostOne lets only one of the sides have a chosen operator. It is the sequential
// encoding, in which a literal for each side says that this one or an earlier one has.
func (f *formula) atMostOne(sides [][]*Operator, say func() string) {
	if len(sides) < 2 {
		return
	}
	rule := &f.newFact(say).clauses
	earlier := z.LitNull
	for _, side := range sides {
		taken := f.newLit()
		for _, o := range side {
			rule.add(f.chosen[o].Not(), taken)
			if earlier != z.LitNull {
				rule.add(f.chosen[o].Not(), earlier.Not())
			}
		}
		if earlier != z.LitNull {
			rule.add(earlier.Not(), taken)
		}
		earlier = taken
	}
}

func (f *formula) include(o *Operator) z.Lit {
	if _, known := f.chosen[o]; !known {
		f.operators, f.chosen[o] = append(f.operators, o), f.newLit()
	}
	return f.chosen[o]
}

func (f *formula) newLit() z.Lit {
	f.lastVar++
	return f.lastVar.Pos()
}

func (f *formula) newFact(say func() string) *fact {
	f.facts = append(f.facts, &fact{say: say})
	return f.facts[len(f.facts)-1]
}

// solver is gini, with the amount of work that is in it.
type solver struct {
	*gini.Gini
	literals int
}

// newSolver has room for all variables from the start, because growing puts unused ones into gini's search.
func newSolver(lastVar z.Var, all ...clauses) *solver {
	s := &solver{Gini: gini.NewV(int(lastVar) + 1)}
	for _, c := range all {
		s.add(c...)
	}
	return s
}

func (s *solver) add(literals ...z.Lit) {
	s.literals += len(literals)
	for _, m := range literals {
		s.Add(m)
	}
}

type group[K comparable] struct {
	key     K
	members []*Operator
}

// groupBy keeps the order of operators, so that the same problem always gives the same formula.
func groupBy[K comparable](operators []*Operator, keysOf func(*Operator) []K) []group[K] {
	var groups []group[K]
	index := map[K]int{}
	for _, o := range operators {
		for _, key := range keysOf(o) {
			i, known := index[key]
			if !known {
				i = len(groups)
				index[key], groups = i, append(groups, group[K]{key: key})
			}
			groups[i].members = append(groups[i].members, o)
		}
	}
	return groups
}

// origin names an operator in a way that all versions of a package share.
func (o *Operator) origin() string {
	if o.Package == "" {
		return o.Name
	}
	return "package " + o.Package
}
