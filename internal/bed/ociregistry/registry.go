// Package ociregistry is an image registry that lives in this process and holds fixture images.
package ociregistry

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote"

	"github.com/olmconform/olmconform/internal/bed/cluster"
)

const username = "olmconform"

// Registry implements cluster.Registry. It is also the http.Handler that nodes pull from; the
// caller gives it a listener. Pushing, and pulling from under cluster.PrivatePrefix, need the
// credentials in PullSecret.
type Registry struct {
	host     string
	password string
	store    http.Handler

	mu        sync.Mutex
	observers []func(repository string)
}

// New returns an empty registry that pods know as host, which is "address:port".
func New(host string) *Registry {
	return &Registry{
		host:     host,
		password: rand.Text(),
		store:    registry.New(registry.Logger(log.New(io.Discard, "", 0))),
	}
}

// Host is the first part of every reference into this registry.
func (r *Registry) Host() string { return r.host }

// Reference implements cluster.Registry.
func (r *Registry) Reference(repositoryAndTag string) string {
	return r.host + "/" + repositoryAndTag
}

// PullSecret implements cluster.Registry.
func (r *Registry) PullSecret() []byte {
	auth := base64.StdEncoding.EncodeToString([]byte(username + ":" + r.password))
	return fmt.Appendf(nil, `{"auths":{%q:{"auth":%q}}}`, r.host, auth)
}

// Publish implements cluster.Registry.
func (r *Registry) Publish(ctx context.Context, repositoryAndTag string, image v1.Image) error {
	reference, err := name.ParseReference(r.Reference(repositoryAndTag), name.StrictValidation, name.Insecure)
	if err != nil {
		return err
	}
	if err := remote.Write(reference, image, r.options(ctx, &authn.Basic{Username: username, Password: r.password})...); err != nil {
		return cluster.HarnessError{Err: fmt.Errorf("publishing %s: %w", reference, err)}
	}
	return nil
}

// Pull reads an image as a node would, trying each of the credentials, or none if there are none.
func (r *Registry) Pull(ctx context.Context, reference name.Reference, credentials []authn.Authenticator) (v1.Image, error) {
	if len(credentials) == 0 {
		credentials = []authn.Authenticator{authn.Anonymous}
	}
	var failures []error
	for _, credential := range credentials {
		image, err := remote.Image(reference, r.options(ctx, credential)...)
		if err == nil {
			return image, nil
		}
		failures = append(failures, err)
	}
	return nil, errors.Join(failures...)
}

// OnPublish has observe called whenever a repository gains an image.
func (r *Registry) OnPublish(observe func(repository string)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.observers = append(r.observers, observe)
}

// ServeHTTP speaks the OCI distribution protocol.
func (r *Registry) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	path := strings.TrimPrefix(request.URL.Path, "/v2/")
	reads := request.Method == http.MethodGet || request.Method == http.MethodHead
	if (!reads || strings.HasPrefix(path, cluster.PrivatePrefix)) && !r.authorized(request) {
		w.Header().Set("WWW-Authenticate", `Basic realm="olmconform"`)
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(http.StatusUnauthorized)
		fmt.Fprint(w, `{"errors":[{"code":"UNAUTHORIZED","message":"authentication required"}]}`)
		return
	}
	r.store.ServeHTTP(w, request)

	if repository, _, isManifest := strings.Cut(path, "/manifests/"); isManifest && request.Method == http.MethodPut {
		r.mu.Lock()
		defer r.mu.Unlock()
		for _, observe := range r.observers {
			observe(repository)
		}
	}
}

func (r *Registry) authorized(request *http.Request) bool {
	user, password, _ := request.BasicAuth()
	return user == username && subtle.ConstantTimeCompare([]byte(password), []byte(r.password)) == 1
}

func (r *Registry) options(ctx context.Context, credential authn.Authenticator) []remote.Option {
	return []remote.Option{remote.WithContext(ctx), remote.WithAuth(credential), remote.WithTransport(direct{r})}
}

// direct hands requests straight to the registry, whose host name may mean something only to nodes.
type direct struct{ handler http.Handler }

func (d direct) RoundTrip(request *http.Request) (*http.Response, error) {
	received := request.Clone(request.Context())
	if received.Body == nil {
		received.Body = http.NoBody
	}
	defer received.Body.Close()
	recorder := httptest.NewRecorder()
	d.handler.ServeHTTP(recorder, received)
	response := recorder.Result()
	response.Request = request
	return response, nil
}
