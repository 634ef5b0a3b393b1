package fault

import (
	"bytes"
	"errors"
	"io"
	"net"
	"slices"
	"strings"

	"golang.org/x/net/http2"
)

const catalogPort = ":50051"

// BreakListings makes the catalogs whose address holds scope hang up in the middle of every reply
// that has several parts, which is how bundles are listed.
func (p *Proxy) BreakListings(scope string) *Fault {
	return p.enlist(&p.listings, Rule{Scope: scope})
}

// Tap returns a connection from the target to a pod, made subject to BreakListings.
func (p *Proxy) Tap(address string, pod net.Conn) net.Conn {
	if !strings.HasSuffix(address, catalogPort) {
		return pod
	}
	return &catalogConn{Conn: pod, replying: map[uint32]bool{}, breaks: func() bool {
		p.mu.Lock()
		defer p.mu.Unlock()
		return slices.ContainsFunc(p.listings, func(f *Fault) bool { return f.strikes(subject{name: address}) })
	}}
}

// catalogConn reads a catalog's plaintext gRPC frame by frame.
type catalogConn struct {
	net.Conn
	breaks func() bool
	// replying holds the streams that have sent data and have not ended.
	replying map[uint32]bool
	frame    bytes.Buffer
}

func (c *catalogConn) Read(into []byte) (int, error) {
	if c.frame.Len() == 0 {
		if err := c.readFrame(); err != nil {
			c.frame.Reset()
			return 0, err
		}
	}
	return c.frame.Read(into)
}

func (c *catalogConn) readFrame() error {
	header, err := http2.ReadFrameHeader(io.TeeReader(c.Conn, &c.frame))
	if err != nil {
		return err
	}
	switch {
	case header.Type == http2.FrameHeaders: // They open a reply, and as trailers they end it.
		delete(c.replying, header.StreamID)
	case header.Type == http2.FrameData && c.replying[header.StreamID] && c.breaks():
		return errors.New("the listing was broken off")
	case header.Type == http2.FrameData:
		c.replying[header.StreamID] = true
	}
	_, err = io.CopyN(&c.frame, c.Conn, int64(header.Length))
	return err
}
