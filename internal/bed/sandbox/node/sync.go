package node

import (
	"context"
	"errors"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/cache"
)

// sync takes a pod one stage further. An error asks for another attempt.
func (n *Node) sync(ctx context.Context, name cache.ObjectName) error {
	cached, exists, err := n.pods.GetByKey(name.String())
	if err != nil || !exists {
		n.release(name)
		return err
	}
	pod := cached.(*corev1.Pod)
	switch {
	case pod.DeletionTimestamp != nil:
		n.release(name)
		err = n.finishDeletion(ctx, pod)
	case hasEnded(pod):
		// Whoever ended it, be it a scenario that plays an eviction, has the last word.
		n.release(name)
	case pod.Spec.NodeName == "":
		n.release(name) // An earlier pod may have had the name.
		err = n.schedule(ctx, pod)
	case pod.Spec.NodeName == Name:
		return n.run(ctx, pod)
	}
	return ignoreStale(err)
}

func (n *Node) run(ctx context.Context, pod *corev1.Pod) error {
	running := n.instanceOf(ctx, pod)
	startErr := n.startContainers(ctx, pod, running)
	status := podStatus(pod, running)
	// Traffic flows before anyone can read that the pod is ready.
	running.ready.Store(isTrue(status, corev1.PodReady))
	return errors.Join(startErr, ignoreStale(n.writeStatus(ctx, pod, status)))
}

// writeStatus names the version that it read, so it never overwrites what someone else wrote since.
func (n *Node) writeStatus(ctx context.Context, pod *corev1.Pod, status *corev1.PodStatus) error {
	if equality.Semantic.DeepEqual(&pod.Status, status) {
		return nil
	}
	updated := *pod
	updated.Status = *status
	_, err := n.client.CoreV1().Pods(pod.Namespace).UpdateStatus(ctx, &updated, metav1.UpdateOptions{})
	return err
}

func (n *Node) finishDeletion(ctx context.Context, pod *corev1.Pod) error {
	// A finalizer's owner, such as the Job controller, waits to see how the pod ended.
	if len(pod.Finalizers) > 0 && !hasEnded(pod) {
		return n.writeStatus(ctx, pod, killedStatus(pod))
	}
	if grace := pod.DeletionGracePeriodSeconds; grace != nil && *grace == 0 {
		return nil
	}
	return n.client.CoreV1().Pods(pod.Namespace).Delete(ctx, pod.Name, metav1.DeleteOptions{
		GracePeriodSeconds: new(int64(0)),
		Preconditions:      metav1.NewUIDPreconditions(string(pod.UID)),
	})
}

func hasEnded(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
}

// ignoreStale drops the errors that come of an outdated pod, since the watch brings the new one.
func ignoreStale(err error) error {
	if apierrors.IsConflict(err) || apierrors.IsNotFound(err) {
		return nil
	}
	return err
}
