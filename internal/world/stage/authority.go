package stage

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"

	certutil "k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"
)

// authority stands in for OpenShift's service CA, for one scenario.
type authority struct {
	key         crypto.Signer
	certificate *x509.Certificate
	pem         []byte
}

func newAuthority() (ca *authority, err error) {
	ca = &authority{}
	if ca.key, err = ecdsa.GenerateKey(elliptic.P256(), rand.Reader); err != nil {
		return nil, err
	}
	if ca.certificate, err = certutil.NewSelfSignedCACert(certutil.Config{CommonName: "olmconform-service-ca"}, ca.key); err != nil {
		return nil, err
	}
	ca.pem, err = certutil.EncodeCertificates(ca.certificate)
	return ca, err
}

// issue returns a serving certificate, followed by the authority's as OpenShift has it, and its key.
func (ca *authority) issue(hosts ...string) (certificatePEM, keyPEM []byte, err error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, nil, err
	}
	der, err := x509.CreateCertificate(rand.Reader, &x509.Certificate{
		Subject: pkix.Name{CommonName: hosts[0]}, DNSNames: hosts, NotBefore: ca.certificate.NotBefore, NotAfter: ca.certificate.NotAfter,
		KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	}, ca.certificate, key.Public(), ca.key)
	if err != nil {
		return nil, nil, err
	}
	if certificatePEM, err = certutil.EncodeCertificates(&x509.Certificate{Raw: der}, ca.certificate); err != nil {
		return nil, nil, err
	}
	keyPEM, err = keyutil.MarshalPrivateKeyToPEM(key)
	return certificatePEM, keyPEM, err
}
