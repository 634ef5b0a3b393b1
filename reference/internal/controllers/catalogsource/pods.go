package catalogsource

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apiserver/pkg/storage/names"

	"github.com/olmconform/olmconform/reference/internal/kube"
	"github.com/olmconform/olmconform/reference/internal/registrypod"
)

// podRoles says what becomes of each of a catalog's pods.
type podRoles struct {
	// serving is the pod to serve from. It may be a polling pod that found a new image.
	serving *corev1.Pod
	// polling is a pod that is still looking for a new image.
	polling *corev1.Pod
	surplus []*corev1.Pod
}

// assignRoles sorts out pods, which are newest first. Only those with the wanted hash may stay.
func assignRoles(pods []*corev1.Pod, hash string, polls bool) podRoles {
	var roles podRoles
	for _, pod := range pods {
		usable := pod.Labels[registrypod.HashLabel] == hash && !registrypod.IsDead(pod)
		switch serving := registrypod.IsServing(pod); {
		case usable && serving && roles.serving == nil:
			roles.serving = pod
		case usable && !serving && polls && roles.polling == nil && !registrypod.IsCrashing(pod):
			roles.polling = pod
		default:
			roles.surplus = append(roles.surplus, pod)
		}
	}
	if roles.polling == nil || !registrypod.IsReady(roles.polling) {
		return roles
	}
	loser, isServed := roles.polling, roles.serving != nil && registrypod.IsReady(roles.serving)
	if !isServed || registrypod.ImageID(roles.serving) != registrypod.ImageID(roles.polling) {
		roles.serving, loser = roles.polling, roles.serving
	}
	roles.polling = nil
	if loser != nil {
		roles.surplus = append(roles.surplus, loser)
	}
	return roles
}

// ensurePods keeps one pod like wanted serving, starts a second when a poll is
// due, and returns the time until the next poll.
func (r *reconciler) ensurePods(ctx context.Context, source *v1alpha1.CatalogSource, wanted *corev1.Pod) (time.Duration, error) {
	pods, err := registrypod.List(ctx, r.client, source)
	if err != nil {
		return 0, err
	}
	roles := assignRoles(pods, wanted.Labels[registrypod.HashLabel], source.Poll())
	if roles.serving != nil {
		// The new pod joins the Service before the old one leaves, so there is no gap.
		promoted := roles.serving.DeepCopy()
		promoted.Labels[registrypod.CatalogLabel] = registrypod.LabelOf(source)
		delete(promoted.Labels, registrypod.PollLabel)
		if err := r.client.For(source).PatchChange(ctx, roles.serving, promoted); err != nil {
			return 0, err
		}
	}
	if err := kube.Remove(ctx, r.client.For(source), roles.surplus...); err != nil {
		return 0, err
	}

	wait := time.Until(nextPoll(source))
	switch {
	case roles.serving == nil:
		return 0, r.createPod(ctx, wanted)
	case !source.Poll() || roles.polling != nil:
		return 0, nil
	case wait > 0:
		return wait, nil
	}
	wanted.Labels[registrypod.CatalogLabel], wanted.Labels[registrypod.PollLabel] = "", registrypod.LabelOf(source)
	source.Status.LatestImageRegistryPoll = new(metav1.Now())
	return 0, r.createPod(ctx, wanted)
}

// nextPoll returns when source's image is to be pulled again, and reports an interval that cannot be used.
func nextPoll(source *v1alpha1.CatalogSource) time.Time {
	if !source.Poll() {
		return time.Time{}
	}
	raw := source.Spec.UpdateStrategy.RawInterval
	interval, err := time.ParseDuration(raw)
	if err != nil || interval <= 0 {
		interval = v1alpha1.DefaultRegistryPollDuration
		source.SetError(v1alpha1.CatalogSourceIntervalInvalidError,
			fmt.Errorf("spec.updateStrategy.registryPoll.interval %q is not a positive duration; using the default of %s", raw, interval))
	}
	last := source.CreationTimestamp
	if polled := source.Status.LatestImageRegistryPoll; polled != nil {
		last = *polled
	}
	return last.Add(max(interval, time.Second)) // The status keeps whole seconds.
}

func (r *reconciler) createPod(ctx context.Context, pod *corev1.Pod) error {
	pod.Name = names.SimpleNameGenerator.GenerateName(pod.GenerateName)
	err := r.client.Create(ctx, pod)
	if err == nil || kube.IsRace(err) {
		return err
	}
	// A status that quoted each new name would change, and so be reconciled, without end.
	return errors.New(strings.ReplaceAll(err.Error(), pod.Name, pod.GenerateName))
}
