package bench

import (
	"context"
	"strconv"
	"strings"

	"github.com/blang/semver/v4"
	operatorsv1 "github.com/operator-framework/api/pkg/operators/v1"
	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/olmconform/olmconform/fixtures"
	"github.com/olmconform/olmconform/fixtures/images"
)

// operatorImage is one that the sandbox's node reports as ready at once.
const operatorImage = "stand-in.invalid/operator:v1"

// versions returns a package's first bundles, each replacing the one before.
func versions(pkg string, count int) fixtures.Catalog {
	var bundles fixtures.Catalog
	for minor := range count {
		bundle := fixtures.NewBundle(pkg, semver.Version{Major: 1, Minor: uint64(minor)}, operatorImage)
		if minor > 0 {
			bundle.CSV.Spec.Replaces = last(bundles).CSV.Name
		}
		bundles = append(bundles, bundle)
	}
	return bundles
}

func last[T any](items []T) T { return items[len(items)-1] }

func named(namespace, name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: namespace, Name: name}
}

func namespace(name string) *corev1.Namespace {
	return &corev1.Namespace{ObjectMeta: named("", name)}
}

// tenant is a namespace whose operators watch only that namespace.
func tenant(name string) []client.Object {
	return []client.Object{namespace(name), &operatorsv1.OperatorGroup{
		ObjectMeta: named(name, "group"), Spec: operatorsv1.OperatorGroupSpec{TargetNamespaces: []string{name}},
	}}
}

const tenantPrefix = "tenant-"

func tenantName(i int) string { return tenantPrefix + strconv.Itoa(i) }

func isTenant(namespace string) bool { return strings.HasPrefix(namespace, tenantPrefix) }

func subscription(namespace, pkg string, source *v1alpha1.CatalogSource) *v1alpha1.Subscription {
	return &v1alpha1.Subscription{ObjectMeta: named(namespace, pkg), Spec: &v1alpha1.SubscriptionSpec{
		Package: pkg, Channel: fixtures.DefaultChannel, CatalogSource: source.Name, CatalogSourceNamespace: source.Namespace,
	}}
}

// succeeded is the goal of having a bundle installed in a number of namespaces.
func succeeded(bundle *fixtures.Bundle, count int) goal {
	return goalOf(bundle.CSV.Name+" Succeeded", count, func(csv *v1alpha1.ClusterServiceVersion) bool {
		return csv.Name == bundle.CSV.Name && !csv.IsCopied() && csv.Status.Phase == v1alpha1.CSVPhaseSucceeded
	})
}

// watched returns the label without which upstream notices an edit of a ConfigMap only at its next
// resync. A scenario reports that bug; here it would hide how fast the upgrade itself is.
func watched() map[string]string { return map[string]string{"olm.managed": "true"} }

// serveConfigMap offers bundles from a ConfigMap, and waits until the target is connected.
func (r *rig) serveConfigMap(ctx context.Context, namespace string, bundles fixtures.Catalog) (*v1alpha1.CatalogSource, error) {
	data, err := bundles.ConfigMapData()
	if err != nil {
		return nil, err
	}
	configMap := &corev1.ConfigMap{ObjectMeta: named(namespace, "editable"), Data: data}
	configMap.Labels = watched()
	source := &v1alpha1.CatalogSource{ObjectMeta: named(namespace, configMap.Name), Spec: v1alpha1.CatalogSourceSpec{
		SourceType: v1alpha1.SourceTypeConfigmap, ConfigMap: configMap.Name,
	}}
	return source, r.reach(ctx, connected(source), func() error { return r.create(ctx, configMap, source) })
}

// edit replaces what a ConfigMap catalog offers.
func (r *rig) edit(ctx context.Context, source *v1alpha1.CatalogSource, bundles fixtures.Catalog) error {
	before := &corev1.ConfigMap{ObjectMeta: named(source.Namespace, source.Spec.ConfigMap)}
	after := before.DeepCopy()
	after.Labels = watched()
	var err error
	if after.Data, err = bundles.ConfigMapData(); err != nil {
		return err
	}
	return r.client.Patch(ctx, after, client.MergeFrom(before))
}

// imageCatalog publishes bundles as a catalog image, and returns a CatalogSource yet to be created.
func (r *rig) imageCatalog(ctx context.Context, namespace string, bundles fixtures.Catalog) (*v1alpha1.CatalogSource, error) {
	configs, err := bundles.Configs()
	if err != nil {
		return nil, err
	}
	image, err := images.Builder{}.Catalog(configs)
	if err != nil {
		return nil, err
	}
	registry, name := r.bed.Cluster.Registry(), "catalog:"+namespace+"-"+last(bundles).CSV.Name
	source := &v1alpha1.CatalogSource{ObjectMeta: named(namespace, "image"), Spec: v1alpha1.CatalogSourceSpec{
		SourceType: v1alpha1.SourceTypeGrpc, Image: registry.Reference(name),
	}}
	return source, registry.Publish(ctx, name, image)
}

// placeBundle gives a bundle an image in the sandbox's registry, and returns its name there.
func (r *rig) placeBundle(bundle *fixtures.Bundle) string {
	name := "bundle:" + bundle.CSV.Name
	bundle.Image = r.bed.Cluster.Registry().Reference(name)
	return name
}

func (r *rig) publishBundle(ctx context.Context, bundle *fixtures.Bundle) error {
	image, err := bundle.BuildImage()
	if err != nil {
		return err
	}
	return r.bed.Cluster.Registry().Publish(ctx, r.placeBundle(bundle), image)
}

func connected(source *v1alpha1.CatalogSource) goal {
	key := client.ObjectKeyFromObject(source)
	return goalOf("catalog "+key.String()+" READY", 1, func(seen *v1alpha1.CatalogSource) bool {
		state := seen.Status.GRPCConnectionState
		return client.ObjectKeyFromObject(seen) == key && state != nil && state.LastObservedState == "READY"
	})
}
