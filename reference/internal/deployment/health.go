package deployment

import (
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/olmconform/olmconform/reference/internal/lists"
)

// State says how a component is doing. A greater one is worse.
type State int

const (
	// Ready serves what was asked for.
	Ready State = iota
	// RollingOut is on its way to a new revision.
	RollingOut
	// Unavailable has rolled out, and does not serve.
	Unavailable
	// Stalled has passed its progress deadline.
	Stalled
)

// The reasons of a Deployment's Progressing condition that end a rollout.
const (
	rolloutComplete = "NewReplicaSetAvailable"
	rolloutTimedOut = "ProgressDeadlineExceeded"
)

// Health is a State, with its cause unless it is Ready.
type Health struct {
	State   State
	Message string
}

// Worse returns the worse of two healths, and h if they are equally bad.
func (h Health) Worse(other Health) Health {
	if other.State > h.State {
		return other
	}
	return h
}

// HealthOf judges d by its own conditions, so it may lose as many pods as its strategy allows.
func HealthOf(d *appsv1.Deployment) Health {
	waiting := fmt.Sprintf("waiting for deployment %s to become ready", d.Name)
	if failure := condition(d, appsv1.DeploymentReplicaFailure); failure.Status == corev1.ConditionTrue {
		waiting += ": its pods cannot be made, see its ReplicaFailure condition"
	}
	available := condition(d, appsv1.DeploymentAvailable).Status == corev1.ConditionTrue
	progress := condition(d, appsv1.DeploymentProgressing).Reason
	// With maxUnavailable at 100%, a Deployment is Available before it has had a pod.
	neverServed := progress != rolloutComplete && d.Status.AvailableReplicas == 0 && ptr.Deref(d.Spec.Replicas, 1) > 0

	switch {
	case d.Status.ObservedGeneration < d.Generation:
		return Health{RollingOut, waiting}
	case progress == rolloutTimedOut:
		return Health{Stalled, fmt.Sprintf("deployment %s exceeded its progress deadline", d.Name)}
	case d.Status.Replicas > d.Status.UpdatedReplicas, neverServed:
		return Health{RollingOut, waiting}
	case !available:
		return Health{Unavailable, waiting}
	default:
		return Health{}
	}
}

func condition(d *appsv1.Deployment, conditionType appsv1.DeploymentConditionType) appsv1.DeploymentCondition {
	return lists.Find(d.Status.Conditions, func(c appsv1.DeploymentCondition) bool { return c.Type == conditionType })
}
