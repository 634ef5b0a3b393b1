package sandbox_test

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strings"
	"testing/fstest"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	registryapi "github.com/operator-framework/operator-registry/pkg/api"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/client-go/util/cert"

	"github.com/olmconform/olmconform/fixtures/fixtureoperator"
	"github.com/olmconform/olmconform/fixtures/images"
)

func catalogImage(packageName string) (v1.Image, error) {
	index := strings.ReplaceAll(`
{"schema": "olm.package", "name": "NAME", "defaultChannel": "stable"}
{"schema": "olm.channel", "package": "NAME", "name": "stable", "entries": [{"name": "NAME.v1"}]}
{"schema": "olm.bundle", "package": "NAME", "name": "NAME.v1", "image": "elsewhere.invalid/NAME:v1",
 "properties": [{"type": "olm.package", "value": {"packageName": "NAME", "version": "1.0.0"}}]}`, "NAME", packageName)
	return images.Builder{}.Catalog(fstest.MapFS{"index.json": {Data: []byte(index)}})
}

func (c corner) expose(pod string, port, targetPort int32) {
	c.Helper()
	c.ok(c.kube.CoreV1().Services(c.namespace).Create(c.Context(), &corev1.Service{
		ObjectMeta: metav1.ObjectMeta{Name: pod},
		Spec: corev1.ServiceSpec{
			Selector: map[string]string{"app": pod},
			Ports:    []corev1.ServicePort{{Port: port, TargetPort: intstr.FromInt32(targetPort)}},
		},
	}, metav1.CreateOptions{}))
}

func (c corner) serveCatalog(name, packageName string) {
	c.Helper()
	c.expose(name, 50051, 50051)
	c.create(newPod(name, c.publish(name+":v1")(catalogImage(packageName))))
	c.awaitPod(name, "Running ready")
}

func (c corner) connect(service string) *grpc.ClientConn {
	conn, err := grpc.NewClient("passthrough:///catalog", grpc.WithTransportCredentials(insecure.NewCredentials()),
		grpc.WithContextDialer(func(ctx context.Context, _ string) (net.Conn, error) {
			return c.box.DialService(ctx, c.namespace, service, 50051)
		}))
	require.NoError(c, err)
	c.Cleanup(func() { conn.Close() })
	return conn
}

func (c corner) firstPackage(conn *grpc.ClientConn) (string, error) {
	packages, err := registryapi.NewRegistryClient(conn).ListPackages(c.Context(), &registryapi.ListPackageRequest{})
	if err != nil {
		return "", err
	}
	first, err := packages.Recv()
	return first.GetName(), err
}

func (c corner) awaitSilence(conn *grpc.ClientConn) {
	c.Helper()
	c.eventually(func() error {
		if _, err := c.firstPackage(conn); err == nil {
			return errors.New("the catalog still answers")
		}
		return nil
	})
}

func servesCatalogsUntilThePodGoes(c corner) {
	c.serveCatalog("offers", "lantern")
	conn := c.connect("offers")
	name, err := c.firstPackage(conn)
	require.NoError(c, err)
	require.Equal(c, "lantern", name)
	require.NoError(c, c.kube.CoreV1().Pods(c.namespace).Delete(c.Context(), "offers", metav1.DeleteOptions{}))
	c.awaitSilence(conn)
}

func unpacksBundlesWithThePodsRights(c corner) {
	const manifest = "kind: ClusterServiceVersion\n"
	image := c.publish("bundle:v1")(images.Bundle(fstest.MapFS{
		"manifests/csv.yaml":        {Data: []byte(manifest)},
		"metadata/annotations.yaml": {Data: []byte("annotations: {}\n")},
	}, nil))
	named := metav1.ObjectMeta{Name: "unpacked"}
	configMaps := c.kube.CoreV1().ConfigMaps(c.namespace)
	c.ok(configMaps.Create(c.Context(), &corev1.ConfigMap{ObjectMeta: named}, metav1.CreateOptions{}))
	unpack := func(name string) {
		pod := newPod(name, anyImage)
		pod.Spec.RestartPolicy = corev1.RestartPolicyNever
		pod.Spec.InitContainers = []corev1.Container{{Name: "pull", Image: image, Command: []string{"/util/cpb", "/bundle"}}}
		pod.Spec.Containers[0].Command = strings.Fields("opm alpha bundle extract -m /bundle/ -c unpacked -n " + c.namespace)
		c.create(pod)
	}

	unpack("powerless")
	require.Contains(c, c.awaitPod("powerless", "Failed").Status.ContainerStatuses[0].State.Terminated.Message, "forbidden")

	c.ok(c.kube.RbacV1().RoleBindings(c.namespace).Create(c.Context(), &rbacv1.RoleBinding{
		ObjectMeta: named,
		RoleRef:    rbacv1.RoleRef{Kind: "ClusterRole", Name: "edit"},
		Subjects:   []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Name: "default"}},
	}, metav1.CreateOptions{}))
	unpack("entitled")
	c.awaitPod("entitled", "Succeeded")
	unpacked, err := configMaps.Get(c.Context(), named.Name, metav1.GetOptions{})
	require.NoError(c, err)
	require.Equal(c, map[string]string{"csv.yaml": manifest}, unpacked.Data)
}

func answersWebhooks(c corner) {
	chain, key, err := cert.GenerateSelfSignedCertKey(fmt.Sprintf("hook.%s.svc", c.namespace), nil, nil)
	require.NoError(c, err)
	named := metav1.ObjectMeta{Name: "hook"}
	c.ok(c.kube.CoreV1().Secrets(c.namespace).Create(c.Context(), &corev1.Secret{
		ObjectMeta: named, Data: map[string][]byte{"tls.crt": chain, "tls.key": key},
	}, metav1.CreateOptions{}))
	pod := newPod("hook", c.publish("hook:v1")(images.Builder{}.Operator()))
	secret := corev1.VolumeSource{Secret: &corev1.SecretVolumeSource{SecretName: "hook"}}
	pod.Spec.Volumes = []corev1.Volume{{Name: "cert", VolumeSource: secret}}
	pod.Spec.Containers[0].VolumeMounts = []corev1.VolumeMount{{Name: "cert", MountPath: fixtureoperator.CertificateDir}}
	c.create(pod)
	c.expose("hook", 443, fixtureoperator.WebhookPort)
	c.ok(c.kube.AdmissionregistrationV1().MutatingWebhookConfigurations().Create(c.Context(), &admissionv1.MutatingWebhookConfiguration{
		ObjectMeta: named,
		Webhooks: []admissionv1.MutatingWebhook{{
			Name:                    "hook.example.com",
			AdmissionReviewVersions: []string{"v1"},
			SideEffects:             new(admissionv1.SideEffectClassNone),
			NamespaceSelector:       &metav1.LabelSelector{MatchLabels: map[string]string{corev1.LabelMetadataName: c.namespace}},
			ClientConfig: admissionv1.WebhookClientConfig{
				CABundle: chain, Service: &admissionv1.ServiceReference{Namespace: c.namespace, Name: "hook", Path: new("/mutate")},
			},
			Rules: []admissionv1.RuleWithOperations{{
				Operations: []admissionv1.OperationType{admissionv1.Create},
				Rule:       admissionv1.Rule{APIGroups: []string{""}, APIVersions: []string{"v1"}, Resources: []string{"configmaps"}},
			}},
		}},
	}, metav1.CreateOptions{}))

	c.eventually(func() error {
		created, err := c.kube.CoreV1().ConfigMaps(c.namespace).Create(c.Context(), &corev1.ConfigMap{ObjectMeta: named}, dryRun)
		if err == nil && created.Annotations["olmconform.io/mutated"] != "true" {
			return errors.New("the webhook was not called")
		}
		return err
	})
}
