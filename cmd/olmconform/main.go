// Command olmconform judges implementations of Operator Lifecycle Manager v0.
//
// It also starts itself, with hidden subcommands, as each process of the sandbox.
package main

import (
	"fmt"
	"os"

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
	switch {
	case controlplane.Has(subcommand):
		os.Exit(controlplane.Run(subcommand, args))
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
