package subscription

import (
	"fmt"
	"slices"
	"time"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/olmconform/olmconform/reference/internal/catalogcache"
	"github.com/olmconform/olmconform/reference/internal/registrypod"
	"github.com/olmconform/olmconform/reference/internal/resolver"
	"github.com/olmconform/olmconform/reference/internal/subscribed"
)

const (
	excludeGlobalAnnotation = "olm.operatorframework.io/exclude-global-namespace-resolution"

	// How long a catalog may be away before Subscriptions say so. Every catalog
	// update is a short absence, which is no news to operators that already run.
	graceOfNew       = 3 * time.Second
	graceOfInstalled = 30 * time.Second
)

// problem states ns for the resolver, or returns why that cannot be done.
func (ns *namespace) problem() (resolver.Problem, *outcome) {
	problem := resolver.Problem{Namespace: ns.name, Installed: subscribed.WithoutReplaced(ns.csvs), Planned: sets.New[string]()}
	if len(ns.groups) != 1 {
		return problem, new(unresolved(fmt.Errorf("the namespace has %d OperatorGroups and needs exactly one", len(ns.groups))))
	}
	for _, sub := range subscribed.InForce(ns.subscriptions) {
		wish := resolver.Subscription{
			Name: sub.Name, Source: sourceOf(sub), Package: sub.Spec.Package, Channel: sub.Spec.Channel,
			StartingCSV: sub.Spec.StartingCSV, Lost: ns.lostBy(sub),
		}
		if csv := ns.installed[sub.Name]; csv != nil {
			wish.Installed, wish.Held = csv.Name, ns.isMidUpgrade(csv)
			if !slices.Contains(problem.Installed, csv) {
				problem.Installed = append(problem.Installed, csv) // Its successor was made by hand.
			}
		}
		if plan := ns.awaits(sub); plan != nil && (plan.Status.Phase != v1alpha1.InstallPlanPhaseFailed || !ns.failsForward()) {
			problem.Planned.Insert(plan.Spec.ClusterServiceVersionNames...)
		}
		problem.Subscriptions = append(problem.Subscriptions, wish)
	}
	var stopped *outcome
	problem.Sources, stopped = ns.sources(problem.Subscriptions)
	return problem, stopped
}

func (ns *namespace) sources(wishes []resolver.Subscription) (sources []resolver.Source, stopped *outcome) {
	for _, catalog := range ns.catalogs {
		key := client.ObjectKeyFromObject(catalog.Source)
		_, invalid := registrypod.Address(catalog.Source)
		isNamed := slices.ContainsFunc(wishes, func(wish resolver.Subscription) bool { return wish.Source == key })
		switch {
		case key.Namespace != ns.name && ns.groups[0].Annotations[excludeGlobalAnnotation] == "true":
		case invalid != nil && !isNamed: // It can hold nothing, so it cannot change the result.
		case catalog.Err == nil:
			sources = append(sources, resolver.Source{Key: key, Priority: catalog.Source.Spec.Priority, Catalog: catalog.Content.Index})
		case ns.graceLeft(catalog) > 0:
			return nil, &outcome{undecided: true}
		default:
			return nil, new(unresolved(fmt.Errorf("catalog %s cannot be used: %w", key, catalog.Err)))
		}
	}
	return sources, nil
}

// isMidUpgrade reports whether csv has yet to take over. Upgrades go one at a
// time, unless the group fails forward and this one has failed.
func (ns *namespace) isMidUpgrade(csv *v1alpha1.ClusterServiceVersion) bool {
	var phase v1alpha1.InstallPlanPhase
	for _, plan := range ns.plans {
		if slices.Contains(plan.Spec.ClusterServiceVersionNames, csv.Name) && !isOffer(plan) {
			phase = plan.Status.Phase
			break
		}
	}
	if ns.failsForward() && (csv.Status.Phase == v1alpha1.CSVPhaseFailed || phase == v1alpha1.InstallPlanPhaseFailed) {
		return false
	}
	hasPredecessor := csv.Spec.Replaces != csv.Name && ns.csv(csv.Spec.Replaces) != nil
	return phase == v1alpha1.InstallPlanPhaseInstalling || csv.DeletionTimestamp != nil || hasPredecessor
}

// isStoppedByFailure reports whether every Subscription waits for a plan that
// failed. Without fail-forward, that lasts until the plan is deleted.
func (ns *namespace) isStoppedByFailure() bool {
	return !ns.failsForward() && !slices.ContainsFunc(ns.subscriptions, func(sub *v1alpha1.Subscription) bool {
		plan := ns.awaits(sub)
		return plan == nil || plan.Status.Phase != v1alpha1.InstallPlanPhaseFailed
	})
}

// graceLeft returns for how much longer the absence of a catalog goes unreported.
func (ns *namespace) graceLeft(catalog catalogcache.Catalog) time.Duration {
	grace := graceOfInstalled
	if slices.ContainsFunc(ns.subscriptions, func(sub *v1alpha1.Subscription) bool { return sub.Status.InstalledCSV == "" }) {
		grace = graceOfNew
	}
	return grace - ns.now.Sub(catalog.Since)
}

// untilNextOutageReport returns when the absence of a catalog is next to be reported, or zero.
func (ns *namespace) untilNextOutageReport() (wait time.Duration) {
	for _, catalog := range ns.catalogs {
		if catalog.Err != nil {
			wait = sooner(wait, ns.graceLeft(catalog))
		}
	}
	return wait
}
