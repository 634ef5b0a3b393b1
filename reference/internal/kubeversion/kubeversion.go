// Package kubeversion knows which Kubernetes the cluster runs.
package kubeversion

import (
	"context"
	"fmt"
	"sync/atomic"

	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/client-go/discovery"

	"github.com/olmconform/olmconform/reference/internal/kube"
)

// Server remembers the API server's version.
type Server struct {
	discovery discovery.ServerVersionInterfaceWithContext
	last      atomic.Pointer[version.Version]
}

// New returns a Server for mgr's cluster.
func New(mgr *kube.Manager) *Server {
	client, err := discovery.NewDiscoveryClientForConfigAndClient(mgr.GetConfig(), mgr.GetHTTPClient())
	mgr.Require(err)
	return &Server{discovery: client}
}

// For returns the version to compare a CSV's minKubeVersion with, which may be nil if that is no version.
// It asks again only when the last answer falls short, since clusters are not downgraded.
func (s *Server) For(ctx context.Context, minKubeVersion string) (*version.Version, error) {
	last := s.last.Load()
	if minimum, _ := version.ParseGeneric(minKubeVersion); minimum == nil || last != nil && last.AtLeast(minimum) {
		return last, nil
	}
	info, err := s.discovery.ServerVersionWithContext(ctx)
	if err != nil {
		return nil, fmt.Errorf("reading the server's version: %w", err)
	}
	current, err := version.ParseGeneric(info.GitVersion)
	s.last.Store(current)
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
