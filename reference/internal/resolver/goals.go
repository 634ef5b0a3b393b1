package resolver

import (
	"fmt"
	"slices"
	"strings"

	"github.com/blang/semver/v4"

	"github.com/olmconform/olmconform/reference/internal/lists"
)

// goals returns what must hold whatever is chosen: every Subscription is served,
// and a CSV that no Subscription manages stays.
func (r *resolution) goals() ([]goal, error) {
	var goals []goal
	for _, o := range r.installed {
		if !slices.ContainsFunc(r.Subscriptions, func(sub Subscription) bool { return sub.Installed == o.Name }) {
			goals = append(goals, goal{fact: o.Name + " is installed and belongs to no subscription", candidates: []*Operator{o}})
		}
	}
	for _, sub := range r.Subscriptions {
		g, err := r.subscriptionGoal(sub)
		if err != nil {
			return nil, err
		}
		g.fact = fmt.Sprintf("subscription %s %s", sub.Name, g.fact)
		goals = append(goals, g)
	}
	return goals, nil
}

func (r *resolution) subscriptionGoal(sub Subscription) (goal, error) {
	source := lists.Find(r.Sources, func(s Source) bool { return s.Key == sub.Source })
	if source.Catalog == nil {
		return lacking("names catalog %s, which does not exist or is not visible from namespace %s", sub.Source, r.Namespace)
	}
	channels := source.Catalog.byPackage[sub.Package]
	if len(channels) == 0 {
		return lacking("names package %s, which catalog %s does not hold", sub.Package, sub.Source)
	}
	if sub.Channel == "" {
		if err := source.checkDefaultChannel(sub.Package); err != nil {
			return goal{}, err
		}
	} else if channels = lists.Filter(channels, func(ch *channel) bool { return ch.name == sub.Channel }); len(channels) == 0 {
		return lacking("names channel %s, which package %s in catalog %s does not have", sub.Channel, sub.Package, sub.Source)
	}

	// A Subscription without a channel follows the default one, but may name a version in any.
	followed := channels[0]
	current := lists.Find(r.installed, func(o *Operator) bool { return o.Name == sub.Installed })
	var candidates []*Operator
	switch {
	case current == nil && sub.Lost == "" && sub.StartingCSV != "":
		if candidates = entriesNamed(sub.StartingCSV, channels); len(candidates) == 0 {
			return lacking("starts at %s, which its channel does not hold", sub.StartingCSV)
		}
	case followed.err != nil:
		return goal{}, fmt.Errorf("channel %s of package %s in catalog %s %w", followed.name, sub.Package, sub.Source, followed.err)
	case current != nil && sub.Held:
		candidates = []*Operator{current}
	case current != nil:
		candidates = append(r.plannedFirst(followed.upgradesOf(current)), current)
	case sub.Lost != "":
		if candidates = r.returnsOf(sub.Lost, followed, source.Catalog.byPackage[sub.Package]); len(candidates) == 0 {
			return lacking("had %s, and its channel holds no version as new; make the subscription again to start afresh", sub.Lost)
		}
	default:
		candidates = r.plannedFirst(slices.Clone(followed.chain))
	}
	return goal{fact: "needs " + oneOf(candidates), candidates: candidates}, nil
}

// lacking returns a goal that nothing meets.
func lacking(format string, values ...any) (goal, error) {
	return goal{fact: fmt.Sprintf(format, values...)}, nil
}

func entriesNamed(name string, channels []*channel) []*Operator {
	return lists.FlatMap(channels, func(ch *channel) []*Operator {
		return lists.Filter(ch.entries, func(o *Operator) bool { return o.Name == name })
	})
}

// returnsOf returns what may take the place of a CSV that was deleted: the same version, or else
// a later one. An earlier one might not understand, and its CRDs might prune, what has been stored.
func (r *resolution) returnsOf(name string, followed *channel, all []*channel) []*Operator {
	same := entriesNamed(name, append([]*channel{followed}, all...))
	lost := &Operator{Name: name, version: versionInName(name, followed.entries)}
	if len(same) > 0 {
		same, lost = same[:1], same[0]
	}
	upgrades := followed.upgradesOf(lost)
	later := lists.Filter(followed.chain, func(o *Operator) bool {
		return o.version != nil && lost.version != nil && o.version.GT(*lost.version) && !slices.Contains(upgrades, o)
	})
	return slices.Concat(same, r.plannedFirst(append(upgrades, later...)))
}

// versionInName reads the version of a CSV that no catalog has any more, if it is named as its siblings are.
func versionInName(name string, siblings []*Operator) *semver.Version {
	for _, sibling := range siblings {
		prefix, endsInVersion := strings.CutSuffix(sibling.Name, sibling.Bundle.Version)
		rest, isAlike := strings.CutPrefix(name, prefix)
		if version, err := semver.Parse(rest); endsInVersion && isAlike && err == nil {
			return &version
		}
	}
	return nil
}

// inOrderFor returns the providers of one of o's requirements, best first: those that are installed,
// those that are planned, those of o's own catalog, and the others.
func (r *resolution) inOrderFor(o *Operator, providers []*Operator) []*Operator {
	ordered := slices.Clone(providers)
	slices.SortStableFunc(ordered, func(a, b *Operator) int {
		if a.Bundle == nil || b.Bundle == nil {
			return trueFirst(a.Bundle == nil, b.Bundle == nil)
		}
		if order := r.byPlanned(a, b); order != 0 {
			return order
		}
		return trueFirst(a.catalog == o.catalog, b.catalog == o.catalog)
	})
	return ordered
}

func (r *resolution) plannedFirst(operators []*Operator) []*Operator {
	slices.SortStableFunc(operators, r.byPlanned)
	return operators
}

func (r *resolution) byPlanned(a, b *Operator) int {
	return trueFirst(r.Planned.Has(a.Name), r.Planned.Has(b.Name))
}
