package steps

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"strconv"
	"sync/atomic"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	registryapi "github.com/operator-framework/operator-registry/pkg/api"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/health/grpc_health_v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/olmconform/olmconform/internal/world"
	"github.com/olmconform/olmconform/internal/world/observe"
)

var catalogStatusSentences = topic{"Catalogs at work", []sentence{
	{"{object} is (ready|not ready)", `the catalog is ready`,
		"For a catalog, its connection state; for a pod, its condition.", (*scene).readiness},
	{"{object} reports (no problem|the problem)[ {word}]", `the catalog reports the problem SpecInvalidError`,
		"A catalog's status.reason, which comes with a message.", (*scene).catalogProblem},
	{"{object} is served at[ (its Service)][ {name}]", `the catalog is served at "main.home.svc:50051"`,
		"By both status.connectionState and status.registryService, which name a port of a Service that exists.", (*scene).servedAt},
	{"{object} has crashed", `the catalog's polling pod has crashed`,
		"One such pod has been in CrashLoopBackOff, even if it has gone since.", (*scene).crashed},
	{"the catalog[ {name}] serves {bundle}", `the catalog serves "lantern" 1.0.0`,
		"Asks the catalog's Service over gRPC; the bundle must be the head of its default channel.", (*scene).serves},
}}

func (s *scene) readiness(ref objectRef, state string) world.Check {
	return each(s, ref, "to be "+state, func(_ observe.View, object client.Object) string {
		var ready bool
		switch o := object.(type) {
		case *v1alpha1.CatalogSource:
			ready = o.Status.GRPCConnectionState != nil && o.Status.GRPCConnectionState.LastObservedState == "READY"
		case *corev1.Pod:
			ready = observe.PodReady(o)
		default:
			return "only a catalog or a pod can be ready"
		}
		return unless(ready == (state == "ready"), object)
	})
}

func (s *scene) catalogProblem(ref objectRef, _, reason string) world.Check {
	return each(s, ref, "to report the problem: "+cmp.Or(reason, none), func(_ observe.View, source *v1alpha1.CatalogSource) string {
		return unless(string(source.Status.Reason) == reason && (source.Status.Message == "") == (reason == ""), source)
	})
}

func (s *scene) crashed(ref objectRef) world.Check {
	isCrashing := func(c corev1.ContainerStatus) bool {
		return c.State.Waiting != nil && c.State.Waiting.Reason == "CrashLoopBackOff"
	}
	return func(view observe.View) error {
		for _, revision := range s.history(view, ref) {
			if pod, ok := revision.(*corev1.Pod); ok && slices.ContainsFunc(pod.Status.ContainerStatuses, isCrashing) {
				return nil
			}
		}
		return mismatch(ref.text+" to have crashed", "no pod in CrashLoopBackOff")
	}
}

func (s *scene) servedAt(ref objectRef, _, address string) world.Check {
	return each(s, ref, "to be served at "+cmp.Or(address, "its Service"), func(view observe.View, source *v1alpha1.CatalogSource) string {
		service, connection := source.Status.RegistryServiceStatus, source.Status.GRPCConnectionState
		switch {
		case service == nil || connection == nil:
			return "no registryService, or no connectionState"
		case service.Protocol != "grpc" || service.Address() != connection.Address || address != "" && s.Plain(connection.Address) != address:
			served := service.Protocol + " at " + service.Address()
			return fmt.Sprintf("the service is %s, and the connection is to %s", served, connection.Address)
		case !slices.ContainsFunc(observe.All[*corev1.Service](view), func(found *corev1.Service) bool { return isAt(found, service) }):
			return "no Service is at " + service.Address()
		}
		return ""
	})
}

func isAt(service *corev1.Service, where *v1alpha1.RegistryServiceStatus) bool {
	return service.Namespace == where.ServiceNamespace && service.Name == where.ServiceName &&
		slices.ContainsFunc(service.Spec.Ports, func(port corev1.ServicePort) bool { return strconv.Itoa(int(port.Port)) == where.Port })
}

// registryService is where the catalog says that it is served. Only @compat promises a name for that.
func (s *scene) registryService(ctx context.Context, c *catalogFixture) (*v1alpha1.RegistryServiceStatus, error) {
	source := &v1alpha1.CatalogSource{}
	if err := s.Client.Get(ctx, client.ObjectKeyFromObject(c.source), source); err != nil {
		return nil, err
	}
	if service := source.Status.RegistryServiceStatus; service != nil && service.ServiceName != "" {
		return service, nil
	}
	return nil, mismatch(c.ref().text+" to name its Service", "%s", observe.State(source))
}

func (s *scene) serves(name string, bundle bundleRef) world.Probe {
	return func(ctx context.Context) error {
		c, err := s.catalog(name)
		if err != nil {
			return err
		}
		service, err := s.registryService(ctx, c)
		if err != nil {
			return err
		}
		port, _ := strconv.ParseInt(service.Port, 10, 32) // What is no number cannot be dialled.
		var harnessFault atomic.Pointer[error]            // gRPC would turn it into text.
		connection, err := grpc.NewClient("passthrough:///catalog", grpc.WithTransportCredentials(insecure.NewCredentials()),
			grpc.WithContextDialer(func(ctx context.Context, _ string) (net.Conn, error) {
				conn, err := s.Bed.Cluster.DialService(ctx, service.ServiceNamespace, service.ServiceName, int32(port))
				if world.IsHarnessFault(err) {
					harnessFault.Store(&err)
				}
				return conn, err
			}))
		if err != nil {
			return err
		}
		defer connection.Close()
		if err := askRegistry(ctx, connection, s.Unique(bundle.pkg), s.csvName(bundle)); err != nil {
			if fault := harnessFault.Load(); fault != nil {
				return *fault
			}
			return mismatch(fmt.Sprintf("%s to serve %s", c.ref(), bundle), "%v", err)
		}
		return nil
	}
}

// askRegistry makes the calls that OLM and its package server depend on.
func askRegistry(ctx context.Context, connection *grpc.ClientConn, pkg, head string) error {
	health, err := grpc_health_v1.NewHealthClient(connection).Check(ctx, &grpc_health_v1.HealthCheckRequest{})
	if err != nil || health.GetStatus() != grpc_health_v1.HealthCheckResponse_SERVING {
		return errors.Join(fmt.Errorf("its health is %s", health.GetStatus()), err)
	}
	registry := registryapi.NewRegistryClient(connection)
	packages, err := receiveAll(registry.ListPackages(ctx, &registryapi.ListPackageRequest{}))
	if !slices.ContainsFunc(packages, func(p *registryapi.PackageName) bool { return p.GetName() == pkg }) {
		return errors.Join(errors.New("ListPackages lacks it"), err)
	}
	bundles, err := receiveAll(registry.ListBundles(ctx, &registryapi.ListBundlesRequest{}))
	if !slices.ContainsFunc(bundles, func(b *registryapi.Bundle) bool { return b.GetCsvName() == head }) {
		return errors.Join(errors.New("ListBundles lacks it"), err)
	}
	found, err := registry.GetPackage(ctx, &registryapi.GetPackageRequest{Name: pkg})
	if err != nil {
		return fmt.Errorf("GetPackage: %w", err)
	}
	defaultChannel := &registryapi.GetBundleInChannelRequest{PkgName: pkg, ChannelName: found.GetDefaultChannelName()}
	bundle, err := registry.GetBundleForChannel(ctx, defaultChannel) //nolint:staticcheck // Deprecated, yet package servers call it.
	if bundle.GetCsvName() != head {
		return errors.Join(fmt.Errorf("GetBundleForChannel gives %q", bundle.GetCsvName()), err)
	}
	return nil
}

func receiveAll[T any](stream interface{ Recv() (*T, error) }, err error) ([]*T, error) {
	var received []*T
	for err == nil {
		var message *T
		if message, err = stream.Recv(); err == nil {
			received = append(received, message)
		}
	}
	if errors.Is(err, io.EOF) {
		return received, nil
	}
	return nil, err
}
