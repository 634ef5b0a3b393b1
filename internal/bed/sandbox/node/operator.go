package node

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"log"
	"net/http"
	"path"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/olmconform/olmconform/fixtures/fixtureoperator"
)

// runOperator answers the fixture operator's webhooks and API, if it has a certificate mounted.
func (n *Node) runOperator(pod *corev1.Pod, spec corev1.Container, role operator, running *instance) error {
	if role.crash {
		return errors.New("told to crash")
	}
	n.serveWebhooks(pod, spec, running, fixtureoperator.WebhookPort, fixtureoperator.Handler())
	return nil
}

// runStandIn admits whatever a real operator's webhooks are asked about, so that its custom objects can be created.
func (n *Node) runStandIn(pod *corev1.Pod, spec corev1.Container, running *instance) {
	n.serveWebhooks(pod, spec, running, anyPort, fixtureoperator.AdmitAll())
}

func (n *Node) serveWebhooks(pod *corev1.Pod, spec corev1.Container, running *instance, port int32, handler http.Handler) {
	volume := secretMountedAt(pod, spec, fixtureoperator.CertificateDir)
	if volume == nil {
		return
	}
	secrets := n.client.CoreV1().Secrets(pod.Namespace)
	// Like the real program, it reads the certificate for each handshake and so follows a rotation.
	certificate := func(hello *tls.ClientHelloInfo) (*tls.Certificate, error) {
		secret, err := secrets.Get(hello.Context(), volume.SecretName, metav1.GetOptions{})
		if err != nil {
			return nil, err
		}
		pair, err := tls.X509KeyPair(mountedFile(volume, secret, "tls.crt"), mountedFile(volume, secret, "tls.key"))
		return &pair, err
	}
	server := &http.Server{Handler: handler, ReadHeaderTimeout: time.Minute, ErrorLog: log.New(io.Discard, "", 0)}
	listener := tls.NewListener(running.listen(port), &tls.Config{GetCertificate: certificate})
	context.AfterFunc(running.life, func() { server.Close() })
	go func() { _ = server.Serve(listener) }() // It ends only with the pod.
}

func secretMountedAt(pod *corev1.Pod, spec corev1.Container, dir string) *corev1.SecretVolumeSource {
	for _, mount := range spec.VolumeMounts {
		for _, volume := range pod.Spec.Volumes {
			if volume.Name == mount.Name && path.Clean(mount.MountPath) == dir {
				return volume.Secret
			}
		}
	}
	return nil
}

// mountedFile returns the content of a file in a Secret's volume.
func mountedFile(volume *corev1.SecretVolumeSource, secret *corev1.Secret, name string) []byte {
	if len(volume.Items) == 0 {
		return secret.Data[name]
	}
	for _, item := range volume.Items {
		if item.Path == name {
			return secret.Data[item.Key]
		}
	}
	return nil
}
