package law

import (
	"slices"
	"time"

	"github.com/olmconform/olmconform/fixtures"
	"github.com/olmconform/olmconform/internal/world/observe"
)

var noWayBack = Law{
	ID: "no-way-back", Profile: beyond,
	Rule:    "An installed operator's version never goes down unless someone asked for that",
	Clauses: []string{"downgraded"},
	past: func(f *facts) {
		lives := f.operatorLives()
		for i, l := range lives {
			now := l.first().(*csv)
			pkg := f.packageOf(now)
			if l.made || pkg == "" {
				continue
			}
			for _, earlier := range slices.Backward(lives[:i]) {
				was := earlier.first().(*csv)
				if was.Namespace != now.Namespace || f.packageOf(was) != pkg {
					continue
				}
				if now.Spec.Version.LT(was.Spec.Version.Version) && !f.askedToGoBack(earlier, l, pkg) {
					f.breach("downgraded", "%s in %s went from %s back to %s", pkg, now.Namespace, was.Spec.Version, now.Spec.Version)
				}
				break
			}
		}
	},
}

// packageOf goes by the Subscriptions that have named a CSV. It returns "" if none has.
func (f *facts) packageOf(c *csv) string {
	for _, sub := range everSeen[*subscription](f, c.Namespace) {
		if sub.Spec != nil && (sub.Status.InstalledCSV == c.Name || sub.Status.CurrentCSV == c.Name) {
			return sub.Spec.Package
		}
	}
	return ""
}

// askedToGoBack accepts an edge from the higher version to the lower, a higher version that is no longer offered, and a
// Subscription that the scenario made, deleted or pointed elsewhere once the higher version had been chosen.
func (f *facts) askedToGoBack(higher, lower *life, pkg string) bool {
	was, now := higher.first().(*csv), lower.first().(*csv)
	if now.Spec.Replaces == was.Name || slices.Contains(now.Spec.Skips, was.Name) || higher.made {
		return true
	}
	chosen := f.firstPlanned(higher)
	for _, l := range f.lives {
		sub, ok := l.latest().(*subscription)
		if !ok || sub.Namespace != was.Namespace || sub.Spec == nil || sub.Spec.Package != pkg {
			continue
		}
		if content, known := f.Offered.Catalogs[catalogKey(sub)]; known &&
			!slices.ContainsFunc(content, func(b *fixtures.Bundle) bool { return b.CSV.Name == was.Name }) {
			return true
		}
		if redirectedAfter(l, chosen) {
			return true
		}
	}
	return false
}

func catalogKey(sub *subscription) string {
	return sub.Spec.CatalogSourceNamespace + "/" + sub.Spec.CatalogSource
}

// firstPlanned is when the CSV first showed in a plan, or else when it was made.
func (f *facts) firstPlanned(l *life) time.Time {
	for _, revision := range f.Journal {
		plan, ok := revision.Object.(*installPlan)
		if ok && plan.Namespace == l.first().GetNamespace() && slices.Contains(plan.Spec.ClusterServiceVersionNames, l.first().GetName()) {
			return revision.At
		}
	}
	return l.born()
}

// raceMargin allows for a plan that was made from a view of the moment before.
const raceMargin = time.Second

func redirectedAfter(l *life, chosen time.Time) bool {
	course := func(r observe.Revision) [3]string {
		spec := r.Object.(*subscription).Spec
		if spec == nil {
			return [3]string{}
		}
		return [3]string{spec.CatalogSource, spec.Channel, spec.StartingCSV}
	}
	for i, revision := range l.revisions[1:] {
		if course(revision) != course(l.revisions[i]) && revision.At.After(chosen.Add(-raceMargin)) {
			return true
		}
	}
	return l.removed && l.revisions[len(l.revisions)-1].At.After(chosen.Add(-raceMargin)) || l.made && l.born().After(chosen)
}
