package stage

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/diff"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/olmconform/olmconform/internal/bed/cluster"
	"github.com/olmconform/olmconform/internal/olm/content"
	"github.com/olmconform/olmconform/internal/olm/vet"
	"github.com/olmconform/olmconform/internal/world"
)

// webhookGrace is how long an operator that has succeeded may take to answer for its examples.
const webhookGrace = 10 * time.Second

// example is one of a CSV's examples on the cluster.
type example struct {
	vet.Example
	// created is what the API server made of it, or nil.
	created *unstructured.Unstructured
	refusal error
}

// CreateExamples puts a bundle's examples in the place of any earlier ones. One that cannot be created only gives
// a warning: its CRD has been seen to admit it, and a webhook may rightly want more than an example can have.
func (s *Stage) CreateExamples(ctx context.Context, b *content.Bundle) error {
	w := s.w
	if w.Bed.Cluster.Kind() == cluster.Existing {
		s.warn("no examples are created on an existing cluster, where the operator would act on them")
		return nil
	}
	if err := s.dropExamples(ctx, everyExample); err != nil {
		return err
	}
	for _, e := range vet.AdmittedExamples(b) {
		isTaken := func(other *example) bool { return other.CRD.Name == e.CRD.Name && other.GetName() == e.GetName() }
		for n := 2; slices.ContainsFunc(s.examples, isTaken); n++ {
			e.SetName(fmt.Sprint("example-", n))
		}
		if e.CRD.Spec.Scope == apiextensionsv1.NamespaceScoped {
			e.SetNamespace(w.NamespaceName(world.Home))
		}
		s.examples = append(s.examples, &example{Example: e})
	}
	if err := s.dropUnconvertibleExamples(ctx, b); err != nil {
		return err
	}
	w.Terms.Within = webhookGrace
	_ = w.Poll(ctx, s.createPendingExamples) // Each example keeps its own refusal.
	w.Terms, w.Took = world.Terms{}, world.Measurement{}
	for _, e := range s.examples {
		if e.created == nil {
			s.warn(fmt.Sprintf("%s of %s could not be created: %v", e, b.Name, e.refusal))
		}
	}
	s.examples = slices.DeleteFunc(s.examples, func(e *example) bool { return e.created == nil })
	return context.Cause(ctx)
}

// createPendingExamples returns an error that may pass. It makes all requests at once, since the API server holds each for
// two seconds while its CRD is new.
func (s *Stage) createPendingExamples(ctx context.Context) error {
	var creations errgroup.Group
	for _, e := range s.examples {
		if e.created != nil || e.refusal != nil && !mayPass(e.refusal) {
			continue
		}
		creations.Go(func() error {
			object := e.DeepCopy()
			s.w.Label(object)
			if e.refusal = s.w.Client.Create(ctx, object); e.refusal == nil {
				e.created = object
			} else if mayPass(e.refusal) {
				return e.refusal
			}
			return nil
		})
	}
	return creations.Wait()
}

// mayPass is true of a webhook that does not answer yet, and of a kind that discovery does not have yet.
func mayPass(err error) bool {
	return apierrors.IsInternalError(err) || apierrors.IsServiceUnavailable(err) || apierrors.IsNotFound(err) || meta.IsNoMatchError(err)
}

// dropUnconvertibleExamples spares the sandbox the objects that only the bundle's own code could convert.
func (s *Stage) dropUnconvertibleExamples(ctx context.Context, b *content.Bundle) error {
	if s.w.Bed.Cluster.Kind() != cluster.Sandbox {
		return nil
	}
	return s.dropExamples(ctx, func(e *example) bool {
		crd := vet.CRDFor(b, e.GroupVersionKind().GroupKind())
		converted := crd != nil && vet.HasConversionWebhook(b, crd)
		if converted {
			const needsKind = "the examples of %s need a conversion webhook, so only --cluster kind takes them through an upgrade"
			s.warn(fmt.Sprintf(needsKind, crd.Name))
		}
		return converted
	})
}

func everyExample(*example) bool { return true }

func (s *Stage) dropExamples(ctx context.Context, unwanted func(*example) bool) error {
	var created []*unstructured.Unstructured
	s.examples = slices.DeleteFunc(s.examples, func(e *example) bool {
		drop := unwanted(e)
		if drop && e.created != nil {
			created = append(created, s.servedAs(ctx, e))
		}
		return drop
	})
	return discard(ctx, s.w, created)
}

// servedAs returns a copy of what was created, with another version if its CRD has stopped serving its own.
func (s *Stage) servedAs(ctx context.Context, e *example) *unstructured.Unstructured {
	object, kind := e.created.DeepCopy(), e.GroupVersionKind()
	var crd apiextensionsv1.CustomResourceDefinition
	if s.w.Client.Get(ctx, client.ObjectKey{Name: e.CRD.Name}, &crd) != nil || apihelpers.HasServedCRDVersion(&crd, kind.Version) {
		return object // Without its CRD, reading it fails, as it should.
	}
	for _, version := range crd.Spec.Versions {
		if version.Served {
			object.SetGroupVersionKind(kind.GroupKind().WithVersion(version.Name))
		}
	}
	return object
}

// ExamplesSurvive is a probe that the examples are the objects that were created. In the sandbox, where no operator changes
// them, they must also have all that they were given.
func (s *Stage) ExamplesSurvive(ctx context.Context) error {
	for _, e := range s.examples {
		live, wanted := s.servedAs(ctx, e), fmt.Sprintf("%s to survive", e)
		if err := s.w.Client.Get(ctx, client.ObjectKeyFromObject(live), live); err != nil {
			return &world.Mismatch{Wanted: wanted, Seen: err.Error()}
		}
		if live.GetUID() != e.created.GetUID() || live.GetDeletionTimestamp() != nil {
			return &world.Mismatch{Wanted: wanted, Seen: "it was deleted"}
		}
		if s.w.Bed.Cluster.Kind() != cluster.Sandbox || live.GetAPIVersion() != e.GetAPIVersion() {
			continue
		}
		for field, given := range e.Object {
			if kept := common(given, e.created.Object[field]); field != "status" && !holds(live.Object[field], kept) {
				changes := strings.TrimSpace(diff.Diff(kept, live.Object[field]))
				return &world.Mismatch{Wanted: wanted, Seen: field + " has changed:\n" + changes}
			}
		}
	}
	return nil
}
