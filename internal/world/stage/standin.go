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
	"k8s.io/client-go/discovery"

	"github.com/olmconform/olmconform/internal/bed/cluster"
	"github.com/olmconform/olmconform/internal/world"
	"github.com/olmconform/olmconform/internal/world/observe"
)

const monitoringGroup = "monitoring.coreos.com"

// addOnGroups have kinds that a bundle may hold and that plain Kubernetes lacks.
var addOnGroups = []string{monitoringGroup, "console.openshift.io", "autoscaling.k8s.io"}

// canStandIn allows stand-ins only on a cluster that was made for the run.
func (s *Stage) canStandIn(kind schema.GroupVersionKind) bool {
	known := slices.Contains(addOnGroups, kind.Group) || s.isOpenShift && isOfOpenShift(kind)
	return known && kind.Version != "" && s.w.Bed.Cluster.Kind() != cluster.Existing
}

// unserved returns those of the kinds that the cluster does not serve, each once.
func unserved(api discovery.DiscoveryInterface, kinds []schema.GroupVersionKind) ([]schema.GroupVersionKind, error) {
	var missing []schema.GroupVersionKind
	for i, kind := range kinds {
		if slices.Contains(kinds[:i], kind) {
			continue
		}
		if served, err := serves(api, kind); err != nil {
			return nil, err
		} else if !served {
			missing = append(missing, kind)
		}
	}
	return missing, nil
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

// Serve has stand-ins made for those of the kinds that the cluster lacks and that can have one.
func (s *Stage) Serve(ctx context.Context, kinds []schema.GroupVersionKind) error {
	api, err := discovery.NewDiscoveryClientForConfig(s.w.Bed.Cluster.RESTConfig())
	if err != nil {
		return err
	}
	hasNone := func(kind schema.GroupVersionKind) bool { return !s.canStandIn(kind) }
	kinds, err = unserved(api, slices.DeleteFunc(slices.Clone(kinds), hasNone))
	if err != nil {
		return err
	}
	return s.standIn(ctx, api, kinds)
}

// standIn defines kinds that accept anything, until the scenario ends.
func (s *Stage) standIn(ctx context.Context, api discovery.DiscoveryInterface, kinds []schema.GroupVersionKind) error {
	for _, kind := range kinds {
		if err := s.define(ctx, kind); err != nil {
			return err
		}
	}
	return awaitServed(ctx, s.w, api, kinds)
}

// awaitServed polls, since discovery follows a CRD's status a moment later and cannot be watched.
func awaitServed(ctx context.Context, w *world.World, api discovery.DiscoveryInterface, kinds []schema.GroupVersionKind) error {
	return w.Poll(ctx, func(context.Context) error {
		missing, err := unserved(api, kinds)
		if err != nil || missing == nil {
			return err
		}
		return &world.Mismatch{Wanted: fmt.Sprint(missing[0], " to be served"), Seen: "it is not in discovery"}
	})
}

func (s *Stage) define(ctx context.Context, kind schema.GroupVersionKind) error {
	resource, _ := meta.UnsafeGuessKindToResource(kind)
	if kind.Kind == "SecurityContextConstraints" {
		resource.Resource = strings.ToLower(kind.Kind)
	}
	name := resource.GroupResource().String()
	anything := &apiextensionsv1.JSONSchemaProps{Type: "object", XPreserveUnknownFields: new(true)}
	version := apiextensionsv1.CustomResourceDefinitionVersion{
		Name: kind.Version, Served: true, Schema: &apiextensionsv1.CustomResourceValidation{OpenAPIV3Schema: anything},
	}
	for _, crd := range observe.All[*apiextensionsv1.CustomResourceDefinition](s.w.View()) {
		if crd.Name == name {
			return world.Change(ctx, s.w, crd, func(crd *apiextensionsv1.CustomResourceDefinition) error {
				crd.Spec.Versions = append(crd.Spec.Versions, version)
				return nil
			})
		}
	}
	version.Storage = true
	crd := &apiextensionsv1.CustomResourceDefinition{
		ObjectMeta: metav1.ObjectMeta{
			Name:   name,
			Labels: map[string]string{scenarioLabel: s.w.Token},
			// Groups under k8s.io are refused without it.
			Annotations: map[string]string{apiextensionsv1.KubeAPIApprovedAnnotation: "unapproved, a stand-in"},
		},
		Spec: apiextensionsv1.CustomResourceDefinitionSpec{
			Group:    kind.Group,
			Scope:    apiextensionsv1.NamespaceScoped,
			Names:    apiextensionsv1.CustomResourceDefinitionNames{Kind: kind.Kind, Plural: resource.Resource},
			Versions: []apiextensionsv1.CustomResourceDefinitionVersion{version},
		},
	}
	if slices.Contains(clusterScopedGroups, kind.Group) {
		crd.Spec.Scope = apiextensionsv1.ClusterScoped
	}
	return s.w.Create(ctx, crd)
}
