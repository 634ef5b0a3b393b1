package catalogcache

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/connectivity"
	"google.golang.org/grpc/credentials/insecure"

	"github.com/olmconform/olmconform/internal/registryapi"
	"github.com/olmconform/olmconform/reference/internal/resolver"
)

const (
	// maxMessageBytes leaves room for inline bundles with large CRDs.
	maxMessageBytes = 64 << 20
	loadTimeout     = 2 * time.Minute
	firstRetry      = 100 * time.Millisecond
	slowestRetry    = 3 * time.Second
	// refreshInterval applies to registries that OLM does not run. The protocol has
	// no watch, and they may change their content without dropping the connection.
	refreshInterval = 5 * time.Minute
)

var (
	errConnecting = errors.New("its registry is still being connected to")
	errNoReadyPod = errors.New("its registry pod is not ready")
)

// follow keeps a connection to address until ctx ends. It reports every change of
// state, and the registry's content each time the connection becomes ready.
func follow(ctx context.Context, address string, refresh bool, report func(connectivity.State, *Content, error)) {
	conn, err := dial(address)
	if err != nil {
		report(connectivity.TransientFailure, nil, err)
		return
	}
	defer conn.Close()

	retry := firstRetry
	for ctx.Err() == nil {
		state := conn.GetState()
		var patience time.Duration
		switch state {
		case connectivity.Ready:
			content, err := load(ctx, registryapi.NewRegistryClient(conn))
			report(state, content, err)
			if err != nil {
				patience, retry = retry, min(2*retry, slowestRetry)
			} else if refresh {
				patience = refreshInterval
			}
		case connectivity.TransientFailure:
			report(state, nil, fmt.Errorf("its registry does not answer at %s", address))
		case connectivity.Idle, connectivity.Connecting:
			conn.Connect()
			report(connectivity.Connecting, nil, errConnecting)
		}
		awaitChange(ctx, conn, state, patience)
	}
}

// awaitChange returns when conn leaves state, or after patience unless that is zero.
func awaitChange(ctx context.Context, conn *grpc.ClientConn, state connectivity.State, patience time.Duration) {
	if patience > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, patience)
		defer cancel()
	}
	conn.WaitForStateChange(ctx, state)
}

func dial(address string) (*grpc.ClientConn, error) {
	if !strings.Contains(address, "://") {
		// gRPC's own resolver waits 30 s between look-ups. The dialer, or HTTPS_PROXY, resolves each time.
		address = "passthrough:///" + address
	}
	retries := backoff.DefaultConfig
	retries.BaseDelay, retries.MaxDelay = firstRetry, slowestRetry
	return grpc.NewClient(address,
		grpc.WithTransportCredentials(insecure.NewCredentials()),
		grpc.WithConnectParams(grpc.ConnectParams{Backoff: retries, MinConnectTimeout: slowestRetry}),
		grpc.WithIdleTimeout(0),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(maxMessageBytes)),
	)
}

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
