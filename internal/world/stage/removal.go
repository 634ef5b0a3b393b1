package stage

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/olmconform/olmconform/internal/olm/content"
	"github.com/olmconform/olmconform/internal/world"
	"github.com/olmconform/olmconform/internal/world/observe"
)

// AwaitRemoved waits until nothing is left that was made for a bundle's CSV. It spares CRDs, which OLM
// keeps on purpose. The bundle's other objects outside namespaces
// only get a warning: upstream leaves them (gh-2985), and no author can help that.
func (s *Stage) AwaitRemoved(ctx context.Context, b *content.Bundle) error {
	shipped := slices.DeleteFunc(SharedOf(b), func(s Shared) bool { return s.Kind.Kind == "APIService" })
	err := s.w.Await(ctx, func(view observe.View) error {
		var left []string
		for _, object := range view.Objects() {
			isShipped := func(s Shared) bool { return s.String() == observe.Name(object) }
			if madeFor(object, b.CSV.Name) && !slices.ContainsFunc(shipped, isShipped) {
				left = append(left, observe.Name(object))
			}
		}
		if left != nil {
			return &world.Mismatch{Wanted: "the CSV and all that it owns to be gone", Seen: strings.Join(left, ", ")}
		}
		return nil
	})
	if err != nil {
		return err
	}
	for _, shared := range shipped {
		object, err := shared.Find(ctx, s.w)
		if err != nil {
			return err
		}
		if object != nil && shared.Kind.Kind != content.KindCRD {
			s.warn(fmt.Sprintf("the %s from the bundle was still there after its CSV had gone", shared))
		}
	}
	return nil
}

// madeFor reports whether an object is the named CSV or a copy of it, or is marked as its own.
func madeFor(object client.Object, csvName string) bool {
	if _, isCSV := object.(*v1alpha1.ClusterServiceVersion); isCSV {
		return object.GetName() == csvName
	}
	isCSV := func(owner metav1.OwnerReference) bool {
		return owner.Kind == v1alpha1.ClusterServiceVersionKind && owner.Name == csvName
	}
	return object.GetLabels()["olm.owner"] == csvName || slices.ContainsFunc(object.GetOwnerReferences(), isCSV)
}
