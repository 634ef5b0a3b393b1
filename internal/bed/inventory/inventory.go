// Package inventory lists the images that a run on a real cluster needs, and exports them for
// machines that reach no public registry.
package inventory

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/tarball"

	"github.com/olmconform/olmconform/fixtures/images"
	"github.com/olmconform/olmconform/internal/bed/deploy"
	"github.com/olmconform/olmconform/internal/bed/target"
)

// Source says where an image comes from.
type Source string

// A run publishes the images that are built or on disk. Pulled ones are those to mirror.
const (
	Built  Source = "built"
	OnDisk Source = "on-disk"
	Pulled Source = "pulled"
)

// The names of the built images.
const (
	OperatorImage  = "olm-fixture-operator:latest"
	ReferenceImage = "olm-reference:latest"
)

// Entry is one image.
type Entry struct {
	Name   string
	Source Source
	// Image is nil for one that is pulled.
	Image v1.Image

	pullFrom, architecture string
}

// List returns the images of a run against spec. An empty nodeImage means that kind is not used.
// It contacts no registry.
func List(ctx context.Context, spec *target.Spec, builder images.Builder, nodeImage string) ([]Entry, error) {
	operator, err := builder.Operator()
	if err != nil {
		return nil, err
	}
	plan, err := deploy.NewPlan(ctx, spec, builder)
	if err != nil {
		return nil, err
	}
	entries := []Entry{{Name: OperatorImage, Source: Built, Image: operator}}
	pulled := deploy.ContainerImages(plan.Objects)
	for _, planned := range plan.Images {
		delete(pulled, planned.Name)
		entry := Entry{Name: planned.Name, Source: OnDisk, Image: planned.Image}
		if planned.IsReference() {
			entry.Name, entry.Source = ReferenceImage, Built
		}
		entries = append(entries, entry)
	}
	if nodeImage != "" {
		pulled[nodeImage] = true
	}
	for _, name := range slices.Sorted(maps.Keys(pulled)) {
		entries = append(entries, Entry{Name: name, Source: Pulled, pullFrom: name, architecture: builder.Architecture()})
	}
	return entries, nil
}

// Export writes one archive that "docker load" reads, pulling what is not here. The file appears
// only when it is complete.
func Export(ctx context.Context, entries []Entry, file string) error {
	tagged := map[name.Reference]v1.Image{}
	for _, entry := range entries {
		tag, image, err := entry.open(ctx)
		if err != nil {
			return err
		}
		tagged[tag] = image
	}
	partial, err := os.CreateTemp(filepath.Dir(file), "."+filepath.Base(file))
	if err != nil {
		return err
	}
	defer os.Remove(partial.Name())
	if err := errors.Join(tarball.MultiRefWrite(tagged, partial), partial.Chmod(0o644), partial.Close()); err != nil {
		return fmt.Errorf("writing %s: %w", file, err)
	}
	return os.Rename(partial.Name(), file)
}

// Push stores an entry's image in a registry as destination, with the user's credentials.
func Push(ctx context.Context, entry Entry, destination name.Tag) error {
	_, image, err := entry.open(ctx)
	if err != nil {
		return err
	}
	return remote.Push(destination, images.Published(image), remote.WithContext(ctx), remote.WithAuthFromKeychain(authn.DefaultKeychain))
}

// open returns the image, and the tag to archive it under: an archive cannot name a digest.
func (e Entry) open(ctx context.Context) (name.Tag, v1.Image, error) {
	withoutDigest, digest, _ := strings.Cut(e.Name, "@")
	defaultTag := cmp.Or(strings.Replace(digest, ":", "-", 1), name.DefaultTag)
	tag, err := name.NewTag(withoutDigest, name.WithDefaultTag(defaultTag))
	if err != nil || e.Image != nil {
		return tag, e.Image, err
	}
	reference, err := name.ParseReference(e.pullFrom)
	if err != nil {
		return tag, nil, err
	}
	image, err := remote.Image(reference, remote.WithContext(ctx), remote.WithAuthFromKeychain(authn.DefaultKeychain),
		remote.WithPlatform(v1.Platform{OS: "linux", Architecture: e.architecture}))
	if err != nil {
		return tag, nil, fmt.Errorf("pulling %s: %w", e.pullFrom, err)
	}
	return tag, image, nil
}
