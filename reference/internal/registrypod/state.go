package registrypod

import (
	"cmp"
	"context"
	"slices"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/olmconform/olmconform/reference/internal/helperpod"
	"github.com/olmconform/olmconform/reference/internal/kube"
	"github.com/olmconform/olmconform/reference/internal/lists"
)

// List returns source's pods that are not being deleted, newest first. They must not be changed.
func List(ctx context.Context, reader client.Reader, source *v1alpha1.CatalogSource) ([]*corev1.Pod, error) {
	pods, err := kube.List(ctx, reader, &corev1.Pod{}, client.InNamespace(source.Namespace), client.HasLabels{CatalogLabel})
	pods = lists.Filter(pods, func(pod *corev1.Pod) bool { return kube.IsOwnedBy(pod, source) && pod.DeletionTimestamp == nil })
	slices.SortFunc(pods, func(a, b *corev1.Pod) int {
		return cmp.Or(b.CreationTimestamp.Compare(a.CreationTimestamp.Time), cmp.Compare(a.Name, b.Name))
	})
	return pods, err
}

// IsServing reports whether the Service selects pod. A pod that polls for a new image is not selected.
func IsServing(pod *corev1.Pod) bool {
	return pod.Labels[CatalogLabel] != ""
}

// IsReady reports whether pod's registry answers.
func IsReady(pod *corev1.Pod) bool {
	return hasCondition(pod, corev1.PodReady) && !IsDead(pod)
}

// IsDead reports whether pod has stopped, or is being stopped, for good.
func IsDead(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodFailed || pod.Status.Phase == corev1.PodSucceeded || hasCondition(pod, corev1.DisruptionTarget)
}

// IsCrashing reports whether one of pod's containers keeps exiting.
func IsCrashing(pod *corev1.Pod) bool {
	return slices.ContainsFunc(containerStatuses(pod), func(status corev1.ContainerStatus) bool {
		return status.State.Waiting != nil && status.State.Waiting.Reason == "CrashLoopBackOff"
	})
}

// ImageID identifies the catalog image that pod pulled. It is empty until then.
func ImageID(pod *corev1.Pod) string {
	return lists.Find(containerStatuses(pod), func(status corev1.ContainerStatus) bool {
		return status.Name == helperpod.ExtractContainer || status.Name == imageContainer
	}).ImageID
}

func containerStatuses(pod *corev1.Pod) []corev1.ContainerStatus {
	return slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses)
}

func hasCondition(pod *corev1.Pod, conditionType corev1.PodConditionType) bool {
	return slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == conditionType && c.Status == corev1.ConditionTrue
	})
}
