// Package certs keeps a Service's serving certificate, and the authority that signed it, in a Secret.
package certs

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	certutil "k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"

	"github.com/olmconform/olmconform/reference/internal/kube"
)

const (
	// CAKey is the Secret's key for the authorities that clients should trust.
	CAKey = "olmCAKey"

	hashAnnotation = "olmcahash"

	lifetime    = 730 * 24 * time.Hour
	renewBefore = 24 * time.Hour
	// backdate makes a new certificate valid for an API server whose clock is behind.
	backdate = 5 * time.Minute
)

// Term says when a certificate was issued and when it must be replaced.
type Term struct{ Issued, RotateAt time.Time }

// Refresh leaves a good certificate for the Service in secret: the one that is
// there, or a new one if that is missing, damaged, for another name or about to expire.
func Refresh(secret *corev1.Secret, service string, now time.Time) (Term, error) {
	host := service + "." + secret.Namespace
	names := []string{host, host + ".svc", host + ".svc.cluster.local"}

	term, err := verify(secret.Data, host+".svc", now)
	if err != nil || !now.Before(term.RotateAt) {
		data, err := issue(names, now)
		if err != nil {
			return Term{}, fmt.Errorf("issuing a certificate for %s: %w", host, err)
		}
		// Pods present the old certificate until they are replaced, so its authority stays trusted.
		if old, err := certutil.ParseCertsPEM(secret.Data[CAKey]); err == nil && now.Before(old[0].NotAfter) {
			data[CAKey] = append(data[CAKey], encode(old[0].Raw)...)
		}
		secret.Data = data
	}
	secret.Type = corev1.SecretTypeTLS
	secret.Annotations = kube.Merge(secret.Annotations, HashAnnotation(secret))
	return verify(secret.Data, host+".svc", now)
}

// HashAnnotation returns an annotation that changes with the Secret's authority.
func HashAnnotation(secret *corev1.Secret) map[string]string {
	return map[string]string{hashAnnotation: fmt.Sprintf("%x", sha256.Sum256(secret.Data[CAKey]))}
}

func verify(data map[string][]byte, host string, now time.Time) (Term, error) {
	pair, err := tls.X509KeyPair(data[corev1.TLSCertKey], data[corev1.TLSPrivateKeyKey])
	if err != nil {
		return Term{}, err
	}
	roots, err := certutil.NewPoolFromBytes(data[CAKey])
	if err != nil {
		return Term{}, err
	}
	chains, err := pair.Leaf.Verify(x509.VerifyOptions{DNSName: host, Roots: roots, CurrentTime: now})
	if err != nil {
		return Term{}, err
	}
	expiry := pair.Leaf.NotAfter
	for _, cert := range chains[0] {
		if cert.NotAfter.Before(expiry) {
			expiry = cert.NotAfter
		}
	}
	return Term{Issued: pair.Leaf.NotBefore.Add(backdate), RotateAt: expiry.Add(-renewBefore)}, nil
}

// issue signs one certificate with a new authority, whose key is then thrown away.
func issue(names []string, now time.Time) (map[string][]byte, error) {
	caKey, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	ca := &x509.Certificate{
		Subject:               pkix.Name{CommonName: "olm-selfsigned-" + rand.Text()},
		NotBefore:             now.Add(-backdate),
		NotAfter:              now.Add(lifetime),
		KeyUsage:              x509.KeyUsageCertSign,
		IsCA:                  true,
		BasicConstraintsValid: true,
	}
	leaf := &x509.Certificate{
		Subject:     pkix.Name{CommonName: names[0]},
		NotBefore:   ca.NotBefore,
		NotAfter:    ca.NotAfter,
		KeyUsage:    x509.KeyUsageDigitalSignature,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
		DNSNames:    names,
	}
	caDER, err := x509.CreateCertificate(rand.Reader, ca, ca, caKey.Public(), caKey)
	if err != nil {
		return nil, err
	}
	leafDER, err := x509.CreateCertificate(rand.Reader, leaf, ca, key.Public(), caKey)
	if err != nil {
		return nil, err
	}
	keyPEM, err := keyutil.MarshalPrivateKeyToPEM(key)
	return map[string][]byte{CAKey: encode(caDER), corev1.TLSCertKey: encode(leafDER), corev1.TLSPrivateKeyKey: keyPEM}, err
}

func encode(der []byte) []byte {
	return pem.EncodeToMemory(&pem.Block{Type: certutil.CertificateBlockType, Bytes: der})
}
