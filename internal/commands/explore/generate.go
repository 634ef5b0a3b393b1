package explore

import (
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/olmconform/olmconform/internal/spec/scenario"
	"github.com/olmconform/olmconform/steps"
)

const (
	// walkLength is long enough for histories to cross, and short enough to shrink.
	walkLength = 20
	// One in so many walks may upset the whole target, and so runs alone.
	exclusiveEvery = 16
	// hurry is the share of moves after which the next does not wait.
	hurry = 0.25
)

// model knows just enough to choose moves that make sense. It predicts no outcome: the laws judge that.
type model struct {
	*rand.Rand
	releases map[string][]release
	sites    []*site
	// faulty is set while a fault lasts, and killed while the target is down.
	faulty, killed bool
}

// site is a namespace with a catalog of its own.
type site struct {
	name string
	// oldest and newest are the indices of the releases that its catalog offers.
	oldest, newest map[string]int
	// subscribed has the packages that it subscribes to now, and running those that it may have a CSV of.
	subscribed, running, manual map[string]bool
	hasGroup, lostGroup         bool
}

func (m *model) chance(p float64) bool { return m.Float64() < p }

func pick[T any](m *model, choices ...T) T { return choices[m.IntN(len(choices))] }

// plan returns walks with so many actions in all. They depend on the seed alone, and on whether there can be faults.
func plan(seed int64, total int, withFaults bool) []walk {
	var walks []walk
	for index := 0; total > 0; index++ {
		m := &model{Rand: rand.New(rand.NewPCG(uint64(seed), uint64(index)))}
		isExclusive := index%exclusiveEvery == exclusiveEvery-1
		allowed := slices.DeleteFunc(slices.Clone(actions), func(a action) bool {
			return a.reach != anywhere && !withFaults || a.reach == wholeTarget && !isExclusive
		})
		walks = append(walks, m.walk(min(walkLength, total), allowed))
		total -= walkLength
	}
	return walks
}

func (m *model) walk(length int, allowed []action) walk {
	w := m.setUp()
	var urn []action
	for _, a := range allowed {
		urn = append(urn, slices.Repeat([]action{a}, a.weight)...)
	}
	for length += len(w); len(w) < length; {
		a := pick(m, urn...)
		if step := a.step(m, pick(m, m.sites...), pick(m, packages...)); step != nil {
			step.Stage, step.Text = scenario.Action, steps.IfPossible+step.Text
			w = append(w, move{Step: *step, id: len(w), action: a.name, rests: !m.chance(hurry), exclusive: a.reach == wholeTarget})
		}
	}
	return w
}

func (m *model) setUp() (w walk) {
	m.releases = map[string][]release{lamp: m.planReleases(lamp), wick: m.planReleases(wick)}
	for _, name := range []string{"north", "south"}[:pick(m, 1, 2, 2)] {
		s := &site{
			name: name, oldest: map[string]int{}, newest: map[string]int{},
			subscribed: map[string]bool{}, running: map[string]bool{}, manual: map[string]bool{},
		}
		var offered []release
		for _, pkg := range packages {
			s.newest[pkg] = pick(m, 0, 0, 1, 2)
			offered = append(offered, m.releases[pkg][:s.newest[pkg]+1]...)
		}
		text := fmt.Sprintf("a catalog %[1]q in %[1]q offering:", name)
		if m.chance(0.1) {
			text = fmt.Sprintf("a bundle-image catalog %[1]q in %[1]q offering:", name)
		}
		m.sites, w = append(m.sites, s), append(w, move{Step: scenario.Step{Text: text, Table: tableOf(offered...)}, id: len(w)})
	}
	return w
}
