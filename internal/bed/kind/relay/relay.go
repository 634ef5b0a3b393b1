// Package relay brings an HTTP server on the host to a port inside a container, over the standard
// input and output of one "exec". That needs no route from the container to the host, which differs
// between engines and is often firewalled, and the server never has to leave the host's loopback.
package relay

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httputil"
	"time"
)

// Protocols is what the server on the host must speak: unencrypted HTTP/2, which carries any
// number of requests at once over the one stream that there is.
func Protocols() *http.Protocols {
	var protocols http.Protocols
	protocols.SetUnencryptedHTTP2(true)
	return &protocols
}

// Forward passes the requests that reach listener to the server at the other end of in and out. It
// returns when that end closes or ctx ends.
func Forward(ctx context.Context, listener net.Listener, in io.Reader, out io.Writer) error {
	ctx, hungUp := context.WithCancel(ctx)
	defer hungUp()

	near, far := net.Pipe()
	defer near.Close()
	go func() { _, _ = io.Copy(out, far); hungUp() }()
	go func() { _, _ = io.Copy(far, in); hungUp() }()

	transport := &http.Transport{
		Protocols:          Protocols(),
		DisableCompression: true,
		DialContext:        func(context.Context, string, string) (net.Conn, error) { return near, nil },
	}
	host, err := transport.NewClientConn(ctx, "http", listener.Addr().String())
	if err != nil {
		return err
	}
	server := &http.Server{
		ReadHeaderTimeout: time.Minute,
		Handler: &httputil.ReverseProxy{
			Transport: host,
			Rewrite: func(request *httputil.ProxyRequest) {
				request.Out.URL.Scheme, request.Out.URL.Host = "http", request.In.Host
			},
		},
	}
	context.AfterFunc(ctx, func() { _ = server.Close() })
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}
