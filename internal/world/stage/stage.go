// Package stage puts real bundles on a scenario's cluster. Unlike fixtures they keep their own names,
// so it also guards what the cluster already has, and finds what they leave.
package stage

import (
	"context"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/olmconform/olmconform/fixtures/images"
	"github.com/olmconform/olmconform/internal/bed/cluster"
	"github.com/olmconform/olmconform/internal/olm/catalog"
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
	// offer is the latest that was published.
	offer *content.Offer
	// released are the bundles that were offered alone, and installs those that were awaited, oldest first.
	released, installs []*content.Bundle
	// isLone is set if the latest release came with no other package to depend on.
	isLone      bool
	isOpenShift bool
	examples    []*example
}

// New returns a stage whose objects are deleted with the scenario's own.
func New(ctx context.Context, w *world.World) (*Stage, error) {
	s := &Stage{w: w}
	w.Defer(s.Adopt)
	w.Defer(func(ctx context.Context) error { return s.dropExamples(ctx, everyExample) })
	return s, deleteEarlierNamespaces(ctx, w)
}

// deleteEarlierNamespaces does not wait. Left to the end of the run, each namespace would get a copy of
// every later CSV that is installed for all namespaces, and real CSVs are large. A scenario with a stage
// is exclusive, so those of the other namespaces have ended.
func deleteEarlierNamespaces(ctx context.Context, w *world.World) error {
	var namespaces corev1.NamespaceList
	if err := w.Client.List(ctx, &namespaces, client.MatchingLabels{cluster.RunLabel: w.ID}); err != nil {
		return err
	}
	for _, namespace := range namespaces.Items {
		token := namespace.Name[strings.LastIndex(namespace.Name, "-")+1:]
		if token != w.Token && len(token) == len(w.Token) && strings.HasPrefix(token, w.ID) && namespace.DeletionTimestamp == nil {
			if err := w.Client.Delete(ctx, &namespace); client.IgnoreNotFound(err) != nil {
				return err
			}
		}
	}
	return nil
}

func (s *Stage) warn(warnings ...string) {
	for _, warning := range warnings {
		if !slices.Contains(s.w.Warnings, warning) {
			s.w.Warnings = append(s.w.Warnings, warning)
		}
	}
}

// OfferAll returns an offer of every package in the library.
func (s *Stage) OfferAll(ctx context.Context, library content.Library) (*content.Offer, error) {
	offer := &content.Offer{}
	for _, source := range library {
		for _, p := range catalog.Sorted(source.Catalog.Packages) {
			offer.AddPackage(source, p.Name)
		}
	}
	for _, b := range slices.Concat(offer.LeftOut, offer.Bundles) {
		if err := s.admit(ctx, b); err != nil {
			return nil, err
		}
		if err := s.dropUnconvertibleExamples(ctx, b); err != nil {
			return nil, err
		}
	}
	return offer, nil
}

// ReleaseChannel is the one channel of a release, since upgrades may follow edges from several.
const ReleaseChannel = "checked"

// Release returns an offer in which b is its package's only bundle, beside whatever it may depend on.
// It has the edges that lead to it from the release before.
func (s *Stage) Release(ctx context.Context, library content.Library, b *content.Bundle) (*content.Offer, error) {
	if err := s.admit(ctx, b); err != nil {
		return nil, err
	}
	if err := s.dropUnconvertibleExamples(ctx, b); err != nil {
		return nil, err
	}
	s.isLone = len(library) == 1 && len(library[0].Catalog.Packages) == 1
	entry := catalog.ChannelEntry{Name: b.Name}
	if n := len(s.released); n > 0 {
		entry = entryFrom(s.released[n-1], b, library.SourceOf(b.Package).Catalog.Packages[b.Package])
	}
	s.released = append(s.released, b)
	offer := &content.Offer{}
	offer.AddRelease(b, ReleaseChannel, entry)
	// What the previous version brought in keeps its Subscription, which must still resolve.
	for _, name := range library.Dependencies(s.released) {
		offer.AddPackage(library.SourceOf(name), name)
	}
	return offer, nil
}

func entryFrom(from, to *content.Bundle, p *catalog.Package) catalog.ChannelEntry {
	for _, channel := range catalog.Sorted(p.Channels) {
		for _, entry := range channel.Entries {
			if entry.Name == to.Name && (from.IsNamedBy(entry) || from.IsInRangeOf(entry)) {
				return entry
			}
		}
	}
	return catalog.ChannelEntry{Name: to.Name}
}

// Publish puts an offer into the cluster's registry, and returns the image of its catalog.
func (s *Stage) Publish(ctx context.Context, offer *content.Offer) (string, error) {
	w := s.w
	s.offer = offer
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
