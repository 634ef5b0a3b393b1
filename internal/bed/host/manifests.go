package host

import (
	"context"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/olmconform/olmconform/internal/bed/target"
)

// newKind gives a CRD, earlier in the same manifests, about five seconds to be served.
var newKind = wait.Backoff{Duration: 20 * time.Millisecond, Factor: 2, Steps: 9}

// applyManifests applies a host target's objects in order, and removes those that only its predecessor had.
// One that names no namespace goes into the global catalog namespace.
func (h *Host) applyManifests(ctx context.Context, sources []target.Manifests) error {
	objects, err := target.ReadObjects(ctx, sources)
	if err != nil {
		return err
	}
	c, err := client.New(h.box.RESTConfig(), client.Options{})
	if err != nil {
		return err
	}
	if err := removeSuperseded(ctx, c, h.applied, objects); err != nil {
		return err
	}
	h.applied = objects
	for _, object := range objects {
		err := retry.OnError(newKind, meta.IsNoMatchError, func() error {
			namespaced, err := c.IsObjectNamespaced(object)
			if err != nil {
				return err
			}
			if namespaced && object.GetNamespace() == "" {
				object.SetNamespace(h.spec.GlobalCatalogNamespace)
			}
			return c.Apply(ctx, client.ApplyConfigurationFromUnstructured(object), client.FieldOwner("olmconform"), client.ForceOwnership)
		})
		if err != nil {
			return fmt.Errorf("applying %s %s: %w", object.GetKind(), object.GetName(), err)
		}
	}
	return nil
}
