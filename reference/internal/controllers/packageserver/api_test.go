package packageserver

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"
	"testing/synctest"
	"time"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	registryapi "github.com/operator-framework/operator-registry/pkg/api"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"
	"google.golang.org/grpc/status"

	"github.com/olmconform/olmconform/reference/internal/catalogcache"
)

// registry has packages with one channel each, and takes delay over each head.
type registry struct {
	registryapi.RegistryClient
	packages []string
	delay    time.Duration
	asked    int
}

type listing struct {
	grpc.ClientStream
	rest []string
}

func (l *listing) Recv() (*registryapi.Bundle, error) {
	if len(l.rest) == 0 {
		return nil, io.EOF
	}
	defer func() { l.rest = l.rest[1:] }()
	return &registryapi.Bundle{PackageName: l.rest[0], ChannelName: "stable"}, nil
}

func (r *registry) ListBundles(
	context.Context, *registryapi.ListBundlesRequest, ...grpc.CallOption,
) (registryapi.Registry_ListBundlesClient, error) {
	return &listing{rest: r.packages}, nil
}

func (r *registry) GetPackage(_ context.Context, q *registryapi.GetPackageRequest, _ ...grpc.CallOption) (*registryapi.Package, error) {
	return &registryapi.Package{Name: q.Name, Channels: []*registryapi.Channel{{Name: "stable"}}}, nil
}

func (r *registry) GetBundleForChannel(
	ctx context.Context, _ *registryapi.GetBundleInChannelRequest, _ ...grpc.CallOption,
) (*registryapi.Bundle, error) {
	r.asked++
	select {
	case <-time.After(r.delay):
		return &registryapi.Bundle{CsvJson: `{"spec": {"version": "1.0.0"}}`}, nil
	case <-ctx.Done():
		return nil, status.FromContextError(ctx.Err()).Err()
	}
}

// lister returns a function that lists the version of each package, and says how long that took on the test's own clock.
func lister(t *testing.T, registries ...*registry) func() (map[string]string, time.Duration) {
	t.Helper()
	var catalogs []catalogcache.Catalog
	for _, r := range registries {
		content, err := catalogcache.Load(t.Context(), r)
		require.NoError(t, err)
		catalogs = append(catalogs, catalogcache.Catalog{Source: &v1alpha1.CatalogSource{}, Content: content})
	}
	routes := packageAPI{func(context.Context, string) []catalogcache.Catalog { return catalogs }}.routes()
	return func() (map[string]string, time.Duration) {
		w, began := httptest.NewRecorder(), time.Now()
		routes.ServeHTTP(w, httptest.NewRequest(http.MethodGet, "/apis/packages.operators.coreos.com/v1/packagemanifests", nil))
		var reply manifestList
		require.NoError(t, json.Unmarshal(w.Body.Bytes(), &reply))
		versions := map[string]string{}
		for _, m := range reply.Items {
			versions[m.Name] = m.Status.Channels[0].CurrentCSVDesc.Version
		}
		return versions, time.Since(began)
	}
}

func TestRegistriesThatNeverAnswerHoldUpOneListBriefly(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const never = 1000 * time.Hour
		silent, good := &registry{packages: []string{"a", "b"}, delay: never}, &registry{packages: []string{"good"}}
		list := lister(t, silent, &registry{packages: []string{"c"}, delay: never}, good)
		for _, limit := range []time.Duration{5 * time.Second, 0} {
			versions, took := list()
			require.Equal(t, map[string]string{"a": "", "b": "", "c": "", "good": "1.0.0"}, versions)
			require.LessOrEqual(t, took, limit)
		}
		require.Equal(t, 1, good.asked, "a head is read once")

		silent.delay = 0
		time.Sleep(time.Minute)
		versions, _ := list()
		require.Equal(t, "1.0.0", versions["a"])
	})
}

func TestASlowRegistryIsReadOverSeveralLists(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		list := lister(t, &registry{packages: []string{"a", "b", "c", "d", "e", "f", "g", "h"}, delay: 3 * time.Second})
		for _, last := range []string{"", "1.0.0"} {
			versions, took := list()
			require.LessOrEqual(t, took, describeTimeout)
			require.Equal(t, last, versions["h"])
		}
	})
}
