// Command olmconform judges implementations of Operator Lifecycle Manager v0.
//
// It also starts itself, with hidden subcommands, as each process of the sandbox.
package main

import (
	"fmt"
	"os"

	"github.com/spf13/pflag"

	"github.com/olmconform/olmconform/internal/bed/process"
	"github.com/olmconform/olmconform/internal/bed/sandbox/controlplane"
	"github.com/olmconform/olmconform/internal/cli"
	"github.com/olmconform/olmconform/reference"
)

func main() {
	var subcommand string
	var args []string
	if len(os.Args) > 1 {
		subcommand, args = os.Args[1], os.Args[2:]
	}
	if controlplane.Has(subcommand) {
		os.Exit(controlplane.Run(subcommand, args))
	}
	// Kubernetes' packages have put their own flags here, --version among them, and cobra would adopt them.
	pflag.CommandLine = pflag.NewFlagSet(os.Args[0], pflag.ExitOnError)
	switch {
	case subcommand == process.WatchdogCommand && len(args) == 1:
		if err := process.Watchdog(os.Stdin, args[0]); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
	case subcommand == "reference":
		command := reference.Command()
		command.SetArgs(args)
		if command.Execute() != nil {
			os.Exit(1)
		}
	default:
		os.Exit(cli.Main())
	}
}
