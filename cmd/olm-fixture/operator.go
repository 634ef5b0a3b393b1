package main

import (
	"errors"
	"fmt"
	"net"

	"github.com/spf13/cobra"

	"github.com/olmconform/olmconform/fixtures/fixtureoperator"
)

func operatorCommand() *cobra.Command {
	operator := fixtureoperator.Operator{CertificateDir: fixtureoperator.CertificateDir}
	var crash, sidecar bool
	command := &cobra.Command{
		Use:   "operator",
		Short: "Act as an operator: answer probes, webhooks and an aggregated API",
		Args:  cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			if crash {
				return errors.New("told to crash")
			}
			if sidecar {
				<-command.Context().Done()
				return nil
			}
			health, err := net.Listen("tcp", fmt.Sprintf(":%d", fixtureoperator.HealthPort))
			if err != nil {
				return err
			}
			webhooks, err := net.Listen("tcp", fmt.Sprintf(":%d", fixtureoperator.WebhookPort))
			if err != nil {
				return err
			}
			return operator.Serve(command.Context(), health, webhooks)
		},
	}
	command.Flags().BoolVar(&operator.Unready, "unready", false, "fail the readiness probe for good")
	command.Flags().BoolVar(&crash, "crash", false, "exit with status 1 at once")
	command.Flags().BoolVar(&sidecar, "sidecar", false, "only wait, and leave the pod's ports to another container")
	return command
}
