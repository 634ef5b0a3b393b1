package existing

import (
	"context"
	"fmt"
	"net/http"
	"strings"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote"

	"github.com/olmconform/olmconform/fixtures/images"
	"github.com/olmconform/olmconform/internal/bed/cluster"
)

// Repository is one repository of the user's that holds every image of a run, each under a tag.
// Many registries make each new repository private, or make none on a push; one that the user has
// prepared works everywhere.
type Repository struct {
	name   name.Repository
	pusher *remote.Pusher
}

var _ cluster.Registry = (*Repository)(nil)

// NewRepository takes a name like "registry.example.com/team/olmconform". It pushes with the
// credentials that "docker login" or "podman login" stored.
func NewRepository(repository string) (*Repository, error) {
	parsed, err := name.NewRepository(repository, name.StrictValidation)
	if err != nil || strings.Contains(repository, "//") { // The library takes "https:" for a host.
		return nil, fmt.Errorf("the image repository %q must be REGISTRY/PATH in lower case, with no scheme or tag", repository)
	}
	pusher, err := remote.NewPusher(remote.WithAuthFromKeychain(authn.DefaultKeychain))
	if err != nil {
		return nil, err
	}
	return &Repository{name: parsed, pusher: pusher}, nil
}

// checkPush reports whether the registry would accept an image, without storing one.
func (r *Repository) checkPush() error {
	if err := remote.CheckPushPermission(r.name.Tag("preflight"), authn.DefaultKeychain, http.DefaultTransport); err != nil {
		return fmt.Errorf("cannot push to %s: %w", r.name, err)
	}
	return nil
}

// Reference implements cluster.Registry.
func (r *Repository) Reference(repositoryAndTag string) string {
	return r.name.Name() + ":" + strings.NewReplacer("/", "_", ":", "__").Replace(repositoryAndTag)
}

// Publish implements cluster.Registry.
func (r *Repository) Publish(ctx context.Context, repositoryAndTag string, image v1.Image) error {
	tag, err := name.NewTag(r.Reference(repositoryAndTag), name.StrictValidation)
	if err != nil {
		return err
	}
	if err := r.pusher.Push(ctx, tag, images.Published(image)); err != nil {
		return cluster.HarnessError{Err: fmt.Errorf("pushing %s: %w", tag, err)}
	}
	return nil
}

// PullSecret is nil: the user's credentials are never copied into the cluster.
func (r *Repository) PullSecret() []byte { return nil }
