package subscription

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/olmconform/olmconform/reference/internal/catalogcache"
	"github.com/olmconform/olmconform/reference/internal/lists"
	"github.com/olmconform/olmconform/reference/internal/registrypod"
	"github.com/olmconform/olmconform/reference/internal/resolver"
)

const (
	excludeGlobalAnnotation = "olm.operatorframework.io/exclude-global-namespace-resolution"

	reasonUnsatisfiable = "ConstraintsNotSatisfiable"

	// resolveTimeout frees a worker from a catalog built to be hard.
	resolveTimeout = 30 * time.Second

	// How long a catalog may be away before Subscriptions say so. Every catalog
	// update is a short absence, which is no news to operators that already run.
	patienceOfNew       = 3 * time.Second
	patienceOfInstalled = 30 * time.Second
)

// resolve returns the bundles that ns lacks. If there is no answer yet, or can
// be none, it returns the outcome to report.
func (r *reconciler) resolve(ctx context.Context, ns *namespace) ([]resolver.Install, *outcome) {
	if len(ns.groups) != 1 {
		return nil, unresolved(fmt.Errorf("the namespace has %d OperatorGroups and needs exactly one", len(ns.groups)))
	}
	problem := ns.problem()
	for _, catalog := range ns.catalogs {
		key := client.ObjectKeyFromObject(catalog.Source)
		_, invalid := registrypod.Address(catalog.Source)
		isNamed := slices.ContainsFunc(ns.subscriptions, func(sub *v1alpha1.Subscription) bool { return sourceOf(sub) == key })
		switch {
		case key.Namespace != ns.name && ns.groups[0].Annotations[excludeGlobalAnnotation] == "true":
		case invalid != nil && !isNamed: // It can hold nothing, so it cannot change the result.
		case catalog.Err == nil:
			problem.Sources = append(problem.Sources, resolver.Source{Key: key, Priority: catalog.Source.Spec.Priority, Catalog: catalog.Content.Index})
		case ns.patienceLeft(catalog) > 0:
			return nil, &outcome{undecided: true}
		default:
			return nil, unresolved(fmt.Errorf("catalog %s cannot be used: %w", key, catalog.Err))
		}
	}
	ctx, cancel := context.WithTimeout(ctx, resolveTimeout)
	defer cancel()
	installs, err := resolver.Resolve(problem, ctx.Err)
	if err != nil {
		return nil, unresolved(err)
	}
	// Only a Subscription starts a plan. A dependency that an admin removed is not forced back.
	if !slices.ContainsFunc(installs, func(install resolver.Install) bool { return install.Subscribed }) {
		return nil, nil
	}
	return installs, nil
}

func unresolved(err error) *outcome {
	reason := "ErrorPreventedResolution"
	if _, ok := errors.AsType[*resolver.Unsatisfiable](err); ok {
		reason = reasonUnsatisfiable
	}
	return new(obstructed(v1alpha1.SubscriptionResolutionFailed, reason, err.Error()))
}

// problem states ns for the resolver, but for its catalogs.
func (ns *namespace) problem() resolver.Problem {
	problem := resolver.Problem{Namespace: ns.name, Planned: sets.New[string]()}
	problem.Installed = lists.Filter(ns.csvs, func(csv *v1alpha1.ClusterServiceVersion) bool { return !hasSuccessor(ns.csvs, csv) })
	for _, sub := range ns.subscriptions {
		wish := resolver.Subscription{
			Name: sub.Name, Source: sourceOf(sub), Package: sub.Spec.Package, Channel: sub.Spec.Channel, StartingCSV: sub.Spec.StartingCSV,
		}
		if csv := ns.installedBy(sub); csv != nil {
			wish.Installed, wish.Held = csv.Name, ns.isMidUpgrade(sub, csv)
			if !slices.Contains(problem.Installed, csv) {
				problem.Installed = append(problem.Installed, csv) // Its successor was made by hand.
			}
		}
		if plan := ns.awaits(sub); plan != nil && (plan.Status.Phase != v1alpha1.InstallPlanPhaseFailed || !ns.failsForward()) {
			problem.Planned.Insert(plan.Spec.ClusterServiceVersionNames...)
		}
		problem.Subscriptions = append(problem.Subscriptions, wish)
	}
	return problem
}

// isMidUpgrade reports whether csv has yet to take over. Upgrades go one at a
// time, unless the group fails forward and this one has failed.
func (ns *namespace) isMidUpgrade(sub *v1alpha1.Subscription, csv *v1alpha1.ClusterServiceVersion) bool {
	var phase v1alpha1.InstallPlanPhase
	if plan := ns.planOf(sub); plan != nil && targetOf(plan, sub) == csv.Name {
		phase = plan.Status.Phase
	}
	if ns.failsForward() && (csv.Status.Phase == v1alpha1.CSVPhaseFailed || phase == v1alpha1.InstallPlanPhaseFailed) {
		return false
	}
	return phase == v1alpha1.InstallPlanPhaseInstalling || csv.DeletionTimestamp != nil || csv.Spec.Replaces != csv.Name && ns.csv(csv.Spec.Replaces) != nil
}

// isStoppedByFailure reports whether every Subscription waits for a plan that
// failed. Without fail-forward, that lasts until the plan is deleted.
func (ns *namespace) isStoppedByFailure() bool {
	return !ns.failsForward() && !slices.ContainsFunc(ns.subscriptions, func(sub *v1alpha1.Subscription) bool {
		plan := ns.awaits(sub)
		return plan == nil || plan.Status.Phase != v1alpha1.InstallPlanPhaseFailed
	})
}

// patienceLeft returns for how much longer the absence of a catalog goes unreported.
func (ns *namespace) patienceLeft(catalog catalogcache.Catalog) time.Duration {
	patience := patienceOfInstalled
	if slices.ContainsFunc(ns.subscriptions, func(sub *v1alpha1.Subscription) bool { return sub.Status.InstalledCSV == "" }) {
		patience = patienceOfNew
	}
	return patience - ns.now.Sub(catalog.Since)
}

// untilNextOutageReport returns when the absence of a catalog is next to be reported, or zero.
func (ns *namespace) untilNextOutageReport() (wait time.Duration) {
	for _, catalog := range ns.catalogs {
		if catalog.Err != nil {
			wait = sooner(wait, ns.patienceLeft(catalog))
		}
	}
	return wait
}

// sooner returns the shorter of two waits, of which those that are not positive do not count.
func sooner(a, b time.Duration) time.Duration {
	if a <= 0 || b <= 0 {
		return max(a, b, 0)
	}
	return min(a, b)
}
