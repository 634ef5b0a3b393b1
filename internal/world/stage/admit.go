package stage

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/client-go/discovery"

	"github.com/olmconform/olmconform/internal/olm/content"
	"github.com/olmconform/olmconform/internal/olm/vet"
)

// admit returns a skip if the bundle needs something that this cluster lacks and that has no stand-in.
func (s *Stage) admit(ctx context.Context, b *content.Bundle) error {
	if b.Manifests == nil {
		return NotCheckable("%s: %s", b.Name, b.Missing)
	}
	if obstacles := vet.Obstacles(b); len(obstacles) > 0 {
		return NotCheckable("%s cannot be installed: %s", b.Name, strings.Join(obstacles, "; "))
	}
	api, err := discovery.NewDiscoveryClientForConfig(s.w.Bed.Cluster.RESTConfig())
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
	kinds, err := unserved(api, neededKinds(b))
	if err != nil {
		return err
	}
	for _, kind := range kinds {
		named := fmt.Sprintf("%s of %s", kind.Kind, kind.GroupVersion())
		if !s.canStandIn(kind) {
			return NotCheckable("%s needs the API %s, which the cluster does not serve; %s", b.Name, named, remedyFor(kind))
		}
		if !s.isOpenShift || !isOfOpenShift(kind) {
			s.warn(fmt.Sprintf("%s installs only where %s is served; a stand-in CRD was used", b.Name, named))
		}
	}
	return s.standIn(ctx, api, kinds)
}

func remedyFor(kind schema.GroupVersionKind) string {
	if isOfOpenShift(kind) {
		return "try --platform openshift"
	}
	return "--apply can give its CRD"
}

// neededKinds returns the CSV's native APIs and the kinds of the bundle's objects, but for those that the bundle defines.
func neededKinds(b *content.Bundle) []schema.GroupVersionKind {
	var kinds []schema.GroupVersionKind
	for _, native := range b.CSV.Spec.NativeAPIs {
		kinds = append(kinds, schema.GroupVersionKind(native))
	}
	for _, object := range b.Objects {
		// OLM goes by a CSV's kind alone, and many a published one has a wrong apiVersion.
		if object.GetKind() != b.CSV.Kind {
			kinds = append(kinds, object.GroupVersionKind())
		}
	}
	for _, owned := range b.CSV.Spec.CustomResourceDefinitions.Owned {
		_, group, _ := strings.Cut(owned.Name, ".")
		defined := schema.GroupVersionKind{Group: group, Version: owned.Version, Kind: owned.Kind}
		kinds = slices.DeleteFunc(kinds, func(kind schema.GroupVersionKind) bool { return kind == defined })
	}
	return kinds
}
