package catalogcache

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	registryapi "github.com/operator-framework/operator-registry/pkg/api"

	"github.com/olmconform/olmconform/reference/internal/resolver"
)

const loadTimeout = 2 * time.Minute

// Content is everything that a registry served at one time. Its maps are by package name.
type Content struct {
	Packages map[string]*registryapi.Package
	// Bundles has one item per channel entry. Those with a bundle image have no manifests.
	Bundles map[string][]*registryapi.Bundle
	// Index returns the content in the resolver's form, which is built on first use.
	Index func() *resolver.Catalog

	registry registryapi.RegistryClient
	heads    sync.Map
}

// load reads a whole registry. A stream that breaks off gives an error and never a part.
func load(ctx context.Context, registry registryapi.RegistryClient) (*Content, error) {
	ctx, cancel := context.WithTimeout(ctx, loadTimeout)
	defer cancel()

	c := &Content{Packages: map[string]*registryapi.Package{}, Bundles: map[string][]*registryapi.Bundle{}, registry: registry}
	c.Index = sync.OnceValue(func() *resolver.Catalog { return resolver.NewCatalog(c.Packages, c.Bundles) })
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
	for name := range c.Bundles {
		if c.Packages[name], err = registry.GetPackage(ctx, &registryapi.GetPackageRequest{Name: name}); err != nil {
			return nil, fmt.Errorf("its package %s cannot be read: %w", name, err)
		}
	}
	return c, nil
}

// Head returns the head of a channel with its CSV. The registry is asked once.
func (c Catalog) Head(ctx context.Context, pkg, channel string) (*registryapi.Bundle, error) {
	key := [2]string{pkg, channel}
	if head, ok := c.Content.heads.Load(key); ok {
		return head.(*registryapi.Bundle), nil
	}
	//nolint:staticcheck // Deprecated, yet the call that every registry answers with the head's CSV.
	head, err := c.Content.registry.GetBundleForChannel(ctx, &registryapi.GetBundleInChannelRequest{PkgName: pkg, ChannelName: channel})
	if err != nil {
		return nil, fmt.Errorf("reading the head of channel %s of package %s: %w", channel, pkg, err)
	}
	head.Object = nil
	c.Content.heads.Store(key, head)
	return head, nil
}
