// Command olm-fixture is the program inside the suite's catalog and operator images.
package main

import (
	"context"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/olmconform/olmconform/fixtures/images"
	"github.com/olmconform/olmconform/internal/olm/podcommand"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()

	root := &cobra.Command{
		Use:          "olm-fixture",
		Short:        "The program inside olmconform's catalog and operator images",
		SilenceUsage: true,
	}
	root.CompletionOptions.DisableDefaultCmd = true
	root.AddCommand(operatorCommand(), healthProbeCommand(), relayCommand(),
		podcommand.Serve(), podcommand.ConfigMapServer(), podcommand.Bundle(), podcommand.Copy())

	if filepath.Base(os.Args[0]) == images.HealthProbe {
		root.SetArgs(append([]string{images.HealthProbe}, os.Args[1:]...))
	}
	if root.ExecuteContext(ctx) != nil {
		os.Exit(1)
	}
}
