package node

import (
	"context"
	"errors"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/olmconform/olmconform/internal/bed/cluster"
)

// container is the state of one container of an instance.
type container struct {
	// image is nil unless it came from the sandbox's registry.
	image   v1.Image
	config  v1.Config
	imageID string

	state     corev1.ContainerState
	lastCrash *corev1.ContainerStateTerminated
	ready     bool
}

func (c *container) hasStarted() bool {
	return c.state.Running != nil || c.state.Terminated != nil
}

func (c *container) wait(reason, message string) {
	c.state = corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: reason, Message: message}}
}

func (c *container) keepRunning(ready bool) {
	c.state, c.ready = corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: now()}}, ready
}

func (c *container) complete() {
	c.state = corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{Reason: "Completed", StartedAt: now(), FinishedAt: now()}}
}

// crash records an exit with status 1. It returns the cause if the container is to be restarted.
func (c *container) crash(policy corev1.RestartPolicy, cause error) error {
	exit := &corev1.ContainerStateTerminated{ExitCode: 1, Reason: "Error", Message: cause.Error(), StartedAt: now(), FinishedAt: now()}
	if policy == corev1.RestartPolicyNever {
		c.state = corev1.ContainerState{Terminated: exit}
		return nil
	}
	// The same crash again is no news, and writing it would bring the pod back without a pause.
	if c.lastCrash == nil || c.lastCrash.Message != exit.Message {
		c.lastCrash = exit
	}
	c.wait("CrashLoopBackOff", "back-off restarting failed container")
	return cause
}

// startContainers starts, in a kubelet's order, those containers that have not started yet.
func (n *Node) startContainers(ctx context.Context, pod *corev1.Pod, running *instance) error {
	if running.cannotActOut != "" {
		return nil
	}
	if !running.mounted {
		missing, err := n.firstMissing(ctx, pod.Namespace, volumeReferences(pod))
		if err != nil || missing != "" {
			for _, spec := range pod.Spec.Containers {
				running.container(spec.Name).wait("ContainerCreating", missing)
			}
			return err
		}
		running.mounted = true
	}

	// What init containers copy is read straight from their images when it is needed.
	for _, spec := range pod.Spec.InitContainers {
		c := running.container(spec.Name)
		if c.hasStarted() {
			continue
		}
		if created, err := n.create(ctx, pod, spec, c); !created {
			return err
		}
		if isSidecar(spec) {
			c.keepRunning(true)
		} else {
			c.complete()
		}
	}

	var failures []error
	for _, spec := range pod.Spec.Containers {
		c := running.container(spec.Name)
		if c.hasStarted() {
			continue
		}
		created, err := n.create(ctx, pod, spec, c)
		if created {
			err = n.act(ctx, pod, spec, running)
		}
		failures = append(failures, err)
	}
	return errors.Join(failures...)
}

// create gets a container's image and environment. If it cannot, the container says what it waits for.
func (n *Node) create(ctx context.Context, pod *corev1.Pod, spec corev1.Container, c *container) (bool, error) {
	if pulled, err := n.pull(ctx, pod, spec, c); !pulled {
		return false, err
	}
	missing, err := n.firstMissing(ctx, pod.Namespace, envReferences(spec))
	if missing != "" {
		c.wait("CreateContainerConfigError", missing)
	}
	return err == nil && missing == "", err
}

// act does what a container's program would.
func (n *Node) act(ctx context.Context, pod *corev1.Pod, spec corev1.Container, running *instance) error {
	c := running.container(spec.Name)
	var err error
	switch role := recognise(pod, spec, running.containers).(type) {
	case configMapServer:
		err = n.serveConfigMap(ctx, pod, role, running)
		c.keepRunning(err == nil)
	case catalogServer:
		err = n.serveImage(role, running)
		c.keepRunning(err == nil)
	case unpacker:
		err = n.unpack(ctx, pod, role)
		c.complete()
	case operator:
		err = n.runOperator(pod, spec, role, running)
		c.keepRunning(err == nil && !role.unready)
	case unknownHelper:
		running.cannotActOut = role.why
		c.wait(cluster.CannotActOut, role.why)
	case standIn:
		n.runStandIn(pod, spec, running)
		c.keepRunning(true)
	}
	if err != nil {
		return c.crash(pod.Spec.RestartPolicy, err)
	}
	return nil
}

func isSidecar(spec corev1.Container) bool {
	return spec.RestartPolicy != nil && *spec.RestartPolicy == corev1.ContainerRestartPolicyAlways
}
