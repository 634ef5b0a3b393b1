package bench

import (
	"context"
	"errors"
	"fmt"

	operatorsv1 "github.com/operator-framework/api/pkg/operators/v1"
	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/olmconform/olmconform/fixtures"
)

// The figures that are drawn against size.
const (
	upgradeAll   = "upgrade all"
	firstInstall = "first install"
	copiedToAll  = "copied to all"
)

const bundlesPerPackage = 10

// fanOut has one edit of a global catalog upgrade an operator in every namespace.
func fanOut(ctx context.Context, r *rig, namespaces int) error {
	bundles := versions("lantern", 2)
	source, err := r.serveConfigMap(ctx, r.bed.Target.GlobalCatalogNamespace, bundles[:1])
	if err != nil {
		return err
	}
	if err := r.createMany(ctx, namespaces, func(i int) []client.Object { return tenant(tenantName(i)) }); err != nil {
		return err
	}
	took, err := r.timeFromRest(ctx, succeeded(bundles[0], namespaces), func() error {
		return r.createMany(ctx, namespaces, func(i int) []client.Object {
			return []client.Object{subscription(tenantName(i), "lantern", source)}
		})
	})
	if err != nil {
		return err
	}
	r.recordTime("install all", took)

	var before requests
	took, err = r.timeFromRest(ctx, succeeded(bundles[1], namespaces), func() error {
		before = r.requests()
		return r.edit(ctx, source, bundles)
	})
	if stuck, ok := errors.AsType[stragglers](err); ok {
		r.record("stragglers", float64(stuck.missing), "")
	}
	if err != nil {
		return err
	}
	sent := r.requests().since(before)
	r.recordTime(upgradeAll, took)
	r.record("stragglers", 0, "")
	r.recordRequests("requests per upgrade", float64(sent.total())/float64(namespaces), sent)
	return nil
}

// largeCatalog installs one package of a catalog that is laid out as the public ones are: each
// package has an API, and manifests are in bundle images.
func largeCatalog(ctx context.Context, r *rig, packages int) error {
	var bundles fixtures.Catalog
	for i := range packages {
		pkg := fmt.Sprintf("package-%d", i)
		for _, bundle := range versions(pkg, bundlesPerPackage) {
			bundle.Provide(schema.GroupVersionKind{Group: pkg + ".example.com", Version: "v1", Kind: "Widget"})
			r.placeBundle(bundle)
			bundles = append(bundles, bundle)
		}
	}
	wanted := last(bundles)
	source, err := r.imageCatalog(ctx, r.bed.Target.GlobalCatalogNamespace, bundles)
	if err != nil {
		return err
	}
	if err := errors.Join(r.publishBundle(ctx, wanted), r.create(ctx, tenant(tenantName(0))...)); err != nil {
		return err
	}
	took, err := r.timeFromRest(ctx, succeeded(wanted, 1), func() error {
		return r.create(ctx, source, subscription(tenantName(0), wanted.Package, source))
	})
	if err == nil {
		r.recordTime(firstInstall, took)
	}
	return err
}

// allNamespaces installs one operator for the whole cluster, which copies its CSV to every namespace.
func allNamespaces(ctx context.Context, r *rig, namespaces int) error {
	const home = "operators"
	if err := r.create(ctx, namespace(home), &operatorsv1.OperatorGroup{ObjectMeta: named(home, "group")}); err != nil {
		return err
	}
	if err := r.createMany(ctx, namespaces, func(i int) []client.Object { return []client.Object{namespace(tenantName(i))} }); err != nil {
		return err
	}
	source, err := r.serveConfigMap(ctx, home, versions("lantern", 1))
	if err != nil {
		return err
	}
	copied := goalOf("a Succeeded copy of the CSV", namespaces, func(csv *v1alpha1.ClusterServiceVersion) bool {
		return isTenant(csv.Namespace) && csv.Status.Phase == v1alpha1.CSVPhaseSucceeded
	})
	var before requests
	took, err := r.timeFromRest(ctx, copied, func() error {
		before = r.requests()
		return r.create(ctx, subscription(home, "lantern", source))
	})
	if err != nil {
		return err
	}
	sent := r.requests().since(before)
	r.recordTime(copiedToAll, took)
	r.recordRequests("requests per namespace", float64(sent.total())/float64(namespaces), sent)
	return nil
}
