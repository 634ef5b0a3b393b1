package csv

import (
	"cmp"
	"slices"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"

	"github.com/olmconform/olmconform/reference/internal/kube"
)

type clusterServiceVersion = v1alpha1.ClusterServiceVersion

// lineage is how the other CSVs in a namespace stand to one, by spec.replaces.
type lineage struct {
	// ancestors and descendants are nearest first.
	ancestors, descendants []*clusterServiceVersion
	strangers              []*clusterServiceVersion
}

// lineageOf sorts the CSVs of csv's namespace. Those being deleted no longer count.
func lineageOf(csv *clusterServiceVersion, all []*clusterServiceVersion) lineage {
	rest := slices.DeleteFunc(slices.Clone(all), func(other *clusterServiceVersion) bool {
		return other.Name == csv.Name || other.DeletionTimestamp != nil
	})
	slices.SortFunc(rest, kube.ByName)

	// Each CSV is taken at most once, so a cycle ends the walk.
	follow := func(linked func(from, to *clusterServiceVersion) bool) []*clusterServiceVersion {
		found := []*clusterServiceVersion{csv}
		for i := 0; i < len(found); i++ {
			rest = slices.DeleteFunc(rest, func(other *clusterServiceVersion) bool {
				if linked(found[i], other) {
					found = append(found, other)
					return true
				}
				return false
			})
		}
		return found[1:]
	}
	ancestors := follow(func(from, to *clusterServiceVersion) bool { return from.Spec.Replaces == to.Name })
	descendants := follow(func(from, to *clusterServiceVersion) bool { return to.Spec.Replaces == from.Name })
	return lineage{ancestors, descendants, rest}
}

// isBeingInstalled reports whether one of plans is at work on csv.
func isBeingInstalled(csv *clusterServiceVersion, plans []*v1alpha1.InstallPlan) bool {
	return slices.ContainsFunc(plans, func(plan *v1alpha1.InstallPlan) bool {
		isOpen := plan.Status.Phase == v1alpha1.InstallPlanPhaseRequiresApproval || plan.Status.Phase == v1alpha1.InstallPlanPhaseInstalling
		return plan.Spec.Approved && isOpen && slices.Contains(plan.Spec.ClusterServiceVersionNames, csv.Name)
	})
}

// hasBeen reports whether the CSV's recorded history includes one of the phases.
func hasBeen(csv *clusterServiceVersion, phases ...v1alpha1.ClusterServiceVersionPhase) bool {
	matches := func(c v1alpha1.ClusterServiceVersionCondition) bool { return slices.Contains(phases, c.Phase) }
	return slices.Contains(phases, csv.Status.Phase) || slices.ContainsFunc(csv.Status.Conditions, matches)
}

// hasStarted reports whether the CSV was ever allowed to install.
func hasStarted(csv *clusterServiceVersion) bool {
	return hasBeen(csv, installReady, installing, succeeded, replacing)
}

func hasSucceeded(csv *clusterServiceVersion) bool {
	return hasBeen(csv, succeeded)
}

// outranks settles which of two CSVs keeps a CRD that both own: one that has started, then the older.
func outranks(a, b *clusterServiceVersion) bool {
	if hasStarted(a) != hasStarted(b) {
		return hasStarted(a)
	}
	return cmp.Or(a.CreationTimestamp.Compare(b.CreationTimestamp.Time), cmp.Compare(a.Name, b.Name)) < 0
}
