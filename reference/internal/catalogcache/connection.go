package catalogcache

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	registryapi "github.com/operator-framework/operator-registry/pkg/api"
	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/connectivity"
	"google.golang.org/grpc/credentials/insecure"
)

const (
	// maxMessageBytes leaves room for inline bundles with large CRDs.
	maxMessageBytes = 64 << 20
	firstRetry      = 100 * time.Millisecond
	slowestRetry    = 3 * time.Second
	// slowestReload applies to a registry that fails to describe some of its packages.
	slowestReload = time.Minute
	// refreshInterval applies to registries that OLM does not run. The protocol has
	// no watch, and they may change their content without dropping the connection.
	refreshInterval = 5 * time.Minute
)

var (
	errConnecting = errors.New("its registry is still being connected to")
	errNoReadyPod = errors.New("its registry pod is not ready")
)

// follow keeps a connection to address until ctx ends. It reports every change of
// state, and the registry's content each time the connection becomes ready.
func follow(ctx context.Context, address string, refresh bool, report func(connectivity.State, *Content, error)) {
	conn, err := dial(address)
	if err != nil {
		report(connectivity.TransientFailure, nil, err)
		return
	}
	defer conn.Close()

	retry := firstRetry
	for ctx.Err() == nil {
		state := conn.GetState()
		var wait time.Duration
		switch state {
		case connectivity.Ready:
			content, err := Load(ctx, registryapi.NewRegistryClient(conn))
			if err == nil && !content.isComplete() && conn.GetState() != state {
				continue // It is the connection that failed, and not those packages.
			}
			report(state, content, err)
			switch {
			case err != nil:
				wait, retry = min(retry, slowestRetry), min(2*retry, slowestRetry)
			case !content.isComplete():
				wait, retry = retry, min(2*retry, slowestReload)
			case refresh:
				wait = refreshInterval
			}
		case connectivity.TransientFailure:
			report(state, nil, fmt.Errorf("its registry does not answer at %s", address))
		case connectivity.Idle, connectivity.Connecting:
			conn.Connect()
			report(connectivity.Connecting, nil, errConnecting)
		}
		awaitChange(ctx, conn, state, wait)
	}
}

// awaitChange returns when conn leaves state, or after wait unless that is zero.
func awaitChange(ctx context.Context, conn *grpc.ClientConn, state connectivity.State, wait time.Duration) {
	if wait > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, wait)
		defer cancel()
	}
	conn.WaitForStateChange(ctx, state)
}

func dial(address string) (*grpc.ClientConn, error) {
	if !strings.Contains(address, "://") {
		// gRPC's own resolver waits 30 s between look-ups. The dialer, or HTTPS_PROXY, resolves each time.
		address = "passthrough:///" + address
	}
	retries := backoff.DefaultConfig
	retries.BaseDelay, retries.MaxDelay = firstRetry, slowestRetry
	return grpc.NewClient(address,
		grpc.WithTransportCredentials(insecure.NewCredentials()),
		grpc.WithConnectParams(grpc.ConnectParams{Backoff: retries, MinConnectTimeout: slowestRetry}),
		grpc.WithIdleTimeout(0),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(maxMessageBytes)),
	)
}
