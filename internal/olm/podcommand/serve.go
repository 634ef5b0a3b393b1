// Package podcommand has the commands that run in catalog pods and unpack Jobs. Their names and
// flags are those that OLM gives to opm and configmap-server.
package podcommand

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/olmconform/olmconform/internal/olm/catalog"
	"github.com/olmconform/olmconform/internal/olm/registryserver"
)

// Serve returns the command "serve DIR".
func Serve() *cobra.Command {
	command := &cobra.Command{Use: "serve DIR", Short: "Serve a file-based catalog", Args: cobra.ExactArgs(1)}
	return serving(command, func(_ context.Context, args []string) (*catalog.Catalog, error) {
		return catalog.LoadFS(os.DirFS(args[0]))
	})
}

// ConfigMapServer returns the command "configmap-server -c CONFIGMAP -n NAMESPACE". It reads the
// ConfigMap once, because OLM replaces the pod after a change.
func ConfigMapServer() *cobra.Command {
	command := &cobra.Command{Use: "configmap-server", Short: "Serve a ConfigMap catalog", Args: cobra.NoArgs}
	source := addConfigMapFlags(command)
	return serving(command, func(ctx context.Context, _ []string) (*catalog.Catalog, error) {
		client, err := source.client()
		if err != nil {
			return nil, err
		}
		cm, err := client.Get(ctx, source.name, metav1.GetOptions{})
		if err != nil {
			return nil, err
		}
		return catalog.FromConfigMap(cm.Data)
	})
}

func serving(command *cobra.Command, load func(context.Context, []string) (*catalog.Catalog, error)) *cobra.Command {
	address := command.Flags().String("address", ":50051", "where to listen")
	command.RunE = func(command *cobra.Command, args []string) error {
		ctx, stop := signal.NotifyContext(command.Context(), os.Interrupt, syscall.SIGTERM)
		defer stop()
		loaded, err := load(ctx, args)
		if err != nil {
			return fmt.Errorf("loading the catalog: %w", err)
		}
		listener, err := new(net.ListenConfig).Listen(ctx, "tcp", *address)
		if err != nil {
			return err
		}
		command.PrintErrf("serving %d packages on %s\n", len(loaded.Packages), listener.Addr())
		return registryserver.Serve(ctx, listener, loaded)
	}
	return command
}
