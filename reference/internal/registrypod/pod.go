package registrypod

import (
	"cmp"
	"fmt"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/olmconform/olmconform/reference/internal/helperpod"
	"github.com/olmconform/olmconform/reference/internal/kube"
)

const (
	// CatalogLabel names the catalog that a pod serves. It is empty on a pod that polls.
	CatalogLabel = "olm.catalogSource"
	// PollLabel names the catalog for which a pod looks for a new image.
	PollLabel = "catalogsource.operators.coreos.com/update"
	// HashLabel changes whenever the pod has to be replaced.
	HashLabel = "olm.pod-spec-hash"

	configMapVersionLabel   = "olm.configMapResourceVersion"
	priorityClassAnnotation = "operatorframework.io/priorityclass"
	safeToEvictAnnotation   = "cluster-autoscaler.kubernetes.io/safe-to-evict"
	podSecurityLabel        = "pod-security.kubernetes.io/enforce"

	imageContainer     = "registry-server"
	configMapContainer = "configmap-registry-server"

	// startupSeconds is how long a registry may take to load a large catalog.
	startupSeconds = 600
)

// Environment is what a registry pod depends on, beside its CatalogSource.
type Environment struct {
	// Image holds olm-reference.
	Image       string
	Namespace   corev1.Namespace
	PullSecrets []corev1.LocalObjectReference
}

// New returns the pod that serves source. For a ConfigMap catalog, source's
// status must say which version of the ConfigMap is wanted.
func New(source *v1alpha1.CatalogSource, env Environment) *corev1.Pod {
	config := ptr.Deref(source.Spec.GrpcPodConfig, v1alpha1.GrpcPodConfig{})
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			GenerateName:    LabelOf(source) + "-",
			Namespace:       source.Namespace,
			Labels:          Selector(source),
			Annotations:     kube.Merge(source.Annotations, map[string]string{safeToEvictAnnotation: "true"}),
			OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(source, kube.GVK(source))},
		},
		Spec: corev1.PodSpec{
			ServiceAccountName:            ServiceAccountName(source),
			ImagePullSecrets:              env.PullSecrets,
			NodeSelector:                  helperpod.LinuxNodes(),
			Tolerations:                   config.Tolerations,
			Affinity:                      config.Affinity,
			PriorityClassName:             cmp.Or(source.Annotations[priorityClassAnnotation], ptr.Deref(config.PriorityClassName, "")),
			TerminationGracePeriodSeconds: new(int64(1)),
		},
	}
	delete(pod.Annotations, corev1.LastAppliedConfigAnnotation)
	if config.NodeSelector != nil {
		pod.Spec.NodeSelector = config.NodeSelector
	}

	var server corev1.Container
	switch {
	case UsesConfigMap(source):
		server = helperpod.Own(configMapContainer, env.Image, "configmap-server", "-c", source.Spec.ConfigMap, "-n", source.Namespace)
		pod.Labels[configMapVersionLabel] = source.Status.ConfigMapResource.ResourceVersion
	case config.ExtractContent != nil:
		content := helperpod.CopyOut(&pod.Spec, env.Image, source.Spec.Image, config.ExtractContent.CatalogDir)
		server = helperpod.Own(imageContainer, env.Image, "serve", content.MountPath)
		server.VolumeMounts = []corev1.VolumeMount{content}
	default:
		server = helperpod.Foreign(imageContainer, source.Spec.Image)
	}
	addServing(&server, config)
	pod.Spec.Containers = []corev1.Container{server}

	// Old catalog images need root, so they get it unless the namespace forbids it.
	isRestricted := UsesConfigMap(source) || env.Namespace.Labels[podSecurityLabel] == string(v1alpha1.Restricted)
	if config.SecurityContextConfig == v1alpha1.Restricted || config.SecurityContextConfig == "" && isRestricted {
		helperpod.Restrict(&pod.Spec, &env.Namespace)
	}
	pod.Labels[HashLabel] = kube.Hash(pod.Spec, pod.Labels)
	return pod
}

func addServing(server *corev1.Container, config v1alpha1.GrpcPodConfig) {
	health := corev1.ProbeHandler{GRPC: &corev1.GRPCAction{Port: Port}}
	server.Ports = []corev1.ContainerPort{{Name: "grpc", ContainerPort: Port}}
	server.StartupProbe = &corev1.Probe{ProbeHandler: health, TimeoutSeconds: 5, PeriodSeconds: 1, FailureThreshold: startupSeconds}
	server.ReadinessProbe = &corev1.Probe{ProbeHandler: health, TimeoutSeconds: 5}
	server.LivenessProbe = &corev1.Probe{ProbeHandler: health, TimeoutSeconds: 5}
	if target := config.MemoryTarget; target != nil {
		server.Resources.Requests[corev1.ResourceMemory] = *target
		server.Env = []corev1.EnvVar{{Name: "GOMEMLIMIT", Value: goMemoryLimit(target.Value())}}
	}
}

// goMemoryLimit writes a size as the Go runtime reads it, which knows no decimal units.
func goMemoryLimit(bytes int64) string {
	if bytes%(1<<20) == 0 {
		return fmt.Sprintf("%dMiB", bytes>>20)
	}
	return fmt.Sprintf("%dB", bytes)
}
