package node

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/olmconform/olmconform/internal/bed/cluster"
)

// podStatus returns the pod's status with the parts that a kubelet owns brought up to date. The
// conditions that others wrote, readiness gates among them, stay as they are.
func podStatus(pod *corev1.Pod, running *instance) *corev1.PodStatus {
	status := pod.Status.DeepCopy()
	status.StartTime = &running.started
	status.PodIP, status.PodIPs = running.ip, []corev1.PodIP{{IP: running.ip}}
	if running.cannotActOut != "" {
		status.Reason, status.Message = cluster.CannotActOut, running.cannotActOut
	}

	initialized := true
	status.InitContainerStatuses = nil
	for _, spec := range pod.Spec.InitContainers {
		c := running.container(spec.Name)
		initialized = initialized && c.hasStarted()
		described := containerStatus(spec, c, "PodInitializing")
		described.Ready = c.hasStarted()
		status.InitContainerStatuses = append(status.InitContainerStatuses, described)
	}
	waitingReason := "ContainerCreating"
	if !initialized {
		waitingReason = "PodInitializing"
	}
	containersReady := true
	status.ContainerStatuses = nil
	for _, spec := range pod.Spec.Containers {
		c := running.container(spec.Name)
		containersReady = containersReady && c.ready
		status.ContainerStatuses = append(status.ContainerStatuses, containerStatus(spec, c, waitingReason))
	}
	status.Phase = phase(status.ContainerStatuses)

	gatesOpen := !slices.ContainsFunc(pod.Spec.ReadinessGates, func(gate corev1.PodReadinessGate) bool {
		return !isTrue(status, gate.ConditionType)
	})
	notReady := "ContainersNotReady"
	if status.Phase == corev1.PodSucceeded {
		notReady = "PodCompleted"
	}
	setCondition(status, condition(corev1.PodScheduled, true, ""))
	setCondition(status, condition(corev1.PodInitialized, initialized, "ContainersNotInitialized"))
	setCondition(status, condition(corev1.ContainersReady, containersReady, notReady))
	if containersReady {
		notReady = "ReadinessGatesNotReady"
	}
	setCondition(status, condition(corev1.PodReady, containersReady && gatesOpen, notReady))
	return status
}

func containerStatus(spec corev1.Container, c *container, waitingReason string) corev1.ContainerStatus {
	status := corev1.ContainerStatus{
		Name: spec.Name, Image: spec.Image, State: c.state, Ready: c.ready, Started: new(c.state.Running != nil),
	}
	if c.hasStarted() || c.lastCrash != nil {
		status.ImageID = c.imageID
	}
	if c.lastCrash != nil {
		status.RestartCount, status.LastTerminationState.Terminated = 1, c.lastCrash
	}
	if !c.hasStarted() && c.state.Waiting == nil {
		status.State.Waiting = &corev1.ContainerStateWaiting{Reason: waitingReason}
	}
	return status
}

// phase follows the kubelet's rule, in which a container that is being restarted counts as running.
func phase(containers []corev1.ContainerStatus) corev1.PodPhase {
	var running, failed bool
	for _, c := range containers {
		switch {
		case c.State.Terminated != nil:
			failed = failed || c.State.Terminated.ExitCode != 0
		case c.State.Running != nil || c.LastTerminationState.Terminated != nil:
			running = true
		default:
			return corev1.PodPending
		}
	}
	switch {
	case running:
		return corev1.PodRunning
	case failed:
		return corev1.PodFailed
	}
	return corev1.PodSucceeded
}

// killedStatus is the status of a pod that was deleted before it ended by itself.
func killedStatus(pod *corev1.Pod) *corev1.PodStatus {
	status := pod.Status.DeepCopy()
	status.Phase = corev1.PodFailed
	for i := range status.ContainerStatuses {
		c := &status.ContainerStatuses[i]
		c.Ready, c.Started = false, new(false)
		if c.State.Terminated == nil {
			c.State = corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{ExitCode: 137, Reason: "Error", FinishedAt: now()}}
		}
	}
	setCondition(status, condition(corev1.ContainersReady, false, "PodFailed"))
	setCondition(status, condition(corev1.PodReady, false, "PodFailed"))
	return status
}

func condition(conditionType corev1.PodConditionType, holds bool, whyNot string) corev1.PodCondition {
	if holds {
		return corev1.PodCondition{Type: conditionType, Status: corev1.ConditionTrue}
	}
	return corev1.PodCondition{Type: conditionType, Status: corev1.ConditionFalse, Reason: whyNot}
}

func setCondition(status *corev1.PodStatus, wanted corev1.PodCondition) {
	wanted.LastTransitionTime = now()
	for i, existing := range status.Conditions {
		if existing.Type != wanted.Type {
			continue
		}
		if existing.Status == wanted.Status {
			wanted.LastTransitionTime = existing.LastTransitionTime
		}
		status.Conditions[i] = wanted
		return
	}
	status.Conditions = append(status.Conditions, wanted)
}

func isTrue(status *corev1.PodStatus, conditionType corev1.PodConditionType) bool {
	return slices.ContainsFunc(status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == conditionType && c.Status == corev1.ConditionTrue
	})
}
