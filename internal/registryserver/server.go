// Package registryserver serves a catalog over the registry gRPC protocol.
package registryserver

import (
	"context"
	"net"

	"google.golang.org/grpc"
	"google.golang.org/grpc/health"
	"google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/reflection"

	"github.com/olmconform/olmconform/internal/catalog"
	"github.com/olmconform/olmconform/internal/registryapi"
)

// Serve answers on listener until ctx ends, then drops every connection as a deleted pod would and
// returns nil. It closes the listener.
func Serve(ctx context.Context, listener net.Listener, c *catalog.Catalog) error {
	server := grpc.NewServer()
	registryapi.RegisterRegistryServer(server, newRegistry(c))
	grpc_health_v1.RegisterHealthServer(server, health.NewServer())
	reflection.Register(server)

	defer context.AfterFunc(ctx, server.Stop)()
	if err := server.Serve(listener); ctx.Err() == nil {
		return err
	}
	return nil
}
