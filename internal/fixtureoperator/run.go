package fixtureoperator

import (
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"net/http"
	"path/filepath"
	"time"
)

// Where the operator's pod listens, and where OLM mounts its certificate.
const (
	WebhookPort    = 9443
	HealthPort     = 8081
	ReadinessPath  = "/readyz"
	CertificateDir = "/tmp/k8s-webhook-server/serving-certs"
)

// Operator is the fixture operator as a process.
type Operator struct {
	// Unready makes the readiness probe fail for good.
	Unready bool
	// CertificateDir holds tls.crt and tls.key. While it does not, TLS handshakes fail.
	CertificateDir string
}

// Serve answers probes on health and Handler's requests on webhooks until ctx ends. It then stops
// at once, so that rollouts and namespace deletions never wait for it.
func (o Operator) Serve(ctx context.Context, health, webhooks net.Listener) error {
	probes := http.NewServeMux()
	probes.HandleFunc("GET "+ReadinessPath, func(w http.ResponseWriter, _ *http.Request) {
		if o.Unready {
			http.Error(w, "told to stay unready", http.StatusServiceUnavailable)
		}
	})
	handlers := map[net.Listener]http.Handler{
		health: probes,
		tls.NewListener(webhooks, &tls.Config{GetCertificate: o.certificate}): Handler(),
	}
	failed := make(chan error, len(handlers))
	for listener, handler := range handlers {
		server := &http.Server{Handler: handler, ReadHeaderTimeout: time.Minute}
		defer server.Close()
		go func() { failed <- server.Serve(listener) }()
	}
	select {
	case <-ctx.Done():
		return nil
	case err := <-failed:
		return err
	}
}

// certificate reads the files for each handshake, so that a rotated certificate is used at once.
func (o Operator) certificate(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	pair, err := tls.LoadX509KeyPair(filepath.Join(o.CertificateDir, "tls.crt"), filepath.Join(o.CertificateDir, "tls.key"))
	if err != nil {
		return nil, fmt.Errorf("loading the serving certificate: %w", err)
	}
	return &pair, nil
}
