package law

import (
	"cmp"
	"slices"
	"strings"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	corev1 "k8s.io/api/core/v1"

	"github.com/olmconform/olmconform/fixtures"
	"github.com/olmconform/olmconform/internal/world/observe"
)

var noSilentStall = Law{
	ID: "no-silent-stall", Profile: beyond,
	Rule:    "At rest, each Subscription has the newest version that it may have, awaits approval, or is told why not",
	Clauses: []string{"not-installed", "not-upgraded"},
	atRest: func(f *facts) {
		for _, sub := range existing[*subscription](f, "") {
			if sub.Spec == nil || sub.DeletionTimestamp != nil || observe.IsUndecodable(sub) || f.isExplained(sub) {
				continue
			}
			installed, exists := lookUp[*csv](f, sub.Namespace, sub.Status.InstalledCSV)
			if !exists || isCopy(installed) {
				f.breach("not-installed", "the %s has no operator and does not say why: %s", observe.Name(sub), observe.State(sub))
			} else if next := f.dueUpgrade(sub, installed); next != nil {
				f.breach("not-upgraded", "the %s stays at %s although %s is offered, and does not say why: %s",
					observe.Name(sub), installed.Name, next.CSV.Name, observe.State(sub))
			}
		}
	},
}

// isExplained looks at the whole namespace, which is resolved and approved as one.
func (f *facts) isExplained(sub *subscription) bool {
	tellsOfObstacle := func(condition string) bool {
		// That a plan is pending says nothing by itself: the plan must say why.
		return !strings.HasSuffix(condition, "Deprecated") && condition != string(v1alpha1.SubscriptionInstallPlanPending)
	}
	for _, other := range existing[*subscription](f, sub.Namespace) {
		if slices.ContainsFunc(trueConditions(other), tellsOfObstacle) {
			return true
		}
	}
	return slices.ContainsFunc(existing[*installPlan](f, sub.Namespace), waitsForAReason) ||
		slices.ContainsFunc(f.operators(sub.Namespace), func(c *csv) bool {
			isOwn := slices.Contains([]string{sub.Status.InstalledCSV, sub.Status.CurrentCSV}, c.Name)
			return isOwn && !succeeded(c) && c.Status.Reason != ""
		})
}

func waitsForAReason(plan *installPlan) bool {
	switch plan.Status.Phase {
	case v1alpha1.InstallPlanPhaseComplete, v1alpha1.InstallPlanPhaseFailed:
		return false
	case v1alpha1.InstallPlanPhaseRequiresApproval:
		return !plan.Spec.Approved
	}
	installed := plan.Status.GetCondition(v1alpha1.InstallPlanInstalled)
	return plan.Status.Message != "" || installed.Status == corev1.ConditionFalse && installed.Message != ""
}

// dueUpgrade returns a bundle that the Subscription could move on to, or nil. It predicts no resolution: a bundle is due
// only if it asks for nothing, and if nothing else in the namespace could object to it.
func (f *facts) dueUpgrade(sub *subscription, installed *csv) *fixtures.Bundle {
	content := f.Offered.Catalogs[catalogKey(sub)]
	_, served := lookUp[*v1alpha1.CatalogSource](f, sub.Spec.CatalogSourceNamespace, sub.Spec.CatalogSource)
	rivals := slices.DeleteFunc(existing[*subscription](f, sub.Namespace), func(other *subscription) bool {
		return other == sub || other.Spec == nil || other.Spec.Package != sub.Spec.Package
	})
	if !served || len(rivals) > 0 {
		return nil
	}
	channel := cmp.Or(sub.Spec.Channel, content.DefaultChannel(sub.Spec.Package))
	for _, next := range content.Of(sub.Spec.Package).Successors(channel, installed) {
		objects := func(c *csv) bool {
			bundle := f.bundleOf(c)
			return c != installed && (bundle == nil || bundle.HasConditions() || bundle.SharesAPIWith(next))
		}
		if !next.HasConditions() && !slices.ContainsFunc(f.operators(sub.Namespace), objects) {
			return next
		}
	}
	return nil
}
