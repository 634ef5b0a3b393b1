package subscription

import (
	"cmp"
	"context"
	"slices"
	"time"

	operatorsv1 "github.com/operator-framework/api/pkg/operators/v1"
	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/olmconform/olmconform/reference/internal/catalogcache"
	"github.com/olmconform/olmconform/reference/internal/kube"
	"github.com/olmconform/olmconform/reference/internal/lists"
	"github.com/olmconform/olmconform/reference/internal/membership"
	"github.com/olmconform/olmconform/reference/internal/plansteps"
)

var notCopies, _ = labels.Parse("!" + v1alpha1.CopiedLabelKey)

// namespace is what one pass knows. Its objects may be the cache's own, and are never changed.
type namespace struct {
	name string
	now  time.Time
	// isLive says that Subscriptions, plans and CSVs are as the API server has them.
	isLive        bool
	subscriptions []*v1alpha1.Subscription
	// plans has the latest first.
	plans  []*v1alpha1.InstallPlan
	csvs   []*v1alpha1.ClusterServiceVersion
	groups []*operatorsv1.OperatorGroup
	// catalogs are the namespace's own and the global ones.
	catalogs []catalogcache.Catalog
}

func (r *reconciler) observe(ctx context.Context, name string, live bool) (*namespace, error) {
	reader, here := client.Reader(r.client), client.InNamespace(name)
	if live {
		reader = r.client.Live
	}
	ns := &namespace{name: name, now: time.Now(), isLive: live}
	// Plans are read first: if one is complete, the later reads have all that it made.
	ns.plans = kube.ListCached(ctx, r.client, &v1alpha1.InstallPlan{}, here)
	var reading errgroup.Group
	if live {
		reading.Go(func() error { return r.confirm(ctx, name, ns.plans) })
	}
	reading.Go(func() (err error) {
		ns.csvs, err = kube.List(ctx, reader, &v1alpha1.ClusterServiceVersion{}, here, client.MatchingLabelsSelector{Selector: notCopies})
		return err
	})
	reading.Go(func() (err error) {
		ns.subscriptions, err = kube.List(ctx, reader, &v1alpha1.Subscription{}, here)
		return err
	})
	if err := reading.Wait(); err != nil {
		return nil, err
	}
	ns.groups, ns.catalogs = membership.In(ctx, r.client, name), r.catalogs.VisibleFrom(ctx, name)

	ns.subscriptions = lists.Filter(ns.subscriptions, func(sub *v1alpha1.Subscription) bool { return sub.Spec != nil && sub.DeletionTimestamp == nil })
	ns.plans = lists.Filter(ns.plans, func(plan *v1alpha1.InstallPlan) bool { return plan.DeletionTimestamp == nil })
	slices.SortFunc(ns.subscriptions, kube.ByName)
	slices.SortFunc(ns.csvs, kube.ByName)
	slices.SortFunc(ns.plans, func(a, b *v1alpha1.InstallPlan) int {
		return cmp.Or(cmp.Compare(b.Spec.Generation, a.Spec.Generation), b.CreationTimestamp.Compare(a.CreationTimestamp.Time), kube.ByName(a, b))
	})
	return ns, nil
}

// confirm returns ErrStale unless the API server has the very plans that the cache has.
func (r *reconciler) confirm(ctx context.Context, namespace string, cached []*v1alpha1.InstallPlan) error {
	live := &metav1.PartialObjectMetadataList{}
	live.SetGroupVersionKind(kube.GVK(&v1alpha1.InstallPlanList{}))
	if err := r.client.Live.List(ctx, live, client.InNamespace(namespace)); err != nil {
		return err
	}
	versions := lists.Map(live.Items, func(plan metav1.PartialObjectMetadata) string { return plan.ResourceVersion })
	if !sets.New(versions...).Equal(sets.New(lists.Map(cached, (*v1alpha1.InstallPlan).GetResourceVersion)...)) {
		return kube.ErrStale
	}
	return nil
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

// installedBy returns the newest of sub's CSVs, or nil. Plans name them as well
// as the status does, so a status that was lost is no loss.
func (ns *namespace) installedBy(sub *v1alpha1.Subscription) *v1alpha1.ClusterServiceVersion {
	names := []string{sub.Status.InstalledCSV, sub.Status.CurrentCSV}
	if sub.Annotations[plansteps.GeneratedByAnnotation] != "" {
		names = append(names, sub.Spec.StartingCSV)
	}
	for _, plan := range ns.plans {
		names = append(names, targetOf(plan, sub))
	}
	own := slices.DeleteFunc(slices.Clone(ns.csvs), func(csv *v1alpha1.ClusterServiceVersion) bool { return !slices.Contains(names, csv.Name) })
	return lists.Find(own, func(csv *v1alpha1.ClusterServiceVersion) bool { return !hasSuccessor(own, csv) })
}

// awaits returns the plan whose CSV sub is waiting for, or nil.
func (ns *namespace) awaits(sub *v1alpha1.Subscription) *v1alpha1.InstallPlan {
	plan := ns.planOf(sub)
	if plan == nil || plan.Status.Phase == v1alpha1.InstallPlanPhaseComplete || ns.csv(targetOf(plan, sub)) != nil {
		return nil
	}
	return plan
}

// lostSomething reports whether sub's status names a CSV or plan that has newly gone.
func (ns *namespace) lostSomething(sub *v1alpha1.Subscription) bool {
	lostCSV := sub.Status.InstalledCSV != "" && ns.csv(sub.Status.InstalledCSV) == nil
	lostPlan := sub.Status.InstallPlanRef != nil && ns.plan(sub.Status.InstallPlanRef.Name) == nil
	return lostCSV || lostPlan && !isTrue(sub, v1alpha1.SubscriptionInstallPlanMissing)
}

// catalog returns the visible catalog of that name, or nil.
func (ns *namespace) catalog(key client.ObjectKey) *catalogcache.Catalog {
	for i, catalog := range ns.catalogs {
		if client.ObjectKeyFromObject(catalog.Source) == key {
			return &ns.catalogs[i]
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
	if slices.ContainsFunc(ns.subscriptions, func(sub *v1alpha1.Subscription) bool { return sub.Spec.InstallPlanApproval == v1alpha1.ApprovalManual }) {
		return v1alpha1.ApprovalManual
	}
	return v1alpha1.ApprovalAutomatic
}

func hasSuccessor(csvs []*v1alpha1.ClusterServiceVersion, csv *v1alpha1.ClusterServiceVersion) bool {
	return slices.ContainsFunc(csvs, func(other *v1alpha1.ClusterServiceVersion) bool {
		return other != csv && other.Spec.Replaces == csv.Name
	})
}

// isRunning reports whether plan is being applied and has met no obstacle.
func isRunning(plan *v1alpha1.InstallPlan) bool {
	phase := plan.Status.Phase
	return plan.Spec.Approved && plan.Status.Message == "" && len(plan.Status.Plan) > 0 &&
		(phase == v1alpha1.InstallPlanPhaseInstalling || phase == v1alpha1.InstallPlanPhaseRequiresApproval)
}

func sourceOf(sub *v1alpha1.Subscription) client.ObjectKey {
	return client.ObjectKey{Namespace: sub.Spec.CatalogSourceNamespace, Name: sub.Spec.CatalogSource}
}
