// Package deployment decides what an operator's Deployment looks like, when the
// live one must change, and whether it is healthy. It needs no cluster.
package deployment

import (
	"slices"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/olmconform/olmconform/reference/internal/certs"
	"github.com/olmconform/olmconform/reference/internal/kube"
)

const (
	// specHashLabel changes whenever the CSV or its config asks for something else.
	specHashLabel = "olm.deployment-spec-hash"
	// conditionEnv tells an operator the name of its OperatorCondition.
	conditionEnv = "OPERATOR_CONDITION_NAME"
)

// Render returns the Deployment for one entry of a CSV. config is the
// Subscription's and certificate the Secret that it serves with; both may be nil.
func Render(
	csv *v1alpha1.ClusterServiceVersion, entry v1alpha1.StrategyDeploymentSpec,
	config *v1alpha1.SubscriptionConfig, certificate *corev1.Secret,
) (*appsv1.Deployment, error) {
	d := &appsv1.Deployment{
		ObjectMeta: metav1.ObjectMeta{Namespace: csv.Namespace, Name: entry.Name},
		Spec:       *entry.Spec.DeepCopy(),
	}
	// OLM never rolls back, so old ReplicaSets are only clutter.
	d.Spec.RevisionHistoryLimit = new(int32(1))

	// Operators read olm.targetNamespaces from their pod through the downward API.
	template := &d.Spec.Template
	template.Annotations = kube.Merge(template.Annotations, csv.Annotations)
	delete(template.Annotations, corev1.LastAppliedConfigAnnotation)

	if certificate != nil {
		mountCertificate(template, certificate)
	}
	if config != nil {
		if err := configure(d, config.DeepCopy()); err != nil {
			return nil, err
		}
	}
	for i := range template.Spec.Containers {
		container := &template.Spec.Containers[i]
		container.Env = override(container.Env, envName, corev1.EnvVar{Name: conditionEnv, Value: csv.Name})
	}
	d.Labels = kube.Merge(entry.Label, map[string]string{specHashLabel: kube.UpstreamHashOf(&d.Spec)})
	return d, nil
}

// certificateMounts are where k8s.io/apiserver and controller-runtime look for a serving certificate.
var certificateMounts = []struct{ volume, dir, certFile, keyFile string }{
	{"apiservice-cert", "/apiserver.local.config/certificates", "apiserver.crt", "apiserver.key"},
	{"webhook-cert", "/tmp/k8s-webhook-server/serving-certs", "tls.crt", "tls.key"},
}

func mountCertificate(template *corev1.PodTemplateSpec, secret *corev1.Secret) {
	// A new hash restarts servers that read their certificate only once.
	template.Annotations = kube.Merge(template.Annotations, certs.HashAnnotation(secret))

	for _, m := range certificateMounts {
		source := &corev1.SecretVolumeSource{
			SecretName: secret.Name,
			Items:      []corev1.KeyToPath{{Key: corev1.TLSCertKey, Path: m.certFile}, {Key: corev1.TLSPrivateKeyKey, Path: m.keyFile}},
		}
		volume := corev1.Volume{Name: m.volume, VolumeSource: corev1.VolumeSource{Secret: source}}
		template.Spec.Volumes = override(template.Spec.Volumes, volumeName, volume)

		for i := range template.Spec.Containers {
			container := &template.Spec.Containers[i]
			// A container that mounts the volume itself has chosen its own path.
			if !slices.ContainsFunc(container.VolumeMounts, func(own corev1.VolumeMount) bool { return own.Name == m.volume }) {
				container.VolumeMounts = overrideMounts(container.VolumeMounts, corev1.VolumeMount{Name: m.volume, MountPath: m.dir})
			}
		}
	}
}
