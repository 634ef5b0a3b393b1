package stage

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	apiregistrationv1 "k8s.io/kube-aggregator/pkg/apis/apiregistration/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/olmconform/olmconform/internal/bed/cluster"
	"github.com/olmconform/olmconform/internal/olm/content"
	"github.com/olmconform/olmconform/internal/world"
	"github.com/olmconform/olmconform/internal/world/observe"
)

// scenarioLabel holds a scenario's token, which brings an object into that scenario's journal.
const scenarioLabel = "olmconform.io/scenario"

// Shared names an object outside any namespace that installing a bundle creates.
type Shared struct {
	Kind schema.GroupVersionKind
	Name string
}

func (s Shared) String() string { return s.Kind.Kind + " " + s.Name }

func isClusterScoped(kind string) bool {
	return slices.Contains([]string{content.KindCRD, "ClusterRole", "ClusterRoleBinding", "PriorityClass"}, kind) ||
		strings.HasPrefix(kind, "Console")
}

// SharedOf returns the objects outside namespaces whose names the bundle fixes.
func SharedOf(b *content.Bundle) []Shared {
	var shared []Shared
	for _, object := range b.Objects {
		if isClusterScoped(object.GetKind()) && object.GetName() != "" {
			shared = append(shared, Shared{object.GroupVersionKind(), object.GetName()})
		}
	}
	for _, api := range b.CSV.Spec.APIServiceDefinitions.Owned {
		shared = append(shared, Shared{apiregistrationv1.SchemeGroupVersion.WithKind("APIService"), api.GetName()})
	}
	return shared
}

// Find returns the object's metadata, or nil if it does not exist.
func (s Shared) Find(ctx context.Context, w *world.World) (*metav1.PartialObjectMetadata, error) {
	object := &metav1.PartialObjectMetadata{}
	object.SetGroupVersionKind(s.Kind)
	err := w.Client.Get(ctx, client.ObjectKey{Name: s.Name}, object)
	if apierrors.IsNotFound(err) || meta.IsNoMatchError(err) {
		return nil, nil
	}
	return object, err
}

// claim refuses bundles that would overwrite something of the cluster's own.
func (s *Stage) claim(ctx context.Context, bundles []*content.Bundle) error {
	w := s.w
	for _, b := range bundles {
		for _, shared := range SharedOf(b) {
			if slices.Contains(s.claimed, shared) {
				continue
			}
			// Only the first look counts. An install that a scenario gave up on may still add objects.
			err := w.Once("claim "+shared.String(), func() error {
				object, err := shared.Find(ctx, w)
				if err == nil && object != nil && object.Labels[cluster.RunLabel] != w.ID {
					return NotCheckable("the cluster already has the %s, which installing would overwrite", shared)
				}
				return err
			})
			if err != nil {
				return err
			}
			s.claimed = append(s.claimed, shared)
		}
	}
	return nil
}

// Adopt labels what the bundles have created so far as the run's, which allows the clean-up to delete it.
func (s *Stage) Adopt(ctx context.Context) error {
	w := s.w
	patch := client.RawPatch(types.MergePatchType,
		fmt.Appendf(nil, `{"metadata": {"labels": {%q: %q, %q: %q}}}`, cluster.RunLabel, w.ID, scenarioLabel, w.Token))
	var errs []error
	for _, shared := range s.claimed {
		object, err := shared.Find(ctx, w)
		if err == nil && object != nil && object.Labels[scenarioLabel] != w.Token {
			err = client.IgnoreNotFound(w.Client.Patch(ctx, object, patch))
			if err == nil && shared.Kind.Kind == content.KindCRD {
				err = awaitInJournal(ctx, w, object.UID)
			}
		}
		errs = append(errs, err)
	}
	return errors.Join(errs...)
}

// awaitInJournal is needed because the clean-up deletes the CRDs that the journal shows.
func awaitInJournal(ctx context.Context, w *world.World, uid types.UID) error {
	return w.AwaitCluster(ctx, func(view observe.View) error {
		for _, revision := range slices.Backward(view) {
			crd, ok := revision.Object.(*apiextensionsv1.CustomResourceDefinition)
			if ok && crd.UID == uid && crd.Labels[scenarioLabel] == w.Token {
				return nil
			}
		}
		return &world.Mismatch{Wanted: "the watch to report the suite's own label on a CRD", Seen: "no such event"}
	})
}
