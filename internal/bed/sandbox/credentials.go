package sandbox

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"time"

	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"
)

// credentials are made anew for each run. Their files lie in the run's private folder.
type credentials struct {
	// authority is the PEM certificate that signed serving.
	authority []byte
	serving   tls.Certificate
	// These two are the only ways in, apart from ServiceAccounts' tokens.
	adminToken, guestToken string
}

const (
	// Both are administrators. They differ so that an Audit can tell them apart.
	adminUser, guestUser = "olmconform", "olmconform-guest"
	// frontProxyUser is who the API server says it is when it calls an aggregated API.
	frontProxyUser = "front-proxy-client"
)

func writeCredentials(dir string) (*credentials, error) {
	c := &credentials{adminToken: rand.Text(), guestToken: rand.Text()}
	const administrator = "%s,%s,%[2]s,system:masters\n"
	tokens := fmt.Sprintf(administrator, c.adminToken, adminUser) + fmt.Sprintf(administrator, c.guestToken, guestUser)
	files := map[string][]byte{"tokens.csv": []byte(tokens)}
	leaves := map[string]*x509.Certificate{
		"apiserver": {
			Subject:     pkix.Name{CommonName: "kube-apiserver"},
			IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
			ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
		},
		"front-proxy": {
			Subject:     pkix.Name{CommonName: frontProxyUser},
			ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth},
		},
	}
	var err error
	for name, leaf := range leaves {
		if files[name+"-ca.crt"], files[name+".crt"], files[name+".key"], err = issue(leaf); err != nil {
			return nil, err
		}
	}
	if files["service-accounts.key"], err = keyutil.MakeEllipticPrivateKeyPEM(); err != nil {
		return nil, err
	}
	for name, content := range files {
		if err := os.WriteFile(filepath.Join(dir, name), content, 0o600); err != nil {
			return nil, err
		}
	}
	c.authority = files["apiserver-ca.crt"]
	c.serving, err = tls.X509KeyPair(files["apiserver.crt"], files["apiserver.key"])
	return c, err
}

// issue signs a certificate with an authority of its own, whose key is then forgotten.
func issue(leaf *x509.Certificate) (authorityPEM, leafPEM, keyPEM []byte, err error) {
	authorityKey, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, nil, nil, err
	}
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, nil, nil, err
	}
	leaf.NotBefore, leaf.NotAfter = time.Now().Add(-time.Hour), time.Now().AddDate(1, 0, 0)
	leaf.KeyUsage = x509.KeyUsageDigitalSignature
	subject := cert.Config{CommonName: leaf.Subject.CommonName + "-ca", NotBefore: leaf.NotBefore}
	authority, err := cert.NewSelfSignedCACert(subject, authorityKey)
	if err != nil {
		return nil, nil, nil, err
	}
	signed, err := x509.CreateCertificate(rand.Reader, leaf, authority, key.Public(), authorityKey)
	if err != nil {
		return nil, nil, nil, err
	}
	encode := func(der []byte) []byte {
		return pem.EncodeToMemory(&pem.Block{Type: cert.CertificateBlockType, Bytes: der})
	}
	keyPEM, err = keyutil.MarshalPrivateKeyToPEM(key)
	return encode(authority.Raw), encode(signed), keyPEM, err
}
