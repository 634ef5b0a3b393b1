package bench

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/discovery"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/olmconform/olmconform/fixtures"
)

// churn installs, upgrades and removes one package again and again, each time from a new catalog
// image with two new bundle images. What a target holds on to shows as growth after the first quarter.
func churn(ctx context.Context, r *rig, rounds int) error {
	home, bundles := tenantName(0), versions("lantern", 2*rounds)
	if err := r.create(ctx, tenant(home)...); err != nil {
		return err
	}
	for round := range rounds {
		if err := r.comeAndGo(ctx, home, bundles[2*round:2*round+2]); err != nil {
			return fmt.Errorf("round %d: %w", round+1, err)
		}
		if round+1 == rounds/4 {
			if err := r.recordHoldings(ctx, " after a quarter"); err != nil {
				return err
			}
		}
	}
	return r.recordHoldings(ctx, " at the end")
}

func (r *rig) comeAndGo(ctx context.Context, home string, pair fixtures.Catalog) error {
	for _, bundle := range pair {
		bundle.Provide(schema.GroupVersionKind{Group: "example.com", Version: "v1", Kind: "Widget"})
		if err := r.publishBundle(ctx, bundle); err != nil {
			return err
		}
	}
	source, err := r.imageCatalog(ctx, home, pair)
	if err != nil {
		return err
	}
	err = r.client.Patch(ctx, source.DeepCopy(), client.MergeFrom(&v1alpha1.CatalogSource{ObjectMeta: source.ObjectMeta}))
	if apierrors.IsNotFound(err) {
		err = r.create(ctx, source)
	}
	if err != nil {
		return err
	}
	sub := subscription(home, pair[0].Package, source)
	sub.Spec.StartingCSV = pair[0].CSV.Name
	if err := r.reach(ctx, succeeded(pair[1], 1), func() error { return r.create(ctx, sub) }); err != nil {
		return err
	}
	csvs, here := &v1alpha1.ClusterServiceVersionList{}, client.InNamespace(home)
	if err := errors.Join(r.client.Delete(ctx, sub), r.client.DeleteAllOf(ctx, &v1alpha1.ClusterServiceVersion{}, here)); err != nil {
		return err
	}
	return wait.PollUntilContextTimeout(ctx, 20*time.Millisecond, r.options.Patience, false, func(ctx context.Context) (bool, error) {
		err := r.client.List(ctx, csvs, here)
		return len(csvs.Items) == 0, err
	})
}

func (r *rig) recordHoldings(ctx context.Context, when string) error {
	if err := r.settle(ctx); err != nil {
		return err
	}
	objects, err := r.countObjects(ctx)
	if err != nil {
		return err
	}
	r.record("objects"+when, float64(objects), "")
	used, err := r.usage()
	if used != nil {
		r.record("memory"+when, used.residentMiB, "MiB")
	}
	return err
}

// countObjects leaves out Events, which Kubernetes removes after an hour.
func (r *rig) countObjects(ctx context.Context) (count int, _ error) {
	server, err := discovery.NewDiscoveryClientForConfig(r.bed.Cluster.RESTConfig())
	if err != nil {
		return 0, err
	}
	groups, err := server.ServerPreferredResourcesWithContext(ctx)
	if err != nil {
		return 0, err
	}
	for _, group := range groups {
		for _, resource := range group.APIResources {
			if resource.Kind == "Event" || !slices.Contains(resource.Verbs, "watch") { // What cannot be watched is not stored.
				continue
			}
			list := &metav1.PartialObjectMetadataList{}
			list.APIVersion, list.Kind = group.GroupVersion, resource.Kind+"List"
			if err := r.client.List(ctx, list); err != nil {
				return 0, err
			}
			count += len(list.Items)
		}
	}
	return count, nil
}
