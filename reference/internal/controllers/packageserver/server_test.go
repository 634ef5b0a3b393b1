package packageserver

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	certutil "k8s.io/client-go/util/cert"

	"github.com/olmconform/olmconform/reference/internal/catalogcache"
	"github.com/olmconform/olmconform/reference/internal/certs"
)

func noCatalogs(context.Context, string) []catalogcache.Catalog {
	return []catalogcache.Catalog{{}} // One that has served nothing yet.
}

func TestStatusCodes(t *testing.T) {
	for path, want := range map[string]int{
		"":                  http.StatusOK,
		"/packagemanifests": http.StatusOK,
		"/namespaces/ns/packagemanifests?fieldSelector=metadata.name=x": http.StatusOK,
		"/namespaces/ns/packagemanifests/absent":                        http.StatusNotFound,
		"/namespaces/ns/packagemanifests/absent/icon":                   http.StatusNotFound,
		"/packagemanifests?labelSelector=a+b":                           http.StatusBadRequest,
		"/packagemanifests?fieldSelector=status.x=y":                    http.StatusBadRequest,
		"/packagemanifests?watch=true":                                  http.StatusMethodNotAllowed,
	} {
		w, r := httptest.NewRecorder(), httptest.NewRequest(http.MethodGet, "/apis/packages.operators.coreos.com/v1"+path, nil)
		packageAPI{noCatalogs}.routes().ServeHTTP(w, r)
		if w.Code != want {
			t.Errorf("%s: got %d %s, want %d", path, w.Code, w.Body, want)
		}
	}
}

// selfSigned returns a client certificate, and itself in PEM as its authority.
func selfSigned(t *testing.T, name string) ([]tls.Certificate, string) {
	t.Helper()
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		t.Fatal(err)
	}
	cert, err := certutil.NewSelfSignedCACert(certutil.Config{CommonName: name}, key)
	if err != nil {
		t.Fatal(err)
	}
	encoded, err := certutil.EncodeCertificates(cert)
	if err != nil {
		t.Fatal(err)
	}
	return []tls.Certificate{{Certificate: [][]byte{cert.Raw}, PrivateKey: key}}, string(encoded)
}

func TestOnlyTheFrontProxyIsServed(t *testing.T) {
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: "olm"}}
	if _, err := certs.Refresh(secret, "packages", time.Now()); err != nil {
		t.Fatal(err)
	}
	proxy, proxyCA := selfSigned(t, "front-proxy")
	colleague, colleagueCA := selfSigned(t, "colleague")
	impostor, _ := selfSigned(t, "front-proxy")
	config, err := tlsConfig(secret, &corev1.ConfigMap{Data: map[string]string{
		"requestheader-client-ca-file": proxyCA + colleagueCA,
		"requestheader-allowed-names":  `["front-proxy"]`,
	}})
	if err != nil {
		t.Fatal(err)
	}
	server := httptest.NewUnstartedServer(http.NotFoundHandler())
	server.TLS, server.Config.ErrorLog = config, log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	roots, err := certutil.NewPoolFromBytes(secret.Data[certs.CAKey])
	if err != nil {
		t.Fatal(err)
	}

	for _, c := range []struct {
		name         string
		certificates []tls.Certificate
		served       bool
	}{
		{"the proxy", proxy, true},
		{"another name", colleague, false},
		{"another authority", impostor, false},
		{"no certificate", nil, false},
	} {
		caller := &tls.Config{RootCAs: roots, ServerName: "packages.olm.svc", Certificates: c.certificates}
		transport := &http.Transport{TLSClientConfig: caller}
		response, err := (&http.Client{Transport: transport}).Get(server.URL)
		if err == nil {
			response.Body.Close()
		}
		if (err == nil) != c.served {
			t.Errorf("%s: got %v, want served = %t", c.name, err, c.served)
		}
	}
}
