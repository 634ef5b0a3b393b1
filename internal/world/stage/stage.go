// Package stage puts real bundles on a scenario's cluster. Unlike fixtures they keep their own names,
// so it also guards what the cluster already has, and finds what they leave.
package stage

import (
	"context"
	"fmt"
	"io/fs"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/olmconform/olmconform/fixtures/images"
	"github.com/olmconform/olmconform/internal/olm/content"
	"github.com/olmconform/olmconform/internal/world"
)

// NotCheckable is the error of a step whose bundle can be neither passed nor failed here.
func NotCheckable(format string, args ...any) error {
	return world.Skip("not checkable: " + fmt.Sprintf(format, args...))
}

// Stage is one scenario's share of the cluster outside namespaces.
type Stage struct {
	w       *world.World
	claimed []Shared
}

// New returns a stage whose objects are deleted with the scenario's own.
func New(w *world.World) *Stage {
	s := &Stage{w: w}
	w.Defer(s.Adopt)
	return s
}

// Publish puts an offer into the cluster's registry, and returns the image of its catalog.
func (s *Stage) Publish(ctx context.Context, offer *content.Offer) (string, error) {
	w := s.w
	if w.Bed.Cluster.Registry() == nil {
		return "", NotCheckable("the cluster needs somewhere to pull bundles from; give --image-repo")
	}
	if err := s.claim(ctx, offer.Bundles); err != nil {
		return "", err
	}
	configs, err := offer.Configs(func(files fs.FS) (string, error) {
		image, err := images.Bundle(files, nil)
		if err != nil {
			return "", err
		}
		return push(ctx, w, "bundle", image)
	})
	if err != nil {
		return "", err
	}
	image, err := w.Bed.Images.Catalog(configs)
	if err != nil {
		return "", err
	}
	return push(ctx, w, "catalog", image)
}

// push tags an image by its content, so that a run pushes it once and no cache confuses two.
func push(ctx context.Context, w *world.World, repository string, image v1.Image) (string, error) {
	digest, err := image.Digest()
	if err != nil {
		return "", err
	}
	name, registry := repository+":"+w.ID+"-"+digest.Hex[:24], w.Bed.Cluster.Registry()
	return registry.Reference(name), w.Once(name, func() error { return registry.Publish(ctx, name, image) })
}
