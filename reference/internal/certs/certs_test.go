package certs

import (
	"bytes"
	"maps"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

var start = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

func issued(t *testing.T, service string) *corev1.Secret {
	t.Helper()
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: "ns"}}
	term, err := Refresh(secret, service, start)
	if err != nil || !term.Issued.Equal(start) || !term.RotateAt.Equal(start.Add(729*24*time.Hour)) {
		t.Fatalf("got %+v, %v", term, err)
	}
	return secret
}

func TestRefresh(t *testing.T) {
	other := issued(t, "other").Data
	for _, c := range []struct {
		name     string
		age      time.Duration
		damage   map[string][]byte
		replaced bool
	}{
		{name: "good", age: 700 * 24 * time.Hour},
		{name: "due", age: lifetime - renewBefore, replaced: true},
		{name: "expired", age: 2 * lifetime, replaced: true},
		{name: "garbled", damage: map[string][]byte{corev1.TLSCertKey: []byte("x")}, replaced: true},
		{name: "another key", damage: map[string][]byte{corev1.TLSPrivateKeyKey: other[corev1.TLSPrivateKeyKey]}, replaced: true},
		{name: "another authority", damage: map[string][]byte{CAKey: other[CAKey]}, replaced: true},
		{name: "another name", damage: other, replaced: true},
	} {
		t.Run(c.name, func(t *testing.T) {
			secret, now := issued(t, "op"), start.Add(c.age)
			maps.Copy(secret.Data, c.damage)
			before := secret.DeepCopy()
			term, err := Refresh(secret, "op", now)
			if err != nil || !term.RotateAt.After(now) {
				t.Fatalf("got %+v, %v", term, err)
			}
			if replaced := !bytes.Equal(before.Data[corev1.TLSCertKey], secret.Data[corev1.TLSCertKey]); replaced != c.replaced {
				t.Errorf("replaced = %t, want %t", replaced, c.replaced)
			}
			if restarts := !maps.Equal(before.Annotations, secret.Annotations); restarts != c.replaced {
				t.Errorf("the hash changed = %t, want %t", restarts, c.replaced)
			}
		})
	}
}

func TestOldCertificateStaysTrustedThroughRotation(t *testing.T) {
	secret, due := issued(t, "op"), start.Add(lifetime-time.Hour)
	old := maps.Clone(secret.Data)
	if _, err := Refresh(secret, "op", due); err != nil {
		t.Fatal(err)
	}
	old[CAKey] = secret.Data[CAKey]
	if _, err := verify(old, "op.ns.svc", due); err != nil {
		t.Error(err)
	}
}
