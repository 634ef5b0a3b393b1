// Package controlplane holds etcd, kube-apiserver and kube-controller-manager as subcommands.
//
// It takes long to compile and to link, so only cmd/olmconform may import it.
package controlplane

import (
	"github.com/spf13/cobra"
	"k8s.io/component-base/cli"
	apiserver "k8s.io/kubernetes/cmd/kube-apiserver/app"
	controllermanager "k8s.io/kubernetes/cmd/kube-controller-manager/app"

	"github.com/olmconform/olmconform/internal/bed/sandbox"
)

var components = map[string]func() *cobra.Command{
	sandbox.EtcdCommand:              newEtcdCommand,
	sandbox.APIServerCommand:         apiserver.NewAPIServerCommand,
	sandbox.ControllerManagerCommand: controllermanager.NewControllerManagerCommand,
}

// Has reports whether a subcommand names a component.
func Has(subcommand string) bool {
	return components[subcommand] != nil
}

// Run becomes the component that the subcommand names, and returns its exit status.
func Run(subcommand string, args []string) int {
	stampVersion()
	command := components[subcommand]()
	command.SetArgs(args)
	return cli.Run(command)
}
