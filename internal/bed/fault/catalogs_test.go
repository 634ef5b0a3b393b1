package fault

import (
	"bytes"
	"io"
	"net"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/net/http2"
)

func TestBreakListingsSparesRepliesOfOnePart(t *testing.T) {
	var sent bytes.Buffer
	frames := http2.NewFramer(&sent, nil)
	require.NoError(t, frames.WriteData(1, false, []byte("a package")))
	require.NoError(t, frames.WriteData(3, false, []byte("the first bundle")))
	beforeBreak := sent.Len()
	require.NoError(t, frames.WriteData(3, false, []byte("the second bundle")))

	proxy := NewProxy(nil, nil)
	breaking := proxy.BreakListings("token")
	receive := func(address string) ([]byte, error) {
		catalog, target := net.Pipe()
		defer target.Close()
		go func() {
			_, _ = catalog.Write(sent.Bytes())
			catalog.Close()
		}()
		return io.ReadAll(proxy.Tap(address, target))
	}

	received, err := receive("offers.other.svc:50051")
	require.NoError(t, err)
	require.Equal(t, sent.Bytes(), received)

	received, err = receive("offers.home-token.svc:50051")
	require.Error(t, err)
	require.Equal(t, sent.Bytes()[:beforeBreak], received)
	require.Equal(t, 1, breaking.Hits())
}
