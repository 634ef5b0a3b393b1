package kind

import (
	"context"
	"errors"
	"io"
	"net"
	"os"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/v1/random"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/validate"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
	"sigs.k8s.io/kind/pkg/cluster/nodes"
	"sigs.k8s.io/kind/pkg/exec"

	"github.com/olmconform/olmconform/internal/bed/kind/relay"
	"github.com/olmconform/olmconform/internal/bed/ociregistry"
)

// fakeNode runs a function where a real node would run "olm-fixture relay".
type fakeNode struct {
	nodes.Node
	relay func(ctx context.Context, in io.Reader, out io.Writer) error
}

func (n fakeNode) CommandContext(ctx context.Context, program string, _ ...string) exec.Cmd {
	command := &fakeCommand{}
	command.run = func() error {
		if program != relayPath {
			return nil
		}
		return n.relay(ctx, command.in, command.out)
	}
	return command
}

type fakeCommand struct {
	exec.Cmd
	in  io.Reader
	out io.Writer
	run func() error
}

func (c *fakeCommand) SetStdin(in io.Reader) exec.Cmd   { c.in = in; return c }
func (c *fakeCommand) SetStdout(out io.Writer) exec.Cmd { c.out = out; return c }
func (c *fakeCommand) Run() error                       { return c.run() }

func TestNodePullsInParallelThroughTheRelayAndItsLossIsReported(t *testing.T) {
	inNode, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	node := fakeNode{relay: func(ctx context.Context, in io.Reader, out io.Writer) error {
		return relay.Forward(ctx, inNode, in, out)
	}}
	registry := ociregistry.New(inNode.Addr().String())
	image, err := random.Image(1<<20, 3)
	require.NoError(t, err)
	require.NoError(t, registry.Publish(t.Context(), "lamp:v1", image))

	died := make(chan error, 1)
	started, err := startRelay(t.Context(), node, os.DevNull, registry, func(err error) { died <- err })
	require.NoError(t, err)
	defer started.stop()

	reference, err := name.ParseReference(registry.Reference("lamp:v1"))
	require.NoError(t, err)
	var pulls errgroup.Group
	for range 8 {
		pulls.Go(func() error {
			pulled, err := remote.Image(reference)
			if err != nil {
				return err
			}
			return validate.Image(pulled)
		})
	}
	require.NoError(t, pulls.Wait())

	require.NoError(t, inNode.Close())
	require.ErrorContains(t, <-died, "relay")
}

func TestRelayThatCannotStartIsAnError(t *testing.T) {
	node := fakeNode{relay: func(context.Context, io.Reader, io.Writer) error { return errors.New("exec format error") }}
	_, err := startRelay(t.Context(), node, os.DevNull, ociregistry.New(RegistryHost), func(error) {})
	require.ErrorContains(t, err, "exec format error")
}
