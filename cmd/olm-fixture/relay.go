package main

import (
	"net"

	"github.com/spf13/cobra"

	"github.com/olmconform/olmconform/internal/bed/kind/relay"
)

func relayCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "relay ADDRESS",
		Short: "Inside a kind node, pass image pulls to the suite over standard input and output",
		Args:  cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			listener, err := net.Listen("tcp", args[0])
			if err != nil {
				return err
			}
			return relay.Forward(command.Context(), listener, command.InOrStdin(), command.OutOrStdout())
		},
	}
}
