package bench

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	"github.com/operator-framework/operator-registry/alpha/property"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/olmconform/olmconform/fixtures"
)

const (
	// hardAPIs makes a catalog that takes a solver hours.
	hardAPIs = 14
	// neighbourTrials is how many installs are timed with hard catalogs nearby, and as many without.
	neighbourTrials = 7
)

func link(i int) string { return fmt.Sprintf("link-%d", i) }

// chain has packages of which each version requires the next package, and those of the last require end.
func chain(packages, versionCount int, end property.PackageRequired) (bundles fixtures.Catalog) {
	for i := range packages {
		next := property.PackageRequired{PackageName: link(i + 1), VersionRange: ">=1.0.0"}
		if i == packages-1 {
			next = end
		}
		for _, bundle := range versions(link(i), versionCount) {
			bundle.AddProperty(property.TypePackageRequired, next)
			bundles = append(bundles, bundle)
		}
	}
	return bundles
}

// resolution times two chains that defeat a search which does not learn from its dead ends.
func resolution(ctx context.Context, r *rig, times int) error {
	older := append(chain(8*times, 10, property.PackageRequired{PackageName: "base", VersionRange: "1.0.0"}), versions("base", 10)...)
	head := last(older.Of(link(0))).CSV.Name
	planned := goalOf("a plan for the chain", 1, func(plan *v1alpha1.InstallPlan) bool {
		return slices.Contains(plan.Spec.ClusterServiceVersionNames, head) && len(plan.Status.Plan) > 0
	})
	if err := r.timeResolution(ctx, "chain to an older version", tenantName(0), older, planned, "base", link(0)); err != nil {
		return err
	}
	missing := chain(30*times, 20, property.PackageRequired{PackageName: "absent", VersionRange: ">=1.0.0"})
	refused := goalOf("the chain found unsatisfiable", 1, func(sub *v1alpha1.Subscription) bool {
		failed := sub.Status.GetCondition(v1alpha1.SubscriptionResolutionFailed)
		return sub.Namespace == tenantName(1) && failed.Status == corev1.ConditionTrue && failed.Reason == "ConstraintsNotSatisfiable"
	})
	return r.timeResolution(ctx, "chain to a missing package", tenantName(1), missing, refused, link(0))
}

func (r *rig) timeResolution(ctx context.Context, figure, home string, bundles fixtures.Catalog, g goal, packages ...string) error {
	source, err := r.imageCatalog(ctx, home, bundles)
	if err != nil {
		return err
	}
	if err := r.reach(ctx, connected(source), func() error { return r.create(ctx, append(tenant(home), source)...) }); err != nil {
		return err
	}
	took, err := r.timeFromRest(ctx, g, func() error { return r.create(ctx, manualSubscriptions(home, source, packages)...) })
	if err == nil {
		r.recordTime(figure, took)
	}
	return err
}

func manualSubscriptions(home string, source *v1alpha1.CatalogSource, packages []string) (all []client.Object) {
	for _, pkg := range packages {
		sub := subscription(home, pkg, source)
		sub.Spec.InstallPlanApproval = v1alpha1.ApprovalManual
		all = append(all, sub)
	}
	return all
}

// pigeonholes has one package more than there are APIs, and each version provides one of them. No
// solver that learns clauses can prove in less than exponential time that they do not all fit.
func pigeonholes(apis int) (bundles fixtures.Catalog) {
	for i := range apis + 1 {
		for hole, bundle := range versions(fmt.Sprintf("pigeon-%d", i), apis) {
			bundle.Provide(schema.GroupVersionKind{Group: "example.com", Version: "v1", Kind: fmt.Sprintf("Hole%d", hole)})
			bundles = append(bundles, bundle)
		}
	}
	return bundles
}

// neighbours times installs before, and then while, other namespaces resolve against a catalog that is built to be hard.
func neighbours(ctx context.Context, r *rig, namespaces int) error {
	var trials []*trial
	for i := range 2 * neighbourTrials {
		t := &trial{rig: r, name: tenantName(i), bundles: versions(tenantName(i), 1)}
		if err := r.create(ctx, tenant(t.name)...); err != nil {
			return err
		}
		if err := t.serve(ctx); err != nil {
			return err
		}
		trials = append(trials, t)
	}
	if err := r.timeInstalls(ctx, "install alone", trials[:neighbourTrials]); err != nil {
		return err
	}
	bundles := pigeonholes(hardAPIs)
	source, err := r.imageCatalog(ctx, r.bed.Target.GlobalCatalogNamespace, bundles)
	if err != nil {
		return err
	}
	// The catalog comes last, so that no part of the Subscriptions is resolved without the rest.
	err = r.createMany(ctx, namespaces, func(i int) []client.Object {
		home := fmt.Sprintf("hard-%d", i)
		return append(tenant(home), manualSubscriptions(home, source, bundles.Packages())...)
	})
	if err != nil {
		return err
	}
	if err := r.reach(ctx, connected(source), func() error { return r.create(ctx, source) }); err != nil {
		return err
	}
	return r.timeInstalls(ctx, "install beside them", trials[neighbourTrials:])
}

func (r *rig) timeInstalls(ctx context.Context, figure string, trials []*trial) error {
	var times []time.Duration
	for _, t := range trials {
		took, err := t.subscribe(ctx)
		if err != nil {
			return fmt.Errorf("%s: %w", figure, err)
		}
		times = append(times, took)
	}
	r.recordTrials(figure, times)
	return nil
}
