// Package resolver decides which operators a namespace should run. It is pure:
// catalogs, Subscriptions and installed CSVs go in, and the bundles to install come out.
package resolver

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/olmconform/olmconform/reference/internal/lists"
)

// Problem is everything that decides a namespace's operators.
type Problem struct {
	Namespace     string
	Sources       []Source
	Subscriptions []Subscription
	// Installed leaves out copied CSVs and those that have a successor.
	Installed []*v1alpha1.ClusterServiceVersion
	// Planned names CSVs that a plan already offers. They are preferred, so that
	// a plan is not overtaken while it waits for approval.
	Planned sets.Set[string]
}

// Source is a catalog that the namespace can see.
type Source struct {
	Key      types.NamespacedName
	Priority int
	Catalog  *Catalog
}

// Subscription is a wish to follow a channel.
type Subscription struct {
	Name   string
	Source types.NamespacedName
	// An empty Channel stands for all of the package's channels, the default one first.
	Package, Channel, StartingCSV string
	// Installed names the Subscription's CSV among Problem.Installed, if it has one.
	Installed string
	// Held keeps the installed CSV from being upgraded.
	Held bool
}

// Install is a bundle that the namespace needs and does not have.
type Install struct {
	*Operator
	Source types.NamespacedName
	// Replaces names the installed CSV that the bundle upgrades.
	Replaces string
	// Subscribed is false for a bundle that only another operator requires.
	Subscribed bool
}

// Resolve returns the most preferred set of bundles that satisfies every
// Subscription and requirement, with one operator per package and per API.
// If there is none, the error is an *Unsatisfiable.
func Resolve(ctx context.Context, p Problem) ([]Install, error) {
	r := newResolution(p)
	goals, err := r.goals()
	if err != nil {
		return nil, err
	}
	chosen, err := solve(ctx, goals, r.requirementsOf)
	if err != nil {
		return nil, err
	}
	var installs []Install
	for _, o := range chosen {
		if o.Bundle == nil {
			continue
		}
		source := slices.IndexFunc(r.Sources, func(s Source) bool { return s.Catalog == o.catalog })
		install := Install{Operator: o, Source: r.Sources[source].Key}
		for _, sub := range r.Subscriptions {
			if sub.Package == o.Package {
				install.Subscribed, install.Replaces = true, cmp.Or(install.Replaces, sub.Installed)
			}
		}
		installs = append(installs, install)
	}
	return installs, nil
}

// resolution is a Problem with everything in the order of preference.
type resolution struct {
	Problem
	installed []*Operator
}

func newResolution(p Problem) *resolution {
	r := &resolution{Problem: p}
	r.Sources = slices.SortedFunc(slices.Values(p.Sources), func(a, b Source) int {
		return cmp.Or(
			cmp.Compare(b.Priority, a.Priority),
			trueFirst(a.Key.Namespace == p.Namespace, b.Key.Namespace == p.Namespace),
			cmp.Compare(a.Key.Name, b.Key.Name),
		)
	})
	r.Subscriptions = slices.SortedFunc(slices.Values(p.Subscriptions), func(a, b Subscription) int { return cmp.Compare(a.Name, b.Name) })
	for _, csv := range p.Installed {
		o := fromCSV(csv)
		for _, sub := range r.Subscriptions {
			if sub.Installed == o.Name {
				o.Package = sub.Package // An upgrade must displace it, whatever its properties say.
			}
		}
		r.installed = append(r.installed, o)
	}
	slices.SortFunc(r.installed, func(a, b *Operator) int { return cmp.Compare(a.Name, b.Name) })
	return r
}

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
		goals = append(goals, g)
	}
	return goals, nil
}

func (r *resolution) subscriptionGoal(sub Subscription) (goal, error) {
	channels, missing := r.channelsOf(sub)
	if missing != "" {
		return goal{fact: fmt.Sprintf("subscription %s names %s", sub.Name, missing)}, nil
	}
	current := lists.Filter(r.installed, func(o *Operator) bool { return o.Name == sub.Installed })
	var candidates []*Operator
	for _, ch := range channels {
		switch {
		case len(current) == 0 && sub.StartingCSV != "":
			candidates = append(candidates, lists.Filter(ch.entries, func(o *Operator) bool { return o.Name == sub.StartingCSV })...)
		case ch.err != nil && ch == channels[0]:
			return goal{}, fmt.Errorf("channel %s of package %s in catalog %s %w", ch.name, ch.pkg, sub.Source, ch.err)
		case len(current) == 0:
			candidates = append(candidates, ch.chain...)
		case !sub.Held:
			candidates = append(candidates, ch.upgradesOf(current[0])...)
		}
	}
	candidates = append(r.plannedFirst(candidates), current...)
	if len(candidates) == 0 {
		return goal{fact: fmt.Sprintf("subscription %s starts at %s, which its channel does not hold", sub.Name, sub.StartingCSV)}, nil
	}
	return goal{fact: fmt.Sprintf("subscription %s needs %s", sub.Name, oneOf(candidates)), candidates: candidates}, nil
}

// channelsOf returns the channels that sub follows, or says what it names in vain.
func (r *resolution) channelsOf(sub Subscription) (channels []*channel, missing string) {
	source := slices.IndexFunc(r.Sources, func(s Source) bool { return s.Key == sub.Source })
	if source < 0 {
		return nil, fmt.Sprintf("catalog %s, which does not exist or is not visible from namespace %s", sub.Source, r.Namespace)
	}
	channels = r.Sources[source].Catalog.byPackage[sub.Package]
	if len(channels) == 0 {
		return nil, fmt.Sprintf("package %s, which catalog %s does not hold", sub.Package, sub.Source)
	}
	channels = lists.Filter(channels, func(ch *channel) bool { return sub.Channel == "" || ch.name == sub.Channel })
	if len(channels) == 0 {
		return nil, fmt.Sprintf("channel %s, which package %s in catalog %s does not have", sub.Channel, sub.Package, sub.Source)
	}
	return channels, ""
}

// requirementsOf returns the goals that choosing o brings with it. Providers
// that are installed come first, then those of o's own catalog, then the others.
func (r *resolution) requirementsOf(o *Operator) []goal {
	var goals []goal
	for _, needed := range o.requirements {
		var offered []*Operator
		if o.catalog != nil {
			offered = slices.Clone(o.catalog.providersOf(needed))
		}
		for _, source := range r.Sources {
			if source.Catalog != o.catalog {
				offered = append(offered, source.Catalog.providersOf(needed)...)
			}
		}
		g := goal{owner: o, candidates: append(lists.Filter(r.installed, needed.matches), r.plannedFirst(offered)...)}
		g.fact = fmt.Sprintf("%s requires an operator that %s", o.Name, needed.text)
		if needed.hint != "" {
			g.fact += fmt.Sprintf(" (%s)", needed.hint)
		}
		if len(g.candidates) == 0 {
			g.fact += noProvider
		}
		goals = append(goals, g)
	}
	return goals
}

func (r *resolution) plannedFirst(operators []*Operator) []*Operator {
	slices.SortStableFunc(operators, func(a, b *Operator) int { return trueFirst(r.Planned.Has(a.Name), r.Planned.Has(b.Name)) })
	return operators
}

func oneOf(operators []*Operator) string {
	if len(operators) == 1 {
		return operators[0].Name
	}
	names := lists.Map(operators, func(o *Operator) string { return o.Name })
	return "one of " + abridge(names, 3, ", ")
}
