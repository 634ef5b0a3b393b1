package fixtureoperator_test

import (
	"crypto/tls"
	"crypto/x509"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/client-go/util/cert"

	"github.com/olmconform/olmconform/internal/fixtureoperator"
)

func serve(t *testing.T, operator fixtureoperator.Operator) (health, webhooks string) {
	t.Helper()
	listen := func() net.Listener {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		require.NoError(t, err)
		return listener
	}
	probes, hooks := listen(), listen()
	stopped := make(chan error)
	go func() { stopped <- operator.Serve(t.Context(), probes, hooks) }()
	t.Cleanup(func() { require.NoError(t, <-stopped) })
	return probes.Addr().String(), hooks.Addr().String()
}

func TestReadiness(t *testing.T) {
	for unready, status := range map[bool]int{false: http.StatusOK, true: http.StatusServiceUnavailable} {
		health, _ := serve(t, fixtureoperator.Operator{Unready: unready})
		answer, err := http.Get("http://" + health + fixtureoperator.ReadinessPath)
		require.NoError(t, err)
		require.NoError(t, answer.Body.Close())
		require.Equal(t, status, answer.StatusCode)
	}
}

func TestRotatedCertificateIsUsedWithoutRestart(t *testing.T) {
	dir := t.TempDir()
	_, webhooks := serve(t, fixtureoperator.Operator{CertificateDir: dir})
	for range 2 {
		chain, key, err := cert.GenerateSelfSignedCertKey("127.0.0.1", nil, nil)
		require.NoError(t, err)
		require.NoError(t, os.WriteFile(filepath.Join(dir, "tls.crt"), chain, 0o600))
		require.NoError(t, os.WriteFile(filepath.Join(dir, "tls.key"), key, 0o600))

		onlyTheNewest := x509.NewCertPool()
		onlyTheNewest.AppendCertsFromPEM(chain)
		conn, err := tls.Dial("tcp", webhooks, &tls.Config{RootCAs: onlyTheNewest})
		require.NoError(t, err)
		require.NoError(t, conn.Close())
	}
}
