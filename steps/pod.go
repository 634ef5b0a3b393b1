package steps

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/olmconform/olmconform/internal/world"
	"github.com/olmconform/olmconform/internal/world/observe"
)

// readinessGate holds a pod unready, on any cluster, until the scenario opens it.
const readinessGate corev1.PodConditionType = "olmconform.io/released"

var podSentences = topic{"Deployments and pods", []sentence{
	{"{object} runs with these settings:", "the Deployment \"lantern\" runs with these settings:\n| env | LEVEL=debug |",
		"For a Deployment, a Job or a pod.", (*scene).runsWith},
	{"{object} has always run with these settings:",
		"the Deployment \"lantern\" has always run with these settings:\n| env | LEVEL=debug |", "Every revision, the first included.",
		(*scene).alwaysRanWith},
	{"the pods of {name} are (released|held)", `the pods of "lantern" are released`,
		"Opens the readiness gate of that Deployment's pods, present and future; or leaves future pods' closed.", (*scene).release},
	{"one pod of {name} turns unready", `one pod of "lantern" turns unready`,
		"Closes one pod's readiness gate, and leaves future pods' closed.", (*scene).turnUnready},
	{"{object} is (evicted|preempted)", `the catalog's pod is evicted`,
		"Gives a pod the status that a kubelet, or the scheduler, would.", (*scene).evict},
	{"{object} cannot pull its image", `the catalog's pod cannot pull its image`, "", (*scene).cannotPull},
	{"{object} is restarted", `the Deployment "lantern" is restarted`, "As `kubectl rollout restart` does it.", (*scene).restart},
	{"{object} is scaled to {number}", `the Deployment "lantern" is scaled to 0`, "For a Deployment. Other workloads are scaled by YAML.",
		(*scene).scale},
	{"the namespace {name} has a LimitRange with the defaults {name}",
		`the namespace "home" has a LimitRange with the defaults "requests 10m/20Mi, limits 50m/50Mi"`, "", (*scene).limitRange},
	{"the namespace {name} enforces the (baseline|restricted) Pod Security level",
		`the namespace "home" enforces the restricted Pod Security level`, "", (*scene).enforcePodSecurity},
}}

// wantedSettings is a table of what pods must run with.
type wantedSettings struct{ settings }

func (w *wantedSettings) UnmarshalTable(table [][]string) error {
	return w.read(table, func(s settings) error {
		if value, given := s["resources"]; given {
			resources, err := parseResources(value)
			if err != nil {
				return fmt.Errorf("resources %q: %w", value, err)
			}
			s["resources"] = formatResources(resources)
		}
		return s.only(append(podSettings.names(), podFacts.names()...)...)
	})
}

func (s *scene) compareSettings(object client.Object, wanted settings) string {
	var template corev1.PodTemplateSpec
	switch o := object.(type) {
	case *appsv1.Deployment:
		template = o.Spec.Template
	case *batchv1.Job:
		template = o.Spec.Template
	case *corev1.Pod:
		template = corev1.PodTemplateSpec{ObjectMeta: o.ObjectMeta, Spec: o.Spec}
	default:
		return "it has no containers"
	}
	for _, container := range template.Spec.Containers {
		actual := settingsOf(template, container)
		for _, name := range slices.Sorted(maps.Keys(wanted)) {
			if name == "resources" {
				if resources := formatResources(&container.Resources); resources != wanted[name] {
					return fmt.Sprintf("container %s has the resources: %s", container.Name, resources)
				}
			} else if entries := s.plainAll(actual[name]); !entriesFit(wanted[name], entries) {
				return fmt.Sprintf("container %s has the %s %v", container.Name, name, entries)
			}
		}
	}
	return ""
}

func (s *scene) plainAll(texts []string) []string {
	plain := make([]string, len(texts))
	for i, text := range texts {
		plain[i] = s.Plain(text)
	}
	return plain
}

func (s *scene) runsWith(ref objectRef, wanted wantedSettings) world.Check {
	return each(s, ref, fmt.Sprintf("to run with %v", wanted.settings), func(_ observe.View, object client.Object) string {
		return s.compareSettings(object, wanted.settings)
	})
}

func (s *scene) alwaysRanWith(ref objectRef, wanted wantedSettings) world.Check {
	return all(func(view observe.View) error {
		for _, revision := range s.history(view, ref) {
			if seen := s.compareSettings(revision, wanted.settings); seen != "" {
				always := fmt.Sprintf("%s always to have run with %v", ref, wanted.settings)
				return irreparable(always, "in generation %d, %s", revision.GetGeneration(), seen)
			}
		}
		return nil
	}, s.runsWith(ref, wanted))
}

func (s *scene) release(ctx context.Context, deployment, how string) error {
	if s.stopReleasing(deployment); how == "held" {
		return nil
	}
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	var releasing sync.WaitGroup
	releasing.Go(func() { s.keepReleasing(ctx, podsOf(deployment)) })
	s.releases[deployment] = func() {
		cancel()
		releasing.Wait()
	}
	s.Defer(func(context.Context) error {
		s.stopReleasing(deployment)
		return nil
	})
	return nil
}

func (s *scene) stopReleasing(deployment string) {
	if stop := s.releases[deployment]; stop != nil {
		stop()
	}
}

func (s *scene) keepReleasing(ctx context.Context, pods objectRef) {
	released := map[types.UID]bool{}
	for {
		view, changed := s.Journal.View()
		var retry <-chan time.Time
		for _, pod := range s.find(view, pods) {
			if released[pod.GetUID()] {
				continue
			}
			err := s.patchPodStatus(ctx, pod, gateStatus(corev1.ConditionTrue))
			if released[pod.GetUID()] = client.IgnoreNotFound(err) == nil; !released[pod.GetUID()] {
				retry = time.After(time.Second)
			}
		}
		select {
		case <-changed:
		case <-retry:
		case <-ctx.Done():
			return
		}
	}
}

func gateStatus(open corev1.ConditionStatus) corev1.PodStatus {
	return corev1.PodStatus{Conditions: []corev1.PodCondition{{Type: readinessGate, Status: open}}}
}

// patchPodStatus merges conditions by their type, and so leaves the kubelet's alone.
func (s *scene) patchPodStatus(ctx context.Context, pod client.Object, status corev1.PodStatus) error {
	patch, err := json.Marshal(map[string]corev1.PodStatus{"status": status})
	if err != nil {
		return err
	}
	return s.PatchStatus(ctx, pod.DeepCopyObject().(client.Object), client.RawPatch(types.StrategicMergePatchType, patch))
}

func (s *scene) turnUnready(ctx context.Context, deployment string) error {
	s.stopReleasing(deployment)
	pod, err := fetch[*corev1.Pod](ctx, s, podsOf(deployment))
	if err != nil {
		return err
	}
	if len(pod.Spec.ReadinessGates) == 0 {
		return fmt.Errorf(`the pods of %q need the trait "readiness gate"`, deployment)
	}
	return s.patchPodStatus(ctx, pod, gateStatus(corev1.ConditionFalse))
}

func (s *scene) evict(ctx context.Context, ref objectRef, how string) error {
	pod, err := fetch[*corev1.Pod](ctx, s, ref)
	if err != nil {
		return err
	}
	s.removed[ref.text] = pod
	if how == "preempted" {
		// Kubernetes takes the condition back two minutes after this time, and so at once if there is none.
		return s.patchPodStatus(ctx, pod, corev1.PodStatus{Conditions: []corev1.PodCondition{{
			Type: corev1.DisruptionTarget, Status: corev1.ConditionTrue, Reason: corev1.PodReasonPreemptionByScheduler,
			LastTransitionTime: metav1.Now(),
		}}})
	}
	return s.patchPodStatus(ctx, pod, corev1.PodStatus{
		Phase: corev1.PodFailed, Reason: "Evicted",
		Conditions: []corev1.PodCondition{
			{Type: corev1.DisruptionTarget, Status: corev1.ConditionTrue, Reason: corev1.PodReasonTerminationByKubelet},
			{Type: corev1.PodReady, Status: corev1.ConditionFalse},
		},
	})
}

func (s *scene) cannotPull(ref objectRef) world.Check {
	return each(s, ref, "to wait for its image", func(_ observe.View, pod *corev1.Pod) string {
		containers := slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses)
		return unless(slices.ContainsFunc(containers, func(c corev1.ContainerStatus) bool {
			return c.State.Waiting != nil && (c.State.Waiting.Reason == "ErrImagePull" || c.State.Waiting.Reason == "ImagePullBackOff")
		}), pod)
	})
}

func (s *scene) restart(ctx context.Context, ref objectRef) error {
	return change(ctx, s, ref, func(deployment *appsv1.Deployment) error {
		now := time.Now().Format(time.RFC3339)
		metav1.SetMetaDataAnnotation(&deployment.Spec.Template.ObjectMeta, "kubectl.kubernetes.io/restartedAt", now)
		return nil
	})
}

func (s *scene) scale(ctx context.Context, ref objectRef, replicas int) error {
	return change(ctx, s, ref, func(d *appsv1.Deployment) error {
		d.Spec.Replicas = new(int32(min(replicas, maxCount)))
		return nil
	})
}

// resourcesText is resources in the notation of the tables.
type resourcesText corev1.ResourceRequirements

func (r *resourcesText) UnmarshalText(text []byte) error {
	resources, err := parseResources(string(text))
	if resources != nil {
		*r = resourcesText(*resources)
	}
	return err
}

func (s *scene) limitRange(ctx context.Context, alias string, defaults resourcesText) error {
	namespace, err := s.OwnNamespace(ctx, alias)
	if err != nil {
		return err
	}
	return s.Create(ctx, &corev1.LimitRange{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "defaults"},
		Spec: corev1.LimitRangeSpec{Limits: []corev1.LimitRangeItem{
			{Type: corev1.LimitTypeContainer, Default: defaults.Limits, DefaultRequest: defaults.Requests},
		}},
	})
}

func (s *scene) enforcePodSecurity(ctx context.Context, alias, level string) error {
	return s.setNamespaceLabel(ctx, alias, "pod-security.kubernetes.io/enforce", level)
}
