package check

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	operatorsv1 "github.com/operator-framework/api/pkg/operators/v1"
	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/olmconform/olmconform/internal/olm/catalog"
	"github.com/olmconform/olmconform/internal/olm/content"
	"github.com/olmconform/olmconform/internal/world"
	"github.com/olmconform/olmconform/internal/world/observe"
	"github.com/olmconform/olmconform/internal/world/stage"
)

const (
	// checked names the scenario's CatalogSource, OperatorGroup and Subscription, and the channel of
	// the package under judgement, since one walk may follow edges from several channels.
	checked = "checked"
	// ownCatalogsOnly keeps a cluster's global catalogs from meeting a dependency, so that a result
	// does not depend on them and nothing is installed that the scenario has not claimed.
	ownCatalogsOnly = "olm.operatorframework.io/exclude-global-namespace-resolution"
)

// targetsOf names the namespaces that an OperatorGroup targets in each mode.
var targetsOf = map[v1alpha1.InstallModeType][]string{
	v1alpha1.InstallModeTypeOwnNamespace:    {world.Home},
	v1alpha1.InstallModeTypeSingleNamespace: {"target"},
	v1alpha1.InstallModeTypeMultiNamespace:  {"target", "second-target"},
}

func (t *trial) home() string { return t.w.NamespaceName(world.Home) }

func (t *trial) namespace(ctx context.Context, alias string) (string, error) {
	t.check.namespaces = append(t.check.namespaces, t.w.NamespaceName(alias))
	return t.w.Namespace(ctx, alias)
}

// deleteEarlierNamespaces does not wait. Left to the end of the run, each namespace would get a copy
// of every later CSV that is installed for all namespaces, and real CSVs are large.
func (t *trial) deleteEarlierNamespaces(ctx context.Context) error {
	for _, name := range t.check.namespaces {
		if err := t.w.Client.Delete(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}); client.IgnoreNotFound(err) != nil {
			return err
		}
	}
	t.check.namespaces = nil
	return nil
}

// publish returns the image of a catalog in which b is its package's only bundle.
func (t *trial) publish(ctx context.Context, b *content.Bundle, entry catalog.ChannelEntry) (string, error) {
	switch {
	case b.Manifests == nil:
		return "", stage.NotCheckable("%s: %s", b.Name, b.Missing)
	case !canInstall(b):
		return "", stage.NotCheckable("%s is not valid: %q", b.Name, validate(b).faults)
	}
	if err := stage.Admit(ctx, t.w, b); err != nil {
		return "", err
	}
	t.previous, t.current, t.offer = t.current, b, &content.Offer{}
	t.released = append(t.released, b)
	t.offer.AddRelease(b, checked, entry)
	// What the previous version brought in keeps its Subscription, which must still resolve.
	for _, name := range t.library.Dependencies(t.released) {
		t.offer.AddPackage(t.library.SourceOf(name), name)
	}
	return t.stage.Publish(ctx, t.offer)
}

func (t *trial) createCatalog(ctx context.Context, label string) error {
	b := t.bundles[label]
	image, err := t.publish(ctx, b, catalog.ChannelEntry{Name: b.Name})
	if err != nil {
		return err
	}
	if err := t.deleteEarlierNamespaces(ctx); err != nil {
		return err
	}
	namespace, err := t.namespace(ctx, world.Home)
	if err != nil {
		return err
	}
	t.catalogSource = &v1alpha1.CatalogSource{
		ObjectMeta: metav1.ObjectMeta{Name: checked, Namespace: namespace},
		Spec: v1alpha1.CatalogSourceSpec{
			SourceType: v1alpha1.SourceTypeGrpc, Image: image,
			GrpcPodConfig: &v1alpha1.GrpcPodConfig{SecurityContextConfig: v1alpha1.Restricted},
		},
	}
	if err := t.w.Create(ctx, t.catalogSource); err != nil {
		return err
	}
	return t.w.Await(ctx, func(view observe.View) error {
		seen := "no CatalogSource"
		for _, source := range observe.All[*v1alpha1.CatalogSource](view) {
			if state := source.Status.GRPCConnectionState; state != nil && state.LastObservedState == "READY" {
				return nil
			}
			seen = observe.State(source)
		}
		return &world.Mismatch{Wanted: "the catalog to be READY", Seen: seen}
	})
}

func (t *trial) moveCatalogOn(ctx context.Context, label, quotedChannel string) error {
	b := t.bundles[label]
	channel, err := strconv.Unquote(quotedChannel)
	if err != nil {
		return err
	}
	entries := t.Catalog.Packages[b.Package].Channels[channel].Entries
	image, err := t.publish(ctx, b, entries[slices.IndexFunc(entries, func(e catalog.ChannelEntry) bool { return e.Name == b.Name })])
	if err != nil {
		return err
	}
	t.warn(droppedModes(t.previous, b)...)
	return world.Change(ctx, t.w, t.catalogSource, func(source *v1alpha1.CatalogSource) error {
		source.Spec.Image = image
		return nil
	})
}

func droppedModes(from, to *content.Bundle) []string {
	var warnings []string
	for _, mode := range modesOf(from) {
		if !slices.Contains(modesOf(to), mode) {
			warnings = append(warnings, fmt.Sprintf("%s installed in %s mode cannot upgrade to %s, which does not support that mode", from.Name, mode, to.Name))
		}
	}
	return warnings
}

func (t *trial) subscribe(ctx context.Context, mode string) error {
	group := &operatorsv1.OperatorGroup{
		ObjectMeta: metav1.ObjectMeta{Name: checked, Namespace: t.home(), Annotations: map[string]string{ownCatalogsOnly: "true"}},
	}
	for _, alias := range targetsOf[v1alpha1.InstallModeType(mode)] {
		namespace, err := t.namespace(ctx, alias)
		if err != nil {
			return err
		}
		group.Spec.TargetNamespaces = append(group.Spec.TargetNamespaces, namespace)
	}
	if err := t.w.Create(ctx, group); err != nil {
		return err
	}
	t.subscription = &v1alpha1.Subscription{
		ObjectMeta: metav1.ObjectMeta{Name: checked, Namespace: t.home()},
		Spec: &v1alpha1.SubscriptionSpec{
			CatalogSource: checked, CatalogSourceNamespace: t.home(), Package: t.current.Package, Channel: checked,
		},
	}
	return t.w.Create(ctx, t.subscription)
}
