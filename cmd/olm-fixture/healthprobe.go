package main

import (
	"context"
	"flag"
	"fmt"
	"time"

	"github.com/spf13/cobra"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/health/grpc_health_v1"

	"github.com/olmconform/olmconform/fixtures/images"
)

// healthProbeCommand stands in for the probe that OLM expects in every catalog image.
func healthProbeCommand() *cobra.Command {
	return &cobra.Command{
		Use:   images.HealthProbe + " -addr=ADDRESS",
		Short: "Exit with status 0 if a gRPC server says that it is serving",
		// OLM passes long flags with one dash, which only the standard library's parser accepts.
		DisableFlagParsing: true,
		RunE: func(command *cobra.Command, args []string) error {
			flags := flag.NewFlagSet(images.HealthProbe, flag.ContinueOnError)
			address := flags.String("addr", ":50051", "the server's address")
			connectTimeout := flags.Duration("connect-timeout", time.Second, "time allowed for connecting")
			rpcTimeout := flags.Duration("rpc-timeout", time.Second, "time allowed for the answer")
			if err := flags.Parse(args); err != nil {
				return err
			}
			ctx, cancel := context.WithTimeout(command.Context(), *connectTimeout+*rpcTimeout)
			defer cancel()
			return checkHealth(ctx, *address)
		},
	}
}

func checkHealth(ctx context.Context, address string) error {
	conn, err := grpc.NewClient("passthrough:///"+address,
		grpc.WithTransportCredentials(insecure.NewCredentials()), grpc.WithNoProxy())
	if err != nil {
		return err
	}
	defer conn.Close()
	answer, err := grpc_health_v1.NewHealthClient(conn).Check(ctx, &grpc_health_v1.HealthCheckRequest{})
	if err != nil {
		return err
	}
	if answer.GetStatus() != grpc_health_v1.HealthCheckResponse_SERVING {
		return fmt.Errorf("%s is %s", address, answer.GetStatus())
	}
	return nil
}
