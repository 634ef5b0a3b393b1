// Package kubeversion knows which Kubernetes the cluster runs.
package kubeversion

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/client-go/discovery"

	"github.com/olmconform/olmconform/reference/internal/kube"
)

// freshFor spares the server one request for each of a package's versions that need a newer Kubernetes.
const freshFor = time.Second

// Server remembers the API server's version.
type Server struct {
	discovery discovery.ServerVersionInterfaceWithContext
	last      atomic.Pointer[answer]
}

type answer struct {
	version *version.Version
	at      time.Time
}

// New returns a Server for mgr's cluster.
func New(mgr *kube.Manager) *Server {
	client, err := discovery.NewDiscoveryClientForConfigAndClient(mgr.GetConfig(), mgr.GetHTTPClient())
	mgr.Require(err)
	return &Server{discovery: client}
}

// For returns the version to compare a CSV's minKubeVersion with, or nil if that is no version.
// It asks again only when the last answer falls short, since clusters are not downgraded.
func (s *Server) For(ctx context.Context, minKubeVersion string) (*version.Version, error) {
	minimum, _ := version.ParseGeneric(minKubeVersion)
	if minimum == nil {
		return nil, nil
	}
	if last := s.last.Load(); last != nil && last.version.AtLeast(minimum) {
		return last.version, nil
	}
	return s.Current(ctx)
}

// Current returns the version that the server has now.
func (s *Server) Current(ctx context.Context) (*version.Version, error) {
	if last := s.last.Load(); last != nil && time.Since(last.at) < freshFor {
		return last.version, nil
	}
	info, err := s.discovery.ServerVersionWithContext(ctx)
	if err != nil {
		return nil, fmt.Errorf("reading the server's version: %w", err)
	}
	current, err := version.ParseGeneric(info.GitVersion)
	if err == nil {
		s.last.Store(&answer{current, time.Now()})
	}
	return current, err
}

// Meets reports whether the cluster can run a CSV with that minKubeVersion.
func (s *Server) Meets(ctx context.Context, minKubeVersion string) (bool, error) {
	if minKubeVersion == "" {
		return true, nil
	}
	current, err := s.For(ctx, minKubeVersion)
	minimum, _ := version.ParseGeneric(minKubeVersion)
	return err == nil && minimum != nil && current.AtLeast(minimum), err
}
