package registryserver_test

import (
	"context"
	"errors"
	"io"
	"net"
	"os"
	"testing"

	"github.com/operator-framework/operator-registry/pkg/api"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/status"

	"github.com/olmconform/olmconform/internal/olm/catalog"
	"github.com/olmconform/olmconform/internal/olm/registryserver"
)

func connect(ctx context.Context, t *testing.T) *grpc.ClientConn {
	t.Helper()
	c, err := catalog.LoadFS(os.DirFS("testdata/catalog"))
	require.NoError(t, err)
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	served := make(chan error, 1)
	go func() { served <- registryserver.Serve(ctx, listener, c) }()
	conn, err := grpc.NewClient(listener.Addr().String(), grpc.WithTransportCredentials(insecure.NewCredentials()))
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, errors.Join(<-served, conn.Close())) })
	return conn
}

func drain[T any](stream interface{ Recv() (*T, error) }, err error) ([]*T, error) {
	var items []*T
	for err == nil {
		var item *T
		if item, err = stream.Recv(); err == nil {
			items = append(items, item)
		}
	}
	if errors.Is(err, io.EOF) {
		return items, nil
	}
	return nil, err
}

// edges returns each entry as "channel bundle replaces", or the error's code.
func edges(stream interface {
	Recv() (*api.ChannelEntry, error)
}, err error) []string {
	entries, err := drain(stream, err)
	if err != nil {
		return []string{status.Code(err).String()}
	}
	var lines []string
	for _, e := range entries {
		lines = append(lines, e.ChannelName+" "+e.BundleName+" "+e.Replaces)
	}
	return lines
}

// found returns the bundle as "channel bundle", or the error's code.
func found(b *api.Bundle, err error) string {
	if err != nil {
		return status.Code(err).String()
	}
	return b.ChannelName + " " + b.CsvName
}

func TestPackages(t *testing.T) {
	client := api.NewRegistryClient(connect(t.Context(), t))
	names, err := drain(client.ListPackages(t.Context(), &api.ListPackageRequest{}))
	require.NoError(t, err)
	require.Len(t, names, 1)
	p, err := client.GetPackage(t.Context(), &api.GetPackageRequest{Name: names[0].Name})
	require.NoError(t, err)
	assert.Equal(t, "stable", p.DefaultChannelName)
	assert.Equal(t, "use stable", p.Channels[0].GetDeprecation().GetMessage())
	assert.Equal(t, "lantern.v2", p.Channels[1].CsvName)
	_, err = client.GetPackage(t.Context(), &api.GetPackageRequest{Name: "other"})
	assert.Equal(t, codes.Unknown, status.Code(err))
}

func TestManifestsAreListedOnlyForInlineBundles(t *testing.T) {
	client := api.NewRegistryClient(connect(t.Context(), t))
	bundles, err := drain(client.ListBundles(t.Context(), &api.ListBundlesRequest{}))
	require.NoError(t, err)
	require.Len(t, bundles, 3, "once for each channel")
	inline, image := bundles[0], bundles[2]
	assert.JSONEq(t, `{"kind":"ClusterServiceVersion"}`, inline.CsvJson)
	assert.Equal(t, "use v2", inline.GetDeprecation().GetMessage())
	assert.Empty(t, image.CsvJson)
	assert.Empty(t, image.Object)
	assert.Equal(t, []string{"lantern.v1", "lantern.v1-rc", "<2.0.0"}, []string{image.Replaces, image.Skips[0], image.SkipRange})
	assert.Len(t, image.Properties, 4)
	assert.Equal(t, "Oil", image.RequiredApis[0].Kind)
	assert.Equal(t, `olm.package {"packageName":"match","version":"1.x"}`, image.Dependencies[1].Type+" "+image.Dependencies[1].Value)

	//nolint:staticcheck // Deprecated, but older OLMs call it.
	head, err := client.GetBundleForChannel(t.Context(), &api.GetBundleInChannelRequest{PkgName: "lantern", ChannelName: "stable"})
	require.NoError(t, err)
	assert.Equal(t, []string{inline.CsvJson}, head.Object, "a single bundle is sent whole")
	assert.Empty(t, head.Replaces)
}

func TestQueries(t *testing.T) {
	ctx := t.Context()
	c := api.NewRegistryClient(connect(ctx, t))
	const group, version, unknown = "example.com", "v1", "Unknown"

	const v1, v2 = "old lantern.v1", "stable lantern.v2"
	for name, want := range map[string]string{"lantern.v1": v1, "lantern.v2": unknown} {
		assert.Equal(t, want, found(c.GetBundle(ctx, &api.GetBundleRequest{PkgName: "lantern", ChannelName: "old", CsvName: name})))
	}
	for name, want := range map[string]string{"lantern.v1": v2, "lantern.v1-rc": v2, "lantern.v0": unknown} {
		query := &api.GetReplacementRequest{PkgName: "lantern", ChannelName: "stable", CsvName: name}
		assert.Equal(t, want, found(c.GetBundleThatReplaces(ctx, query)))
	}
	for kind, want := range map[string]string{"Wick": v2, "Oil": unknown} {
		query := &api.GetDefaultProviderRequest{Group: group, Version: version, Kind: kind}
		assert.Equal(t, want, found(c.GetDefaultBundleThatProvides(ctx, query)))
	}
	for name, want := range map[string]string{"lantern.v1-rc": "stable lantern.v2 lantern.v1", "lantern.v2": unknown} {
		assert.Equal(t, []string{want}, edges(c.GetChannelEntriesThatReplace(ctx, &api.GetAllReplacementsRequest{CsvName: name})))
	}
	assert.ElementsMatch(t,
		[]string{"old lantern.v1 ", "stable lantern.v1 ", "stable lantern.v2 lantern.v1", "stable lantern.v2 lantern.v1-rc"},
		edges(c.GetChannelEntriesThatProvide(ctx, &api.GetAllProvidersRequest{Group: group, Version: version, Kind: "Wick"})))
	assert.ElementsMatch(t,
		[]string{"old lantern.v1 ", "stable lantern.v2 lantern.v1"},
		edges(c.GetLatestChannelEntriesThatProvide(ctx, &api.GetLatestProvidersRequest{Group: group, Version: version, Kind: "Wick"})))
}

func TestHealthOfTheRegistryService(t *testing.T) {
	client := grpc_health_v1.NewHealthClient(connect(t.Context(), t))
	health, err := client.Check(t.Context(), &grpc_health_v1.HealthCheckRequest{Service: "Registry"})
	require.NoError(t, err)
	assert.Equal(t, grpc_health_v1.HealthCheckResponse_SERVING, health.Status)
}

func TestServingEndsOpenStreams(t *testing.T) {
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	watch, err := grpc_health_v1.NewHealthClient(connect(ctx, t)).Watch(t.Context(), &grpc_health_v1.HealthCheckRequest{})
	require.NoError(t, err)
	health, err := watch.Recv()
	require.NoError(t, err)
	assert.Equal(t, grpc_health_v1.HealthCheckResponse_SERVING, health.Status)
	stop()
	_, err = watch.Recv()
	assert.Equal(t, codes.Unavailable, status.Code(err))
}
