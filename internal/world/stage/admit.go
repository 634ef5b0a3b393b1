package stage

import (
	"context"
	"fmt"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/client-go/discovery"

	"github.com/olmconform/olmconform/internal/bed/cluster"
	"github.com/olmconform/olmconform/internal/olm/content"
	"github.com/olmconform/olmconform/internal/olm/vet"
	"github.com/olmconform/olmconform/internal/world"
	"github.com/olmconform/olmconform/internal/world/observe"
)

// addOnGroups have kinds that a bundle may hold and that plain Kubernetes lacks.
var addOnGroups = []string{"monitoring.coreos.com", "console.openshift.io", "autoscaling.k8s.io"}

// Admit returns a skip if the bundle needs something that this cluster lacks. On a cluster made for
// the run, the kinds of common add-ons get stand-in CRDs instead.
func Admit(ctx context.Context, w *world.World, b *content.Bundle) error {
	switch {
	case b.Manifests == nil:
		return NotCheckable("%s: %s", b.Name, b.Missing)
	case !b.Installable() || len(b.InstallModes()) == 0:
		return NotCheckable("%s is not valid: %q", b.Name, vet.Bundle(b).Faults)
	}
	api, err := discovery.NewDiscoveryClientForConfig(w.Bed.Cluster.RESTConfig())
	if err != nil {
		return err
	}
	info, err := api.ServerVersion()
	if err != nil {
		return err
	}
	have, _ := version.ParseGeneric(info.GitVersion)
	if need, err := version.ParseGeneric(b.CSV.Spec.MinKubeVersion); err == nil && have != nil && have.LessThan(need) {
		return NotCheckable("%s needs Kubernetes %s, and the cluster has %s", b.Name, need, have)
	}
	for _, native := range b.CSV.Spec.NativeAPIs {
		if served, err := serves(api, schema.GroupVersionKind(native)); err != nil {
			return err
		} else if !served {
			return NotCheckable("%s needs the API %s, which the cluster does not serve", b.Name, schema.GroupVersionKind(native))
		}
	}
	kinds, err := unserved(api, b)
	for _, kind := range kinds {
		if !slices.Contains(addOnGroups, kind.Group) || w.Bed.Cluster.Kind() == cluster.Existing {
			return NotCheckable("%s holds a %s of %s, which the cluster does not serve", b.Name, kind.Kind, kind.GroupVersion())
		}
		if err := standIn(ctx, w, api, kind); err != nil {
			return err
		}
		w.Warnings = append(w.Warnings, fmt.Sprintf(
			"%s installs only where %s of %s is served; a stand-in CRD was used", b.Name, kind.Kind, kind.GroupVersion()))
	}
	return err
}

// unserved returns the kinds in a bundle that neither the cluster serves nor the bundle defines.
func unserved(api discovery.DiscoveryInterface, b *content.Bundle) ([]schema.GroupVersionKind, error) {
	var kinds []schema.GroupVersionKind
	settled := map[schema.GroupVersionKind]bool{}
	for _, owned := range b.CSV.Spec.CustomResourceDefinitions.Owned {
		_, group, _ := strings.Cut(owned.Name, ".")
		settled[schema.GroupVersionKind{Group: group, Version: owned.Version, Kind: owned.Kind}] = true
	}
	for _, object := range b.Objects {
		// OLM goes by a CSV's kind alone, and many a published one has a wrong apiVersion.
		kind := object.GroupVersionKind()
		if settled[kind] || kind.Kind == b.CSV.Kind {
			continue
		}
		settled[kind] = true
		if served, err := serves(api, kind); err != nil {
			return nil, err
		} else if !served {
			kinds = append(kinds, kind)
		}
	}
	return kinds, nil
}

func serves(api discovery.DiscoveryInterface, kind schema.GroupVersionKind) (bool, error) {
	if kind.Version == "" {
		return false, nil
	}
	list, err := api.ServerResourcesForGroupVersion(kind.GroupVersion().String())
	if apierrors.IsNotFound(err) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	return slices.ContainsFunc(list.APIResources, func(r metav1.APIResource) bool { return r.Kind == kind.Kind }), nil
}

// standIn defines a kind that accepts anything, until the scenario ends.
func standIn(ctx context.Context, w *world.World, api discovery.DiscoveryInterface, kind schema.GroupVersionKind) error {
	plural, _ := meta.UnsafeGuessKindToResource(kind)
	crd := &apiextensionsv1.CustomResourceDefinition{
		ObjectMeta: metav1.ObjectMeta{
			Name:   plural.GroupResource().String(),
			Labels: map[string]string{scenarioLabel: w.Token},
			// Groups under k8s.io are refused without it.
			Annotations: map[string]string{apiextensionsv1.KubeAPIApprovedAnnotation: "unapproved, a stand-in"},
		},
		Spec: apiextensionsv1.CustomResourceDefinitionSpec{
			Group: kind.Group,
			Scope: apiextensionsv1.NamespaceScoped,
			Names: apiextensionsv1.CustomResourceDefinitionNames{Kind: kind.Kind, Plural: plural.Resource},
			Versions: []apiextensionsv1.CustomResourceDefinitionVersion{{
				Name: kind.Version, Served: true, Storage: true,
				Schema: &apiextensionsv1.CustomResourceValidation{
					OpenAPIV3Schema: &apiextensionsv1.JSONSchemaProps{Type: "object", XPreserveUnknownFields: new(true)},
				},
			}},
		},
	}
	if isClusterScoped(kind.Kind) {
		crd.Spec.Scope = apiextensionsv1.ClusterScoped
	}
	if err := w.Create(ctx, crd); err != nil {
		return err
	}
	// Discovery follows a CRD's status a moment later, and cannot be watched.
	return w.Poll(ctx, func(context.Context) error {
		if served, err := serves(api, kind); err != nil || served {
			return err
		}
		return &world.Mismatch{Wanted: observe.Name(crd) + " to be served", Seen: "it is not in discovery"}
	})
}
