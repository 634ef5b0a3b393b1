package kind

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"time"

	"sigs.k8s.io/kind/pkg/cluster/nodes"

	"github.com/olmconform/olmconform/internal/bed/kind/relay"
)

// RegistryHost is where the node finds the suite's registry. containerd pulls from a loopback
// address over plain HTTP unasked, so any node image works as it is.
const RegistryHost = "127.0.0.1:5000"

// relayPath is where the fixture program is copied to in the node.
const relayPath = "/usr/local/bin/olm-fixture"

// registryRelay keeps a registry of this process reachable at RegistryHost in a node.
type registryRelay struct {
	stop func()
}

// startRelay returns once the node can reach the registry.
func startRelay(ctx context.Context, node nodes.Node, program string, registry http.Handler, died func(error)) (*registryRelay, error) {
	if err := copyProgram(ctx, node, program); err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	// The relay greets the server once it listens in the node.
	greeted := make(chan struct{}, 1)
	server := &http.Server{
		Handler:           registry,
		Protocols:         relay.Protocols(),
		ReadHeaderTimeout: 5 * time.Minute,
		ConnState: func(_ net.Conn, state http.ConnState) {
			if state == http.StateActive {
				select {
				case greeted <- struct{}{}:
				default:
				}
			}
		},
	}
	go func() { _ = server.Serve(listener) }()
	stream, err := net.Dial("tcp", listener.Addr().String())
	if err != nil {
		return nil, errors.Join(err, server.Close())
	}
	// The command is handed a file as it is. Any other reader is copied, and the command's end would
	// go unnoticed until that copy ended too.
	input, feed, err := os.Pipe()
	if err != nil {
		return nil, errors.Join(err, stream.Close(), server.Close())
	}
	go func() { _, _ = io.Copy(feed, stream); _ = feed.Close() }()

	running, cancel := context.WithCancel(context.WithoutCancel(ctx))
	ended := make(chan error, 1)
	go func() {
		defer stream.Close()
		defer input.Close()
		err := node.CommandContext(running, relayPath, "relay", RegistryHost).SetStdin(input).SetStdout(stream).Run()
		ended <- errors.Join(errors.New("the registry's relay in the kind node ended"), withOutput(err))
	}()
	started := &registryRelay{stop: func() { cancel(); _ = server.Close() }}

	select {
	case <-greeted:
	case err := <-ended:
		started.stop()
		return nil, err
	case <-ctx.Done():
		started.stop()
		return nil, context.Cause(ctx)
	}
	go func() {
		if err := <-ended; running.Err() == nil {
			died(err)
		}
	}()
	return started, nil
}

func copyProgram(ctx context.Context, node nodes.Node, file string) error {
	program, err := os.Open(file)
	if err != nil {
		return err
	}
	defer program.Close()
	if err := node.CommandContext(ctx, "install", "/dev/stdin", relayPath).SetStdin(program).Run(); err != nil {
		return fmt.Errorf("copying %s: %w", file, withOutput(err))
	}
	return nil
}
