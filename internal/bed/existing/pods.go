package existing

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
	watchtools "k8s.io/client-go/tools/watch"
	apiregistrationv1 "k8s.io/kube-aggregator/pkg/apis/apiregistration/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Pods selects the pods of one Deployment.
type Pods struct {
	namespace, selector string
}

// PodsOf selects the pods of each Deployment among objects.
func PodsOf(objects []*unstructured.Unstructured, defaultNamespace string) ([]Pods, error) {
	var all []Pods
	for _, object := range objects {
		if object.GroupVersionKind().GroupKind() != deploymentKind {
			continue
		}
		var deployment appsv1.Deployment
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &deployment); err != nil {
			return nil, fmt.Errorf("%s: %w", describe(object), err)
		}
		if deployment.Spec.Selector == nil {
			return nil, fmt.Errorf("%s has no selector", describe(object))
		}
		all = append(all, Pods{cmp.Or(deployment.Namespace, defaultNamespace), metav1.FormatLabelSelector(deployment.Spec.Selector)})
	}
	return all, nil
}

// InstalledVersion names the images of the cluster's package server, which is the one part of an OLM
// that can be found whatever its implementation. It is "" if there is none.
func (c *Cluster) InstalledVersion(ctx context.Context) string {
	var api apiregistrationv1.APIService
	if err := c.objects.Get(ctx, client.ObjectKey{Name: packagesAPI}, &api); err != nil || api.Spec.Service == nil {
		return ""
	}
	service, err := c.client.CoreV1().Services(api.Spec.Service.Namespace).Get(ctx, api.Spec.Service.Name, metav1.GetOptions{})
	if err != nil || len(service.Spec.Selector) == 0 {
		return ""
	}
	pods, err := c.client.CoreV1().Pods(service.Namespace).
		List(ctx, metav1.ListOptions{LabelSelector: labels.FormatLabels(service.Spec.Selector)})
	if err != nil {
		return ""
	}
	images := sets.New[string]()
	for _, pod := range pods.Items {
		images.Insert(pod.Spec.Containers[0].Image)
	}
	return strings.Join(sets.List(images), ", ")
}

// Logs returns the last lines of every container of the pods. A log that cannot be read says why.
func (c *Cluster) Logs(ctx context.Context, pods Pods, lines int64) []byte {
	list, err := c.client.CoreV1().Pods(pods.namespace).List(ctx, metav1.ListOptions{LabelSelector: pods.selector})
	if err != nil {
		return fmt.Appendf(nil, "cannot list the pods %s: %v\n", pods.selector, err)
	}
	var logs bytes.Buffer
	for _, pod := range list.Items {
		for _, container := range pod.Spec.Containers {
			fmt.Fprintf(&logs, "==> pod %s/%s, container %s <==\n", pod.Namespace, pod.Name, container.Name)
			log, err := c.client.CoreV1().Pods(pod.Namespace).
				GetLogs(pod.Name, &corev1.PodLogOptions{Container: container.Name, TailLines: &lines}).DoRaw(ctx)
			if err != nil {
				log = fmt.Appendln(nil, err)
			}
			logs.Write(log)
		}
	}
	return logs.Bytes()
}

// AwaitBreakdown returns why one of the pods cannot run, as soon as that is so, or nil when ctx ends.
func (c *Cluster) AwaitBreakdown(ctx context.Context, pods Pods) error {
	source := cache.NewFilteredListWatchFromClient(c.client.CoreV1().RESTClient(), "pods", pods.namespace,
		func(options *metav1.ListOptions) { options.LabelSelector = pods.selector })
	_, err := watchtools.UntilWithSync(ctx, source, &corev1.Pod{}, nil, func(event watch.Event) (bool, error) {
		return false, breakdown(event.Object.(*corev1.Pod))
	})
	if ctx.Err() != nil {
		return nil //nolint:nilerr // The watch was ended, and saw no breakdown.
	}
	return err
}

// breakdown tolerates one restart, and any after a clean exit: upstream's programs exit on purpose
// to be started afresh.
func breakdown(pod *corev1.Pod) error {
	if pod.DeletionTimestamp != nil {
		return nil
	}
	for _, container := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		waiting, last := container.State.Waiting, container.LastTerminationState.Terminated
		if waiting == nil {
			continue
		}
		name := fmt.Sprintf("container %s of pod %s/%s", container.Name, pod.Namespace, pod.Name)
		switch waiting.Reason {
		case "ImagePullBackOff", "InvalidImageName", "ErrImageNeverPull":
			return fmt.Errorf("%s has no image: %s", name, waiting.Message)
		case "CrashLoopBackOff":
			if last != nil && last.ExitCode != 0 {
				return fmt.Errorf("%s keeps exiting with status %d (%s)", name, last.ExitCode, last.Reason)
			}
		}
	}
	return nil
}
