// Package resolver decides which operators a namespace should run. It is pure:
// catalogs, Subscriptions and installed CSVs go in, and the bundles to install come out.
package resolver

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	registryapi "github.com/operator-framework/operator-registry/pkg/api"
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
	// CanRun says whether the cluster is fit for a bundle. The answer may cost a request, so it is asked
	// only of the bundles that would be chosen, and of the other versions of one that cannot run.
	CanRun func(catalog types.NamespacedName, bundle *registryapi.Bundle) (bool, error)
}

// Source is a catalog that the namespace can see.
type Source struct {
	Key      types.NamespacedName
	Priority int
	Catalog  *Catalog
}

// checkDefaultChannel returns an error if it is not known which channel of a package is the default.
func (s Source) checkDefaultChannel(pkg string) error {
	if channels := s.Catalog.byPackage[pkg]; len(channels) > 1 && channels[0].isDefault == channels[1].isDefault {
		return fmt.Errorf("catalog %s does not say which channel of package %s is the default", s.Key, pkg)
	}
	return nil
}

// Subscription is a wish to follow a channel.
type Subscription struct {
	Name   string
	Source types.NamespacedName
	// An empty Channel stands for the package's default one.
	Package, Channel, StartingCSV string
	// Installed names the Subscription's CSV among Problem.Installed, if it has one.
	Installed string
	// Lost names the CSV that it had, if that was deleted. It then takes the place of StartingCSV.
	Lost string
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

// Same reports whether both problems have the same answer, as long as CanRun gives the same answers.
func (p Problem) Same(other Problem) bool {
	sameCSV := func(a, b *v1alpha1.ClusterServiceVersion) bool {
		return a.UID == b.UID && a.Generation == b.Generation && a.Annotations[PropertiesAnnotation] == b.Annotations[PropertiesAnnotation]
	}
	return p.Namespace == other.Namespace && slices.Equal(p.Sources, other.Sources) && p.Planned.Equal(other.Planned) &&
		slices.Equal(p.Subscriptions, other.Subscriptions) && slices.EqualFunc(p.Installed, other.Installed, sameCSV)
}

// Resolve returns the most preferred set of bundles that satisfies every
// Subscription and requirement, with one operator per package and per API.
// If there is none, the error is an *Unsatisfiable.
//
// A catalog can be built to take any length of time, so Resolve calls proceed every few
// milliseconds. That may make it wait, or end it with an error.
func Resolve(p Problem, proceed func() error) ([]Install, error) {
	r := newResolution(p, proceed)
	goals, err := r.goals()
	if err != nil {
		return nil, err
	}
	f, err := r.newFormula(goals)
	if err != nil {
		return nil, err
	}
	chosen, err := (&search{resolution: r, formula: f, goals: goals}).run()
	if err != nil {
		return nil, err
	}
	var installs []Install
	for _, o := range chosen {
		if o.Bundle == nil {
			continue
		}
		source := r.sourceOf(o)
		install := Install{Operator: o, Source: source.Key}
		for _, sub := range r.Subscriptions {
			if sub.Package == o.Package {
				install.Subscribed, install.Replaces = true, cmp.Or(install.Replaces, sub.Installed)
			}
		}
		if !install.Subscribed && !source.Catalog.isDescribed(o.Package) {
			if err := source.checkDefaultChannel(o.Package); err != nil {
				return nil, err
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
	proceed   func() error
}

func newResolution(p Problem, proceed func() error) *resolution {
	r := &resolution{Problem: p, proceed: proceed}
	for _, source := range p.Sources {
		source.Catalog.index()
	}
	r.Sources = slices.SortedFunc(slices.Values(p.Sources), func(a, b Source) int {
		return cmp.Or(
			cmp.Compare(b.Priority, a.Priority),
			trueFirst(a.Key.Namespace == p.Namespace, b.Key.Namespace == p.Namespace),
			cmp.Compare(a.Key.Name, b.Key.Name),
		)
	})
	byName := func(a, b Subscription) int { return cmp.Compare(a.Name, b.Name) }
	r.Subscriptions = slices.SortedFunc(slices.Values(p.Subscriptions), byName)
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

func (r *resolution) sourceOf(o *Operator) Source {
	return lists.Find(r.Sources, func(s Source) bool { return s.Catalog == o.catalog })
}

func (r *resolution) canRun(o *Operator) (bool, error) {
	if r.CanRun == nil {
		return true, nil
	}
	return r.CanRun(r.sourceOf(o).Key, o.Bundle)
}
