package check

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	operatorsv1 "github.com/operator-framework/api/pkg/operators/v1"
	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/olmconform/olmconform/internal/world"
	"github.com/olmconform/olmconform/internal/world/observe"
	"github.com/olmconform/olmconform/internal/world/stage"
)

// configSeconds is how promptly a Subscription's config must reach the Deployments.
const configSeconds = 10

// The config that a Subscription is given. None of it can disturb an operator.
var (
	probeVariable   = corev1.EnvVar{Name: "OLMCONFORM_CHECK", Value: "true"}
	probeVolume     = corev1.Volume{Name: "olmconform-check", VolumeSource: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}}
	probeMount      = corev1.VolumeMount{Name: probeVolume.Name, MountPath: "/olmconform-check"}
	probeToleration = corev1.Toleration{Key: "olmconform.io/check", Operator: corev1.TolerationOpExists}
)

// everyDeployment is a check that each Deployment of the CSV exists, and that lacks finds nothing amiss.
func (t *trial) everyDeployment(wanted string, lacks func(declared corev1.PodSpec, live *appsv1.Deployment) string) world.Check {
	return func(view observe.View) error {
		deployments := observe.All[*appsv1.Deployment](view)
		for _, declared := range t.current.CSV.Spec.InstallStrategy.StrategySpec.DeploymentSpecs {
			seen := "does not exist"
			if i := slices.IndexFunc(deployments, func(d *appsv1.Deployment) bool { return d.Name == declared.Name }); i >= 0 {
				seen = lacks(declared.Spec.Template.Spec, deployments[i])
			}
			if seen != "" {
				return &world.Mismatch{Wanted: wanted, Seen: fmt.Sprintf("Deployment %s %s", declared.Name, seen)}
			}
		}
		return nil
	}
}

func (t *trial) resourcesAreKept(ctx context.Context) error {
	return t.w.Await(ctx, t.everyDeployment("the requests and limits of the CSV", func(declared corev1.PodSpec, live *appsv1.Deployment) string {
		have := slices.Concat(live.Spec.Template.Spec.InitContainers, live.Spec.Template.Spec.Containers)
		for _, want := range slices.Concat(declared.InitContainers, declared.Containers) {
			i := slices.IndexFunc(have, func(c corev1.Container) bool { return c.Name == want.Name })
			if i < 0 {
				return "lacks the container " + want.Name
			}
			if !equality.Semantic.DeepEqual(want.Resources, have[i].Resources) {
				return fmt.Sprintf("gives the container %s %s, not %s", want.Name, describeResources(have[i].Resources), describeResources(want.Resources))
			}
		}
		return ""
	}))
}

func describeResources(resources corev1.ResourceRequirements) string {
	var parts []string
	for kind, list := range map[string]corev1.ResourceList{"request": resources.Requests, "limit": resources.Limits} {
		for name, quantity := range list {
			parts = append(parts, fmt.Sprintf("%s %s %s", name, kind, &quantity))
		}
	}
	slices.Sort(parts)
	return "[" + strings.Join(parts, ", ") + "]"
}

func (t *trial) configure(ctx context.Context) error {
	return world.Change(ctx, t.w, t.subscription, func(subscription *v1alpha1.Subscription) error {
		subscription.Spec.Config = &v1alpha1.SubscriptionConfig{
			Env: []corev1.EnvVar{probeVariable}, Tolerations: []corev1.Toleration{probeToleration},
			Volumes: []corev1.Volume{probeVolume}, VolumeMounts: []corev1.VolumeMount{probeMount},
		}
		return nil
	})
}

func (t *trial) configIsApplied(ctx context.Context, seconds int) error {
	t.w.Terms.Within = time.Duration(seconds) * time.Second
	return t.w.Await(ctx, t.everyDeployment("the Subscription's config", func(_ corev1.PodSpec, live *appsv1.Deployment) string {
		pod := live.Spec.Template.Spec
		switch {
		case !slices.Contains(pod.Tolerations, probeToleration):
			return "lacks the toleration"
		case !slices.ContainsFunc(pod.Volumes, func(v corev1.Volume) bool { return v.Name == probeVolume.Name }):
			return "lacks the volume"
		}
		for _, container := range pod.Containers {
			mounted := slices.ContainsFunc(container.VolumeMounts, func(m corev1.VolumeMount) bool { return m.Name == probeMount.Name })
			if !mounted || !slices.Contains(container.Env, probeVariable) {
				return "lacks the variable or the mount in the container " + container.Name
			}
		}
		return ""
	}))
}

func (t *trial) rollsOut(ctx context.Context) error {
	rolledOut := t.everyDeployment("a finished roll-out", func(_ corev1.PodSpec, live *appsv1.Deployment) string {
		if status := live.Status; status.ObservedGeneration < live.Generation ||
			status.UpdatedReplicas < status.Replicas || status.AvailableReplicas < *live.Spec.Replicas {
			return "is at " + observe.State(live)
		}
		return ""
	})
	return t.w.Await(ctx, func(view observe.View) error {
		for _, revision := range view[len(view.Until(t.w.Cause())):] {
			if csv, ok := revision.Object.(*v1alpha1.ClusterServiceVersion); ok && csv.Status.Phase == v1alpha1.CSVPhaseFailed {
				return &world.Mismatch{Wanted: "no CSV to fail", Seen: csv.Name + ": " + observe.State(csv), Final: true}
			}
		}
		if err := rolledOut(view); err != nil {
			return err
		}
		return t.installed(view)
	})
}

func (t *trial) statusIsReported(ctx context.Context) error {
	name := t.current.Package + "." + t.home()
	if len(name) > 63 {
		return stage.NotCheckable("the name of the Operator %s would be cut short", name)
	}
	return t.w.Await(ctx, func(view observe.View) error {
		seen := "no such Operator"
		for _, operator := range observe.All[*operatorsv1.Operator](view) {
			if operator.Name != name || operator.Status.Components == nil {
				continue
			}
			seen = "it does not list the CSV"
			for _, ref := range operator.Status.Components.Refs {
				if ref.ObjectReference == nil || ref.Kind != v1alpha1.ClusterServiceVersionKind || ref.Name != t.current.CSV.Name {
					continue
				}
				seen = "the CSV has no condition there"
				for _, condition := range ref.Conditions {
					if string(condition.Type) == string(v1alpha1.CSVPhaseSucceeded) && condition.Status == corev1.ConditionTrue {
						return nil
					}
					seen = fmt.Sprintf("the CSV has the condition %q with status %q there", condition.Type, condition.Status)
				}
			}
		}
		return &world.Mismatch{Wanted: "the Operator " + name + " to list the CSV as Succeeded", Seen: seen}
	})
}
