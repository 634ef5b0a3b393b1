// Package deployment decides what an operator's Deployment looks like, when the
// live one must change, and whether it is healthy. It needs no cluster.
package deployment

import (
	"errors"
	"fmt"
	"path"
	"reflect"
	"slices"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/olmconform/olmconform/reference/internal/certs"
	"github.com/olmconform/olmconform/reference/internal/kube"
	"github.com/olmconform/olmconform/reference/internal/lists"
)

const (
	// specHashLabel changes whenever the CSV or its config asks for something else.
	specHashLabel = "olm.deployment-spec-hash"
	// conditionEnv tells an operator the name of its OperatorCondition.
	conditionEnv = "OPERATOR_CONDITION_NAME"
)

// Render returns the Deployment for one entry of a CSV. config is the
// Subscription's and certificate the Secret that it serves with; both may be nil.
func Render(csv *v1alpha1.ClusterServiceVersion, entry v1alpha1.StrategyDeploymentSpec, config *v1alpha1.SubscriptionConfig, certificate *corev1.Secret) (*appsv1.Deployment, error) {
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
	d.Labels = kube.Merge(entry.Label, map[string]string{specHashLabel: kube.Hash(&d.Spec)})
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

// ErrInvalidConfig says that a Subscription's config cannot be applied.
var ErrInvalidConfig = errors.New("the Subscription's spec.config is invalid")

// configure applies a Subscription's config to d. What the config does not name stays as it is.
func configure(d *appsv1.Deployment, config *v1alpha1.SubscriptionConfig) error {
	template := &d.Spec.Template
	if config.Selector != nil {
		selector, err := metav1.LabelSelectorAsSelector(config.Selector)
		if err != nil {
			return fmt.Errorf("%w: selector: %w", ErrInvalidConfig, err)
		}
		if !selector.Matches(labels.Set(template.Labels)) {
			return nil
		}
	}
	d.Annotations = kube.Merge(config.Annotations, d.Annotations)
	template.Annotations = kube.Merge(config.Annotations, template.Annotations)

	pod := &template.Spec
	pod.Volumes = override(pod.Volumes, volumeName, config.Volumes...)
	pod.Tolerations = lists.Union(pod.Tolerations, config.Tolerations...)
	pod.Affinity = overrideAffinity(pod.Affinity, config.Affinity)
	if config.NodeSelector != nil {
		pod.NodeSelector = config.NodeSelector
	}
	for i := range pod.Containers {
		container := &pod.Containers[i]
		container.Env = override(container.Env, envName, config.Env...)
		container.EnvFrom = lists.Union(container.EnvFrom, config.EnvFrom...)
		container.VolumeMounts = overrideMounts(container.VolumeMounts, config.VolumeMounts...)
		// Clients that marshal an unset field send "resources: {}", which asks for nothing.
		if r := config.Resources; r != nil && len(r.Limits)+len(r.Requests)+len(r.Claims) > 0 {
			container.Resources = *r
		}
	}
	return nil
}

func envName(env corev1.EnvVar) string       { return env.Name }
func volumeName(volume corev1.Volume) string { return volume.Name }

// override replaces entries of the same name in place, and appends the others.
// Order matters: a variable can refer only to earlier ones.
func override[T any](list []T, name func(T) string, entries ...T) []T {
	for _, entry := range entries {
		replaced := false
		for i := range list {
			if name(list[i]) == name(entry) {
				list[i], replaced = entry, true
			}
		}
		if !replaced {
			list = append(list, entry)
		}
	}
	return list
}

// overrideMounts replaces the mounts of the same volume or at the same path.
// Unlike override, it lets entries mount one volume several times.
func overrideMounts(mounts []corev1.VolumeMount, entries ...corev1.VolumeMount) []corev1.VolumeMount {
	for _, entry := range entries {
		mounts = slices.DeleteFunc(mounts, func(mount corev1.VolumeMount) bool {
			return mount.Name == entry.Name || path.Clean(mount.MountPath) == path.Clean(entry.MountPath)
		})
	}
	return append(mounts, entries...)
}

func overrideAffinity(own, configured *corev1.Affinity) *corev1.Affinity {
	if configured == nil {
		return own
	}
	if own == nil || *configured == (corev1.Affinity{}) {
		own = &corev1.Affinity{}
	}
	merged := corev1.Affinity{
		NodeAffinity:    overridePart(own.NodeAffinity, configured.NodeAffinity),
		PodAffinity:     overridePart(own.PodAffinity, configured.PodAffinity),
		PodAntiAffinity: overridePart(own.PodAntiAffinity, configured.PodAntiAffinity),
	}
	if merged == (corev1.Affinity{}) {
		return nil
	}
	return &merged
}

// overridePart keeps own if nothing is configured, and removes it for an empty object.
func overridePart[T any](own, configured *T) *T {
	switch {
	case configured == nil:
		return own
	case reflect.ValueOf(*configured).IsZero():
		return nil
	default:
		return configured
	}
}
