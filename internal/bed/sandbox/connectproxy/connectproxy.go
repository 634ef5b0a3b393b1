// Package connectproxy lets programs outside the sandbox reach its pods with HTTP CONNECT.
package connectproxy

import (
	"context"
	"io"
	"net"
	"net/http"
)

// Handler returns a proxy that reaches only what dial does.
func Handler(dial func(ctx context.Context, address string) (net.Conn, error)) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if request.Method != http.MethodConnect {
			http.Error(w, "this proxy supports only CONNECT", http.StatusMethodNotAllowed)
			return
		}
		pod, err := dial(request.Context(), request.URL.Host)
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadGateway)
			return
		}
		defer pod.Close()
		client, buffered, err := http.NewResponseController(w).Hijack()
		if err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		defer client.Close()
		if _, err := io.WriteString(client, "HTTP/1.1 200 OK\r\n\r\n"); err != nil {
			return
		}

		// When either side hangs up, both are closed.
		go func() {
			_, _ = io.Copy(pod, buffered.Reader)
			pod.Close()
		}()
		_, _ = io.Copy(client, pod)
	})
}
