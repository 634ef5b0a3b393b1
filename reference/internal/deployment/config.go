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

	"github.com/olmconform/olmconform/reference/internal/kube"
	"github.com/olmconform/olmconform/reference/internal/lists"
)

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
