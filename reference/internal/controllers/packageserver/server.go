// Package packageserver serves the catalogs' packages as the aggregated API packages.operators.coreos.com.
//
// Only the API server may call it. That has authenticated and authorized the
// user before it passes a request on, and no answer depends on who asked.
package packageserver

import (
	"cmp"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	certutil "k8s.io/client-go/util/cert"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/olmconform/olmconform/reference/internal/catalogcache"
	"github.com/olmconform/olmconform/reference/internal/kube"
)

// trustKey names the ConfigMap in which the API server says how to recognise it.
var trustKey = client.ObjectKey{Namespace: metav1.NamespaceSystem, Name: "extension-apiserver-authentication"}

// Setup makes every replica serve on address, and the leader register the API.
// namespace is the controller's own.
func Setup(mgr *kube.Manager, catalogs *catalogcache.Cache, namespace, address string) error {
	setupRegistration(mgr, namespace)
	trust, err := cache.New(mgr.GetConfig(), cache.Options{
		HTTPClient:           mgr.GetHTTPClient(),
		Mapper:               mgr.GetRESTMapper(),
		DefaultFieldSelector: fields.SelectorFromSet(fields.Set{"metadata.namespace": trustKey.Namespace, "metadata.name": trustKey.Name}),
	})
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return fmt.Errorf("starting the package server: %w", err)
	}
	// Read for each connection, so that both sides' certificates can rotate.
	configure := func(hello *tls.ClientHelloInfo) (*tls.Config, error) {
		ctx, secret, trusted := hello.Context(), &corev1.Secret{}, &corev1.ConfigMap{}
		if err := errors.Join(mgr.GetCache().Get(ctx, secretKey(namespace), secret), trust.Get(ctx, trustKey, trusted)); err != nil {
			return nil, err
		}
		return tlsConfig(secret, trusted)
	}
	return errors.Join(
		mgr.Add(trust),
		mgr.Add(&manager.Server{
			Name:            "packages",
			Listener:        tls.NewListener(listener, &tls.Config{GetConfigForClient: configure}),
			Server:          &http.Server{Handler: packageAPI{catalogs.VisibleFrom}.routes(), ReadHeaderTimeout: 10 * time.Second},
			ShutdownTimeout: new(time.Second),
		}),
	)
}

// tlsConfig serves with the Secret's certificate, to no one but the API server's front proxy.
func tlsConfig(secret *corev1.Secret, trusted *corev1.ConfigMap) (*tls.Config, error) {
	certificate, err := tls.X509KeyPair(secret.Data[corev1.TLSCertKey], secret.Data[corev1.TLSPrivateKeyKey])
	if err != nil {
		return nil, fmt.Errorf("reading Secret %s: %w", secret.Name, err)
	}
	authorities, err := certutil.NewPoolFromBytes([]byte(trusted.Data["requestheader-client-ca-file"]))
	if err != nil {
		return nil, fmt.Errorf("reading the front proxy's authority in ConfigMap %s: %w", trustKey, err)
	}
	// As for the API server, no names means any name.
	var names []string
	if err := json.Unmarshal([]byte(cmp.Or(trusted.Data["requestheader-allowed-names"], "[]")), &names); err != nil {
		return nil, fmt.Errorf("reading the front proxy's names in ConfigMap %s: %w", trustKey, err)
	}
	return &tls.Config{
		Certificates: []tls.Certificate{certificate},
		ClientAuth:   tls.RequireAndVerifyClientCert,
		ClientCAs:    authorities,
		VerifyConnection: func(state tls.ConnectionState) error {
			if name := state.PeerCertificates[0].Subject.CommonName; len(names) > 0 && !slices.Contains(names, name) {
				return fmt.Errorf("%q is not the API server's front proxy", name)
			}
			return nil
		},
	}, nil
}
