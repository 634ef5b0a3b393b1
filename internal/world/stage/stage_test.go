package stage

import (
	"crypto/tls"
	"crypto/x509"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"
)

func value(t *testing.T, text string) (parsed any) {
	t.Helper()
	require.NoError(t, yaml.Unmarshal([]byte(text), &parsed))
	return parsed
}

func TestHolds(t *testing.T) {
	live := value(t, "{a: 1, b: {c: text}, conditions: [{type: A, ok: true}, {type: B, ok: false}], none: []}")
	for wanted, want := range map[string]bool{
		"{}": true, "{b: {}}": true, "{b: {c: text, d: null}}": true, "{conditions: [{type: B, ok: false}, {type: A}]}": true,
		"{none: []}": true,
		"{a: '1'}":   false, "{a: null}": false, "{d: {}}": false, "{conditions: [{type: B, ok: true}]}": false, "{conditions: []}": false,
	} {
		assert.Equal(t, want, holds(live, value(t, wanted)), wanted)
	}
}

func TestCommonLeavesOutDefaultsAndWhatWasPruned(t *testing.T) {
	given, stored := value(t, "{a: 1, pruned: 2, list: [{b: 1}]}"), value(t, "{a: 1, default: 3, list: [{b: 1, default: 4}]}")
	assert.Equal(t, value(t, "{a: 1, list: [{b: 1}]}"), common(given, stored))
}

func TestAServingCertificateVerifiesAgainstThePublishedAuthority(t *testing.T) {
	ca, err := newAuthority()
	require.NoError(t, err)
	certificate, key, err := ca.issue("metrics.home.svc")
	require.NoError(t, err)
	pair, err := tls.X509KeyPair(certificate, key)
	require.NoError(t, err)
	roots := x509.NewCertPool()
	require.True(t, roots.AppendCertsFromPEM(ca.pem))
	_, err = pair.Leaf.Verify(x509.VerifyOptions{DNSName: "metrics.home.svc", Roots: roots})
	assert.NoError(t, err)
}
