// Package registryserver serves a catalog over the registry gRPC protocol.
package registryserver

import (
	"context"
	"fmt"
	"net"
	"slices"

	"github.com/operator-framework/operator-registry/alpha/model"
	"github.com/operator-framework/operator-registry/pkg/api"
	"google.golang.org/grpc"
	"google.golang.org/grpc/health"
	"google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/reflection"

	"github.com/olmconform/olmconform/internal/olm/catalog"
)

// Serve answers on listener until ctx ends, then drops every connection as a deleted pod would and
// returns nil. It closes the listener.
func Serve(ctx context.Context, listener net.Listener, c *catalog.Catalog) error {
	server := grpc.NewServer()
	api.RegisterRegistryServer(server, newRegistry(c))
	healthServer := health.NewServer()
	healthServer.SetServingStatus("Registry", grpc_health_v1.HealthCheckResponse_SERVING) // The name that opm's client asks for.
	grpc_health_v1.RegisterHealthServer(server, healthServer)
	reflection.Register(server)

	defer context.AfterFunc(ctx, server.Stop)()
	if err := server.Serve(listener); ctx.Err() == nil {
		return err
	}
	return nil
}

type (
	entryStream          interface{ Send(*api.ChannelEntry) error }
	replacementStream    = api.Registry_GetChannelEntriesThatReplaceServer
	providerStream       = api.Registry_GetChannelEntriesThatProvideServer
	latestProviderStream = api.Registry_GetLatestChannelEntriesThatProvideServer
)

// registry answers queries. As with opm, one that matches nothing is an error with code Unknown.
type registry struct {
	api.UnimplementedRegistryServer
	catalog *catalog.Catalog
	// entries are ordered by package and channel.
	entries   []entry
	byPackage map[string][]entry
}

// entry is a bundle in one channel.
type entry struct {
	catalog.ChannelEntry
	pkg     *catalog.Package
	channel *catalog.Channel
}

func newRegistry(c *catalog.Catalog) *registry {
	r := &registry{catalog: c, byPackage: map[string][]entry{}}
	for _, pkg := range catalog.Sorted(c.Packages) {
		for _, channel := range catalog.Sorted(pkg.Channels) {
			for _, e := range channel.Entries {
				r.byPackage[pkg.Name] = append(r.byPackage[pkg.Name], entry{e, pkg, channel})
			}
		}
		r.entries = append(r.entries, r.byPackage[pkg.Name]...)
	}
	return r
}

func (e entry) isHead() bool { return e.Name == e.channel.Head }

func (e entry) succeeds(name string) bool {
	return e.Replaces == name || slices.Contains(e.Skips, name)
}

type apiQuery interface {
	GetGroup() string
	GetVersion() string
	GetKind() string
}

func (e entry) provides(q apiQuery) bool {
	return slices.ContainsFunc(e.pkg.Bundles[e.Name].API.ProvidedApis, func(gvk *api.GroupVersionKind) bool {
		return gvk.Group == q.GetGroup() && gvk.Version == q.GetVersion() && gvk.Kind == q.GetKind()
	})
}

// bundle returns the reply to a query for one bundle. It shares the catalog's slices.
func (e entry) bundle() *api.Bundle {
	b := e.pkg.Bundles[e.Name].API
	return &api.Bundle{
		CsvName: b.CsvName, PackageName: b.PackageName, ChannelName: e.channel.Name, Version: b.Version,
		CsvJson: b.CsvJson, Object: b.Object, BundlePath: b.BundlePath, SkipRange: e.SkipRange,
		ProvidedApis: b.ProvidedApis, RequiredApis: b.RequiredApis,
		Dependencies: b.Dependencies, Properties: b.Properties, Deprecation: b.Deprecation,
	}
}

func (e entry) replacing(name string) *api.ChannelEntry {
	return &api.ChannelEntry{PackageName: e.pkg.Name, ChannelName: e.channel.Name, BundleName: e.Name, Replaces: name}
}

// edges returns one channel entry for what e replaces, and one for each skipped name that counts.
func (e entry) edges(counts func(skipped string) bool) []*api.ChannelEntry {
	edges := []*api.ChannelEntry{e.replacing(e.Replaces)}
	for _, name := range e.Skips {
		if name != e.Replaces && counts(name) {
			edges = append(edges, e.replacing(name))
		}
	}
	return edges
}

func first(entries []entry, query any, matches func(entry) bool) (*api.Bundle, error) {
	i := slices.IndexFunc(entries, matches)
	if i < 0 {
		return nil, fmt.Errorf("no bundle found for %v", query)
	}
	return entries[i].bundle(), nil
}

func (r *registry) send(stream entryStream, query any, replies func(entry) []*api.ChannelEntry) error {
	result := fmt.Errorf("no channel entries found for %v", query)
	for _, e := range r.entries {
		for _, reply := range replies(e) {
			if result = stream.Send(reply); result != nil {
				return result
			}
		}
	}
	return result
}

func (r *registry) ListPackages(_ *api.ListPackageRequest, stream api.Registry_ListPackagesServer) error {
	for _, pkg := range catalog.Sorted(r.catalog.Packages) {
		if err := stream.Send(&api.PackageName{Name: pkg.Name}); err != nil {
			return err
		}
	}
	return nil
}

func (r *registry) GetPackage(_ context.Context, q *api.GetPackageRequest) (*api.Package, error) {
	pkg := r.catalog.Packages[q.Name]
	if pkg == nil {
		return nil, fmt.Errorf("package %q not found", q.Name)
	}
	reply := &api.Package{Name: pkg.Name, DefaultChannelName: pkg.DefaultChannel, Deprecation: served(pkg.Deprecation)}
	for _, c := range catalog.Sorted(pkg.Channels) {
		reply.Channels = append(reply.Channels, &api.Channel{Name: c.Name, CsvName: c.Head, Deprecation: served(c.Deprecation)})
	}
	return reply, nil
}

func served(deprecation *model.Deprecation) *api.Deprecation {
	if deprecation == nil {
		return nil
	}
	return &api.Deprecation{Message: deprecation.Message}
}

func (r *registry) ListBundles(_ *api.ListBundlesRequest, stream api.Registry_ListBundlesServer) error {
	for _, e := range r.entries {
		b := e.bundle()
		b.Replaces, b.Skips = e.Replaces, e.Skips
		if b.BundlePath != "" {
			b.CsvJson, b.Object = "", nil
		}
		if err := stream.Send(b); err != nil {
			return err
		}
	}
	return nil
}

func (r *registry) GetBundle(_ context.Context, q *api.GetBundleRequest) (*api.Bundle, error) {
	return first(r.byPackage[q.PkgName], q, func(e entry) bool { return e.channel.Name == q.ChannelName && e.Name == q.CsvName })
}

func (r *registry) GetBundleForChannel(_ context.Context, q *api.GetBundleInChannelRequest) (*api.Bundle, error) {
	return first(r.byPackage[q.PkgName], q, func(e entry) bool { return e.channel.Name == q.ChannelName && e.isHead() })
}

func (r *registry) GetBundleThatReplaces(_ context.Context, q *api.GetReplacementRequest) (*api.Bundle, error) {
	return first(r.byPackage[q.PkgName], q, func(e entry) bool { return e.channel.Name == q.ChannelName && e.succeeds(q.CsvName) })
}

func (r *registry) GetDefaultBundleThatProvides(_ context.Context, q *api.GetDefaultProviderRequest) (*api.Bundle, error) {
	return first(r.entries, q, func(e entry) bool { return e.channel.Name == e.pkg.DefaultChannel && e.isHead() && e.provides(q) })
}

func (r *registry) GetChannelEntriesThatReplace(q *api.GetAllReplacementsRequest, to replacementStream) error {
	return r.send(to, q, func(e entry) []*api.ChannelEntry {
		if !e.succeeds(q.CsvName) {
			return nil
		}
		return []*api.ChannelEntry{e.replacing(e.Replaces)}
	})
}

func (r *registry) GetChannelEntriesThatProvide(q *api.GetAllProvidersRequest, to providerStream) error {
	return r.send(to, q, func(e entry) []*api.ChannelEntry {
		if !e.provides(q) {
			return nil
		}
		return e.edges(func(string) bool { return true })
	})
}

func (r *registry) GetLatestChannelEntriesThatProvide(q *api.GetLatestProvidersRequest, to latestProviderStream) error {
	return r.send(to, q, func(e entry) []*api.ChannelEntry {
		if !e.isHead() || !e.provides(q) {
			return nil
		}
		return e.edges(func(skipped string) bool {
			return slices.ContainsFunc(e.channel.Entries, func(other catalog.ChannelEntry) bool { return other.Name == skipped })
		})
	})
}
