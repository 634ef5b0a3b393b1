package law

import (
	"slices"
	"time"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/olmconform/olmconform/internal/world/observe"
)

const (
	catalogLabel = "olm.catalogSource"
	pollingLabel = "catalogsource.operators.coreos.com/update"
)

// LastStir is the time of the newest revision that a target at rest would not have made.
func LastStir(view observe.View) time.Time {
	for _, revision := range slices.Backward(view) {
		if stirs(revision) {
			return revision.At
		}
	}
	return time.Time{}
}

// stirs leaves out polls, and attempts to reach a catalog that does not answer.
func stirs(revision observe.Revision) bool {
	switch o := revision.Object.(type) {
	case *corev1.Pod:
		return o.Labels[pollingLabel] == ""
	case *v1alpha1.CatalogSource:
		return o.Status.LatestImageRegistryPoll == nil && (o.Status.GRPCConnectionState == nil || connected(o))
	}
	return true
}

func connected(source *v1alpha1.CatalogSource) bool {
	return source.Status.GRPCConnectionState != nil && source.Status.GRPCConnectionState.LastObservedState == "READY"
}

// UnderWay reports whether the view ends in a state that normally passes by itself, perhaps after a timer.
func UnderWay(view observe.View) bool {
	pods := observe.All[*corev1.Pod](view)
	anyPod := func(namespace string, selector map[string]string, is func(*corev1.Pod) bool) bool {
		return slices.ContainsFunc(pods, func(pod *corev1.Pod) bool {
			return pod.Namespace == namespace && labels.SelectorFromSet(selector).Matches(labels.Set(pod.Labels)) && is(pod)
		})
	}
	return slices.ContainsFunc(view.Objects(), func(object client.Object) bool {
		switch o := object.(type) {
		case *corev1.Pod:
			return o.Labels[pollingLabel] == "" && !observe.PodReady(o) && !stuck(o)
		case *appsv1.Deployment:
			return !observe.RolledOut(o) && !anyPod(o.Namespace, o.Spec.Selector.MatchLabels, stuck)
		case *v1alpha1.CatalogSource:
			return !connected(o) && anyPod(o.Namespace, map[string]string{catalogLabel: o.Name}, observe.PodReady)
		case *subscription:
			return o.Status.State == "" && len(trueConditions(o)) == 0
		case *installPlan:
			over := o.Status.Phase == v1alpha1.InstallPlanPhaseComplete || o.Status.Phase == v1alpha1.InstallPlanPhaseFailed
			return !over && !waitsForAReason(o)
		case *csv:
			return !isCopy(o) && (o.Status.Phase == "" || o.DeletionTimestamp != nil)
		}
		return false
	})
}

// stuck reports whether a pod will not become ready by itself.
func stuck(pod *corev1.Pod) bool {
	ended := pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
	gated := len(pod.Spec.ReadinessGates) > 0 && pod.Status.Phase == corev1.PodRunning && !observe.PodReady(pod)
	return ended || gated || slices.ContainsFunc(slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses),
		func(status corev1.ContainerStatus) bool {
			waiting := status.State.Waiting
			return waiting != nil && waiting.Reason != "ContainerCreating" && waiting.Reason != "PodInitializing"
		})
}
