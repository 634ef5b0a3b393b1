package catalogcache

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"net"
	"slices"
	"sync/atomic"
	"testing"

	registryapi "github.com/operator-framework/operator-registry/pkg/api"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"
	"google.golang.org/grpc/connectivity"
)

// registry serves two bundles of one package, and breaks off its first streams between them.
type registry struct {
	registryapi.UnimplementedRegistryServer
	pkg    string
	breaks atomic.Int32
}

func (r *registry) ListBundles(_ *registryapi.ListBundlesRequest, stream registryapi.Registry_ListBundlesServer) error {
	if err := stream.Send(&registryapi.Bundle{PackageName: r.pkg}); err != nil || r.breaks.Add(-1) >= 0 {
		return errors.Join(err, errors.New("broken off"))
	}
	return stream.Send(&registryapi.Bundle{PackageName: r.pkg})
}

func (r *registry) GetPackage(context.Context, *registryapi.GetPackageRequest) (*registryapi.Package, error) {
	return &registryapi.Package{Name: r.pkg}, nil
}

func serve(t *testing.T, address, pkg string, breaks int32) (bound string, stop func()) {
	t.Helper()
	r := &registry{pkg: pkg}
	r.breaks.Store(breaks)
	return listen(t, address, r)
}

func listen(t *testing.T, address string, r registryapi.RegistryServer) (bound string, stop func()) {
	t.Helper()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", address)
	require.NoError(t, err)
	server := grpc.NewServer()
	registryapi.RegisterRegistryServer(server, r)
	go server.Serve(listener) //nolint:errcheck // It ends when it is stopped.
	t.Cleanup(server.Stop)
	return listener.Addr().String(), server.Stop
}

func TestFollowReportsOnlyWholeContent(t *testing.T) {
	address, stop := serve(t, "127.0.0.1:0", "before", 2)
	loaded := make(chan *Content, 2)
	go follow(t.Context(), address, false, func(_ connectivity.State, content *Content, _ error) {
		if content != nil {
			loaded <- content
		}
	})
	require.Len(t, (<-loaded).Bundles["before"], 2)

	stop()
	serve(t, address, "after", 0)
	require.Len(t, (<-loaded).Bundles["after"], 2, "a registry that comes back is read again")
}

// flaky has two packages, and fails its first calls for one of them.
type flaky struct {
	registryapi.UnimplementedRegistryServer
	failures atomic.Int32
}

func (*flaky) ListBundles(_ *registryapi.ListBundlesRequest, stream registryapi.Registry_ListBundlesServer) error {
	return errors.Join(stream.Send(&registryapi.Bundle{PackageName: "good"}), stream.Send(&registryapi.Bundle{PackageName: "bad"}))
}

func (f *flaky) GetPackage(_ context.Context, q *registryapi.GetPackageRequest) (*registryapi.Package, error) {
	if q.Name == "bad" && f.failures.Add(-1) >= 0 {
		return nil, errors.New("the database is damaged")
	}
	return &registryapi.Package{Name: q.Name}, nil
}

func TestAPackageThatCannotBeReadHidesNoOtherAndIsTriedAgain(t *testing.T) {
	r := &flaky{}
	r.failures.Store(1)
	address, _ := listen(t, "127.0.0.1:0", r)
	reported := make(chan []string, 2)
	go follow(t.Context(), address, false, func(state connectivity.State, content *Content, _ error) {
		if state == connectivity.Ready {
			reported <- slices.Sorted(maps.Keys(cmp.Or(content, &Content{}).Packages))
		}
	})
	require.Equal(t, []string{"good"}, <-reported)
	require.Equal(t, []string{"bad", "good"}, <-reported)
}
