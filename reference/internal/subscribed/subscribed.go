// Package subscribed says which CSV belongs to which Subscription. It is pure.
package subscribed

import (
	"cmp"
	"slices"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"

	"github.com/olmconform/olmconform/reference/internal/lists"
	"github.com/olmconform/olmconform/reference/internal/plansteps"
	"github.com/olmconform/olmconform/reference/internal/resolver"
)

// holders returns those of a namespace's Subscriptions that csv belongs to: the ones whose status names it,
// and the ones to the package that it was installed from. The second kind needs no status and no plan, so it
// holds for a Subscription that is newer than its CSV. Such a one does not take up a CSV that is on its way out.
func holders(csv *v1alpha1.ClusterServiceVersion, subscriptions []*v1alpha1.Subscription) []*v1alpha1.Subscription {
	packages := resolver.PackagesOf(csv)
	return lists.Filter(subscriptions, func(sub *v1alpha1.Subscription) bool {
		return sub.Spec != nil && (names(sub, csv) || csv.DeletionTimestamp == nil && slices.Contains(packages, sub.Spec.Package))
	})
}

func names(sub *v1alpha1.Subscription, csv *v1alpha1.ClusterServiceVersion) bool {
	return sub.Status.InstalledCSV == csv.Name || sub.Status.CurrentCSV == csv.Name
}

// SubscriptionOf returns the Subscription that configures csv, or nil.
func SubscriptionOf(csv *v1alpha1.ClusterServiceVersion, subscriptions []*v1alpha1.Subscription) *v1alpha1.Subscription {
	found := InForce(holders(csv, subscriptions))
	if len(found) == 0 {
		return nil
	}
	return slices.MinFunc(found, func(a, b *v1alpha1.Subscription) int { return cmp.Compare(a.Name, b.Name) })
}

// CSVs returns the newest CSV of each Subscription that has one, by the Subscription's name.
func CSVs(subscriptions []*v1alpha1.Subscription, csvs []*v1alpha1.ClusterServiceVersion) map[string]*v1alpha1.ClusterServiceVersion {
	held := map[*v1alpha1.Subscription][]*v1alpha1.ClusterServiceVersion{}
	for _, csv := range csvs {
		for _, sub := range holders(csv, subscriptions) {
			held[sub] = append(held[sub], csv)
		}
	}
	newest := map[string]*v1alpha1.ClusterServiceVersion{}
	for sub, own := range held {
		if last := WithoutReplaced(own); len(last) > 0 {
			own = last // Otherwise they replace each other in a circle.
		}
		newest[sub.Name] = slices.MaxFunc(own, func(a, b *v1alpha1.ClusterServiceVersion) int {
			return cmp.Or(a.Spec.Version.Compare(b.Spec.Version.Version), cmp.Compare(a.Name, b.Name))
		})
	}
	return newest
}

// WithoutReplaced returns the CSVs that no other of them replaces.
func WithoutReplaced(csvs []*v1alpha1.ClusterServiceVersion) []*v1alpha1.ClusterServiceVersion {
	return lists.Filter(csvs, func(csv *v1alpha1.ClusterServiceVersion) bool {
		return !slices.ContainsFunc(csvs, func(other *v1alpha1.ClusterServiceVersion) bool {
			return other != csv && other.Spec.Replaces == csv.Name
		})
	})
}

// InForce leaves out a Subscription that a plan made for a dependency, if a user has made one to the same package.
func InForce(subscriptions []*v1alpha1.Subscription) []*v1alpha1.Subscription {
	isGenerated := func(sub *v1alpha1.Subscription) bool { return sub.Annotations[plansteps.GeneratedByAnnotation] != "" }
	return lists.Filter(subscriptions, func(sub *v1alpha1.Subscription) bool {
		return !isGenerated(sub) || !slices.ContainsFunc(subscriptions, func(other *v1alpha1.Subscription) bool {
			return !isGenerated(other) && other.Spec.Package == sub.Spec.Package
		})
	})
}
