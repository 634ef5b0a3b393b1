package subscription

import (
	"cmp"
	"slices"
	"time"

	operatorsv1 "github.com/operator-framework/api/pkg/operators/v1"
	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/olmconform/olmconform/reference/internal/catalogcache"
	"github.com/olmconform/olmconform/reference/internal/kube"
	"github.com/olmconform/olmconform/reference/internal/lists"
	"github.com/olmconform/olmconform/reference/internal/plansteps"
	"github.com/olmconform/olmconform/reference/internal/subscribed"
	"github.com/olmconform/olmconform/reference/internal/unpack"
)

// observed is what a pass has read. Its objects may be the cache's own, and are never changed.
type observed struct {
	name          string
	now           time.Time
	subscriptions []*v1alpha1.Subscription
	plans         []*v1alpha1.InstallPlan
	csvs          []*v1alpha1.ClusterServiceVersion
	groups        []*operatorsv1.OperatorGroup
	// catalogs are the namespace's own and the global ones.
	catalogs []catalogcache.Catalog
}

// namespace is all that a pass knows. Its plans have the latest first.
type namespace struct {
	observed
	// installed has each Subscription's CSV, by the Subscription's name.
	installed map[string]*v1alpha1.ClusterServiceVersion

	// The rest is what the pass's own actions have brought.
	answer *answer
	// bundles is by CSV name.
	bundles     map[string]unpack.Result
	hasAdvanced bool
	failed      action
	failure     error
}

func newNamespace(seen observed) *namespace {
	ns := &namespace{observed: seen}
	ns.subscriptions = lists.Filter(seen.subscriptions, func(sub *v1alpha1.Subscription) bool {
		return sub.Spec != nil && sub.DeletionTimestamp == nil
	})
	ns.plans = lists.Filter(seen.plans, func(plan *v1alpha1.InstallPlan) bool { return plan.DeletionTimestamp == nil })
	ns.csvs = slices.SortedFunc(slices.Values(seen.csvs), kube.ByName)
	slices.SortFunc(ns.subscriptions, kube.ByName)
	slices.SortFunc(ns.plans, latestFirst)
	ns.installed = subscribed.CSVs(ns.subscriptions, ns.csvs)
	return ns
}

func latestFirst(a, b *v1alpha1.InstallPlan) int {
	byAge := b.CreationTimestamp.Compare(a.CreationTimestamp.Time)
	return cmp.Or(cmp.Compare(b.Spec.Generation, a.Spec.Generation), byAge, kube.ByName(a, b))
}

// withdrew notes that the pass has deleted plan.
func (ns *namespace) withdrew(plan *v1alpha1.InstallPlan) {
	ns.plans = lists.Filter(ns.plans, func(other *v1alpha1.InstallPlan) bool { return other.Name != plan.Name })
}

// advanced notes that the pass has written plan, which is as far as one pass goes.
func (ns *namespace) advanced(plan *v1alpha1.InstallPlan) {
	ns.withdrew(plan)
	ns.plans, ns.hasAdvanced = append(ns.plans, plan), true
	slices.SortFunc(ns.plans, latestFirst)
}

// targetOf returns the CSV that plan installs for sub, or "". A plan that was made
// before sub, and did not make it, was for an earlier Subscription.
func targetOf(plan *v1alpha1.InstallPlan, sub *v1alpha1.Subscription) string {
	if !kube.IsOwnedBy(plan, sub) && sub.Annotations[plansteps.GeneratedByAnnotation] != plan.Name {
		return ""
	}
	return plansteps.TargetsOf(plan)[sub.Spec.Package].CSV
}

// planOf returns sub's latest plan, or nil if it has had none or the latest is gone.
func (ns *namespace) planOf(sub *v1alpha1.Subscription) *v1alpha1.InstallPlan {
	return lists.Find(ns.plans, func(plan *v1alpha1.InstallPlan) bool {
		return plan.Spec.Generation >= sub.Status.InstallPlanGeneration && targetOf(plan, sub) != ""
	})
}

// awaits returns the plan whose CSV sub is waiting for, or nil.
func (ns *namespace) awaits(sub *v1alpha1.Subscription) *v1alpha1.InstallPlan {
	plan := ns.planOf(sub)
	if plan == nil || plan.Status.Phase == v1alpha1.InstallPlanPhaseComplete || ns.csv(targetOf(plan, sub)) != nil {
		return nil
	}
	return plan
}

// lostBy names the CSV that sub is to get back, if it has had one and has none. The status
// remembers it, and plans make up for a status that is late or was lost.
func (ns *namespace) lostBy(sub *v1alpha1.Subscription) string {
	if ns.installed[sub.Name] != nil {
		return ""
	}
	status, lost := sub.Status, sub.Status.InstalledCSV
	if isTrue(sub, csvMissing) {
		lost = status.CurrentCSV
	}
	done := lists.Find(ns.plans, func(plan *v1alpha1.InstallPlan) bool {
		return plan.Status.Phase == v1alpha1.InstallPlanPhaseComplete && targetOf(plan, sub) != ""
	})
	if done != nil && (lost == "" || done.Spec.Generation > status.InstallPlanGeneration || targetOf(done, sub) == status.CurrentCSV) {
		lost = targetOf(done, sub)
	}
	// An upgrade that has begun may have changed the CRDs already.
	if plan := ns.awaits(sub); lost != "" && plan != nil && plan.Status.Phase == v1alpha1.InstallPlanPhaseInstalling {
		return targetOf(plan, sub)
	}
	return lost
}

// lostSomething reports whether sub's status names a CSV or plan that has newly gone.
func (ns *namespace) lostSomething(sub *v1alpha1.Subscription) bool {
	lostCSV := sub.Status.InstalledCSV != "" && ns.installed[sub.Name] == nil
	lostPlan := sub.Status.InstallPlanRef != nil && ns.plan(sub.Status.InstallPlanRef.Name) == nil
	return lostCSV || lostPlan && !isTrue(sub, v1alpha1.SubscriptionInstallPlanMissing)
}

// catalogNamed returns nil if there is none.
func catalogNamed(catalogs []catalogcache.Catalog, key client.ObjectKey) *catalogcache.Catalog {
	for i, catalog := range catalogs {
		if client.ObjectKeyFromObject(catalog.Source) == key {
			return &catalogs[i]
		}
	}
	return nil
}

func (ns *namespace) csv(name string) *v1alpha1.ClusterServiceVersion {
	return lists.Find(ns.csvs, func(csv *v1alpha1.ClusterServiceVersion) bool { return csv.Name == name })
}

func (ns *namespace) plan(name string) *v1alpha1.InstallPlan {
	return lists.Find(ns.plans, func(plan *v1alpha1.InstallPlan) bool { return plan.Name == name })
}

func (ns *namespace) failsForward() bool {
	return len(ns.groups) == 1 && ns.groups[0].UpgradeStrategy() == operatorsv1.UpgradeStrategyUnsafeFailForward
}

// approval is the strictest that any Subscription asks for, since one plan serves them all.
func (ns *namespace) approval() v1alpha1.Approval {
	for _, sub := range ns.subscriptions {
		if sub.Spec.InstallPlanApproval == v1alpha1.ApprovalManual {
			return v1alpha1.ApprovalManual
		}
	}
	return v1alpha1.ApprovalAutomatic
}

func sourceOf(sub *v1alpha1.Subscription) client.ObjectKey {
	return client.ObjectKey{Namespace: sub.Spec.CatalogSourceNamespace, Name: sub.Spec.CatalogSource}
}
