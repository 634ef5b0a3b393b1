package catalogcache

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"
	"sync/atomic"
	"time"

	registryapi "github.com/operator-framework/operator-registry/pkg/api"
	"golang.org/x/sync/errgroup"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/olmconform/olmconform/reference/internal/resolver"
)

const (
	loadTimeout = 2 * time.Minute
	// callTimeout limits each call that has a single reply.
	callTimeout = 5 * time.Second
	// silence is for how long a registry that let a call time out is asked for no bundle.
	silence = 30 * time.Second
	// parallelCalls is how many packages are read at once.
	parallelCalls = 8
)

var errSilent = status.Error(codes.DeadlineExceeded, "the registry has stopped answering")

// Content is everything that a registry served at one time. Its maps are by package name.
type Content struct {
	// Packages lacks those that the registry failed to describe.
	Packages map[string]*registryapi.Package
	// Bundles has one item per channel entry. Those with a bundle image have no manifests.
	Bundles map[string][]*registryapi.Bundle
	// Index is the content in the resolver's form.
	Index *resolver.Catalog

	registry    registryapi.RegistryClient
	silentUntil atomic.Pointer[time.Time]
	// remembered has what was made of bundles that were asked for one by one.
	remembered sync.Map
}

// Load reads a whole registry. A stream that breaks off gives an error and never a part.
func Load(ctx context.Context, registry registryapi.RegistryClient) (*Content, error) {
	ctx, cancel := context.WithTimeout(ctx, loadTimeout)
	defer cancel()

	c := &Content{Packages: map[string]*registryapi.Package{}, Bundles: map[string][]*registryapi.Bundle{}, registry: registry}
	stream, err := registry.ListBundles(ctx, &registryapi.ListBundlesRequest{})
	for err == nil {
		var bundle *registryapi.Bundle
		if bundle, err = stream.Recv(); err == nil {
			c.Bundles[bundle.PackageName] = append(c.Bundles[bundle.PackageName], bundle)
		}
	}
	if !errors.Is(err, io.EOF) {
		return nil, fmt.Errorf("its bundles cannot be listed: %w", err)
	}
	if err := c.readPackages(ctx); err != nil && len(c.Packages) == 0 {
		// Which package failed first is chance, and must not change the status that quotes this.
		return nil, fmt.Errorf("none of its packages can be read: gRPC code %s", status.Code(err))
	}
	c.Index = resolver.NewCatalog(c.Packages, c.Bundles)
	return c, nil
}

// readPackages reads as many as it can, and returns the first failure.
func (c *Content) readPackages(ctx context.Context) error {
	var calls errgroup.Group
	var mu sync.Mutex
	calls.SetLimit(parallelCalls)
	for name := range c.Bundles {
		calls.Go(func() error {
			ctx, cancel := context.WithTimeout(ctx, callTimeout)
			defer cancel()
			pkg, err := c.registry.GetPackage(ctx, &registryapi.GetPackageRequest{Name: name})
			if err != nil {
				return err
			}
			mu.Lock()
			defer mu.Unlock()
			c.Packages[name] = pkg
			return nil
		})
	}
	return calls.Wait()
}

func (c *Content) isComplete() bool {
	return len(c.Packages) == len(c.Bundles)
}

// Head returns the CSV at the head of a channel, decoded as far as it fits a T. That is done once.
func Head[T any](ctx context.Context, c *Content, pkg, channel string) (*T, error) {
	type key struct{ pkg, channel string }
	return askForCSV[T](ctx, c, key{pkg, channel}, func(ctx context.Context) (*registryapi.Bundle, error) {
		//nolint:staticcheck // Deprecated, yet the call that every registry answers with the head's CSV.
		return c.registry.GetBundleForChannel(ctx, &registryapi.GetBundleInChannelRequest{PkgName: pkg, ChannelName: channel})
	})
}

// MinKubeVersion returns what the CSV of one of c's bundles asks for. It is empty if the registry does not know.
func (c *Content) MinKubeVersion(ctx context.Context, bundle *registryapi.Bundle) (string, error) {
	type csv struct {
		Spec struct {
			MinKubeVersion string `json:"minKubeVersion"`
		} `json:"spec"`
	}
	if bundle.BundlePath == "" {
		if known, ok := c.remembered.Load(bundle); ok {
			return known.(*csv).Spec.MinKubeVersion, nil
		}
		return remember[csv](c, bundle, bundle).Spec.MinKubeVersion, nil
	}
	// A listing leaves out the CSV of a bundle that has an image.
	found, err := askForCSV[csv](ctx, c, bundle, func(ctx context.Context) (*registryapi.Bundle, error) {
		query := &registryapi.GetBundleRequest{PkgName: bundle.PackageName, ChannelName: bundle.ChannelName, CsvName: bundle.CsvName}
		return c.registry.GetBundle(ctx, query)
	})
	switch status.Code(err) {
	case codes.OK:
		return found.Spec.MinKubeVersion, nil
	case codes.Canceled, codes.DeadlineExceeded, codes.Unavailable:
		return "", fmt.Errorf("bundle %s cannot be read: %w", bundle.CsvName, err)
	}
	return "", nil
}

func askForCSV[T any](ctx context.Context, c *Content, key any, get func(context.Context) (*registryapi.Bundle, error)) (*T, error) {
	if known, ok := c.remembered.Load(key); ok {
		return known.(*T), nil
	}
	if until := c.silentUntil.Load(); until != nil && time.Now().Before(*until) {
		return nil, errSilent
	}
	callCtx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	bundle, err := get(callCtx)
	if err != nil {
		if ctx.Err() == nil && status.Code(err) == codes.DeadlineExceeded {
			c.silentUntil.Store(new(time.Now().Add(silence)))
		}
		return nil, err
	}
	return remember[T](c, key, bundle), nil
}

func remember[T any](c *Content, key any, bundle *registryapi.Bundle) *T {
	csv := new(T)
	_ = json.Unmarshal([]byte(bundle.CsvJson), csv) // Whatever could be read is used.
	c.remembered.Store(key, csv)
	return csv
}
