package observe

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	operatorsv1 "github.com/operator-framework/api/pkg/operators/v1"
	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Name is "Kind namespace/name".
func Name(object client.Object) string {
	return Kind(object) + " " + strings.TrimPrefix(object.GetNamespace()+"/"+object.GetName(), "/")
}

// State sums an object up in one line. It never holds a Secret's content.
func State(object client.Object) string {
	parts := stateParts(object)
	if object.GetDeletionTimestamp() != nil {
		parts = append(parts, "being deleted")
	}
	parts = slices.DeleteFunc(parts, func(part string) bool { return part == "" })
	return cmp.Or(strings.Join(parts, ", "), "exists")
}

func stateParts(object client.Object) []string {
	switch o := object.(type) {
	case *v1alpha1.CatalogSource:
		parts := []string{string(o.Status.Reason), o.Status.Message}
		if o.Status.GRPCConnectionState != nil {
			parts = append(parts, o.Status.GRPCConnectionState.LastObservedState)
		}
		if o.Status.ConfigMapResource != nil {
			parts = append(parts, "ConfigMap version "+o.Status.ConfigMapResource.ResourceVersion)
		}
		return parts
	case *v1alpha1.Subscription:
		return append([]string{string(o.Status.State), labelled("installed", o.Status.InstalledCSV),
			labelled("current", o.Status.CurrentCSV)}, trueConditions(o)...)
	case *v1alpha1.InstallPlan:
		return []string{string(o.Status.Phase), labelled("for", strings.Join(o.Spec.ClusterServiceVersionNames, " ")),
			fmt.Sprintf("%s approved=%t", o.Spec.Approval, o.Spec.Approved), o.Status.Message}
	case *v1alpha1.ClusterServiceVersion:
		return []string{string(o.Status.Phase), string(o.Status.Reason), o.Status.Message}
	case *operatorsv1.OperatorGroup:
		return append([]string{fmt.Sprintf("targets %q", o.Status.Namespaces)}, trueConditions(o)...)
	case *operatorsv1.Operator:
		if o.Status.Components != nil {
			return []string{fmt.Sprintf("%d components", len(o.Status.Components.Refs))}
		}
	case *appsv1.Deployment:
		return []string{fmt.Sprintf("generation %d, %d of %d available", o.Generation, o.Status.AvailableReplicas, o.Status.Replicas)}
	case *corev1.Pod:
		parts := []string{string(o.Status.Phase), o.Status.Reason}
		for _, container := range slices.Concat(o.Status.InitContainerStatuses, o.Status.ContainerStatuses) {
			if container.State.Waiting != nil {
				parts = append(parts, container.State.Waiting.Reason)
			}
		}
		if PodReady(o) {
			parts = append(parts, "ready")
		}
		return parts
	case *corev1.ConfigMap:
		return []string{"version " + o.ResourceVersion}
	}
	return nil
}

func labelled(label, value string) string {
	if value == "" {
		return ""
	}
	return label + " " + value
}

func trueConditions(object client.Object) []string {
	var parts []string
	for _, condition := range Conditions(object) {
		if condition.Status == metav1.ConditionTrue {
			parts = append(parts, strings.TrimSuffix(condition.Type+": "+cmp.Or(condition.Message, condition.Reason), ": "))
		}
	}
	return parts
}

// Conditions reads status.conditions, which each kind declares with a type of its own.
func Conditions(object client.Object) []metav1.Condition {
	var shape struct {
		Status struct {
			Conditions []metav1.Condition `json:"conditions"`
		} `json:"status"`
	}
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(object)
	if err != nil || runtime.DefaultUnstructuredConverter.FromUnstructured(content, &shape) != nil {
		return nil
	}
	return shape.Status.Conditions
}

// PodReady reports whether the pod has the condition Ready.
func PodReady(pod *corev1.Pod) bool {
	return slices.ContainsFunc(pod.Status.Conditions, func(condition corev1.PodCondition) bool {
		return condition.Type == corev1.PodReady && condition.Status == corev1.ConditionTrue
	})
}

// RolledOut reports whether all of a Deployment's pods are current and available.
func RolledOut(d *appsv1.Deployment) bool {
	status, wanted := d.Status, ptr.Deref(d.Spec.Replicas, 1)
	return status.ObservedGeneration >= d.Generation && status.Replicas == wanted &&
		status.UpdatedReplicas == wanted && status.AvailableReplicas == wanted
}

// Change is the moment at which an object's State became another.
type Change struct {
	// At is in seconds since the timeline's start.
	At     float64
	Object string
	State  string
}

// Timeline lists each change of an object's State, timed from start.
func (v View) Timeline(start time.Time) []Change {
	var changes []Change
	last := map[types.UID]string{}
	for _, revision := range v {
		if everyNamespaceHas(revision.Object) {
			continue
		}
		state := "deleted"
		if !revision.Deleted {
			state = State(revision.Object)
		}
		if uid := revision.Object.GetUID(); last[uid] != state {
			last[uid] = state
			at := float64(revision.At.Sub(start).Milliseconds()) / 1000
			changes = append(changes, Change{At: at, Object: Name(revision.Object), State: state})
		}
	}
	return changes
}

func everyNamespaceHas(object client.Object) bool {
	switch object.(type) {
	case *corev1.ServiceAccount:
		return object.GetName() == "default"
	case *corev1.ConfigMap:
		return object.GetName() == "kube-root-ca.crt"
	}
	return false
}
