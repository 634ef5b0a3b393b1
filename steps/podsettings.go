package steps

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
)

// config holds pod settings wherever they are bound for: a subscription, a CSV or a catalog.
type config = v1alpha1.SubscriptionConfig

// emptyObject is the value of a field that is present but empty.
const emptyObject = "{}"

var podSettings = dictionary[*config]{
	{"env", "LEVEL=debug, EXTRA=1", "variables", always(func(c *config, value string) {
		c.Env = mapItems(value, func(name, value string) corev1.EnvVar { return corev1.EnvVar{Name: name, Value: value} })
	})},
	{"env from", "settings", "optional ConfigMaps of variables", always(func(c *config, value string) {
		c.EnvFrom = mapItems(value, func(name, _ string) corev1.EnvFromSource {
			return corev1.EnvFromSource{ConfigMapRef: &corev1.ConfigMapEnvSource{
				LocalObjectReference: corev1.LocalObjectReference{Name: name}, Optional: new(true),
			}}
		})
	})},
	{"volumes", "logs, cache=Memory", "empty folders, with their medium", always(func(c *config, value string) {
		c.Volumes = mapItems(value, func(name, medium string) corev1.Volume {
			folder := &corev1.EmptyDirVolumeSource{Medium: corev1.StorageMedium(medium)}
			return corev1.Volume{Name: name, VolumeSource: corev1.VolumeSource{EmptyDir: folder}}
		})
	})},
	{"volume mounts", "cache=/cache", "", always(func(c *config, value string) {
		c.VolumeMounts = mapItems(value, func(name, path string) corev1.VolumeMount {
			return corev1.VolumeMount{Name: name, MountPath: path}
		})
	})},
	{"tolerations", "zone=west", "for the effect NoSchedule", always(func(c *config, value string) {
		c.Tolerations = mapItems(value, func(key, value string) corev1.Toleration {
			return corev1.Toleration{Key: key, Operator: corev1.TolerationOpEqual, Value: value, Effect: corev1.TaintEffectNoSchedule}
		})
	})},
	{"resources", "requests 5m/20Mi, limits 500m/500Mi", "CPU and memory, or {}; compared as a whole",
		func(c *config, value string) (err error) {
			c.Resources, err = parseResources(value)
			return err
		}},
	{"node selector", "disk=fast", "", always(func(c *config, value string) { c.NodeSelector = pairs(unlessNone(value)) })},
	{"annotations", "team=blue", "", always(func(c *config, value string) { c.Annotations = pairs(unlessNone(value)) })},
	{"node affinity", "large", "prefers nodes with that label, or {}", always(func(c *config, value string) {
		terms := mapItems(value, preferNodes)
		affinityOf(c).NodeAffinity = unlessAbsent(value, corev1.NodeAffinity{PreferredDuringSchedulingIgnoredDuringExecution: terms})
	})},
	{"pod affinity", "cache", "prefers pods with that label, or {}", always(func(c *config, value string) {
		terms := mapItems(value, preferPods)
		affinityOf(c).PodAffinity = unlessAbsent(value, corev1.PodAffinity{PreferredDuringSchedulingIgnoredDuringExecution: terms})
	})},
	{"pod anti-affinity", "rival", "avoids pods with that label, or {}", always(func(c *config, value string) {
		terms := mapItems(value, preferPods)
		affinityOf(c).PodAntiAffinity = unlessAbsent(value, corev1.PodAntiAffinity{PreferredDuringSchedulingIgnoredDuringExecution: terms})
	})},
}

// mapItems converts each "key=value" or "key" of a list.
func mapItems[T any](list string, convert func(key, value string) T) []T {
	if list == emptyObject {
		return nil
	}
	var converted []T
	for _, item := range items(list) {
		key, value, _ := strings.Cut(item, "=")
		converted = append(converted, convert(key, value))
	}
	return converted
}

func unlessAbsent[T any](value string, field T) *T {
	if value == none {
		return nil
	}
	return &field
}

func affinityOf(c *config) *corev1.Affinity {
	if c.Affinity == nil {
		c.Affinity = &corev1.Affinity{}
	}
	return c.Affinity
}

// Preferences, unlike requirements, leave a pod schedulable on any cluster.
func preferNodes(key, _ string) corev1.PreferredSchedulingTerm {
	return corev1.PreferredSchedulingTerm{Weight: 1, Preference: corev1.NodeSelectorTerm{
		MatchExpressions: []corev1.NodeSelectorRequirement{{Key: key, Operator: corev1.NodeSelectorOpExists}},
	}}
}

func preferPods(key, _ string) corev1.WeightedPodAffinityTerm {
	return corev1.WeightedPodAffinityTerm{Weight: 1, PodAffinityTerm: corev1.PodAffinityTerm{
		TopologyKey:   corev1.LabelHostname,
		LabelSelector: withLabel(key),
	}}
}

func withLabel(key string) *metav1.LabelSelector {
	return &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{{Key: key, Operator: metav1.LabelSelectorOpExists}}}
}

func localReference(name, _ string) corev1.LocalObjectReference {
	return corev1.LocalObjectReference{Name: name}
}

func parseResources(value string) (*corev1.ResourceRequirements, error) {
	var resources corev1.ResourceRequirements
	if value == none || value == emptyObject {
		return unlessAbsent(value, resources), nil
	}
	lists := map[string]*corev1.ResourceList{"requests": &resources.Requests, "limits": &resources.Limits}
	for _, item := range splitList(value) {
		which, amounts, _ := strings.Cut(item, " ")
		cpuText, memoryText, _ := strings.Cut(amounts, "/")
		cpu, cpuErr := resource.ParseQuantity(cpuText)
		memory, memoryErr := resource.ParseQuantity(memoryText)
		if lists[which] == nil || cpuErr != nil || memoryErr != nil {
			return nil, errors.New(`write it like "requests 5m/20Mi, limits 500m/500Mi"`)
		}
		*lists[which] = corev1.ResourceList{corev1.ResourceCPU: cpu, corev1.ResourceMemory: memory}
	}
	return &resources, nil
}

func formatResources(resources *corev1.ResourceRequirements) string {
	if resources == nil || len(resources.Requests)+len(resources.Limits) == 0 {
		return none
	}
	var parts []string
	if list := resources.Requests; len(list) > 0 {
		parts = append(parts, fmt.Sprintf("requests %s/%s", list.Cpu(), list.Memory()))
	}
	if list := resources.Limits; len(list) > 0 {
		parts = append(parts, fmt.Sprintf("limits %s/%s", list.Cpu(), list.Memory()))
	}
	return strings.Join(parts, ", ")
}

// addSettings puts pod settings into a CSV's pod template.
func addSettings(template *corev1.PodTemplateSpec, c config) {
	template.Annotations = c.Annotations
	pod := &template.Spec
	pod.Volumes, pod.Tolerations, pod.NodeSelector, pod.Affinity = c.Volumes, c.Tolerations, c.NodeSelector, c.Affinity
	for i := range pod.Containers {
		container := &pod.Containers[i]
		container.Env, container.EnvFrom, container.VolumeMounts = append(container.Env, c.Env...), c.EnvFrom, c.VolumeMounts
		if c.Resources != nil {
			container.Resources = *c.Resources
		}
	}
}

// podFacts can be asserted of a pod, but are set in other ways.
var podFacts = dictionary[*config]{
	{name: "service account", example: "main"},
	{name: "priority class", example: "system-cluster-critical"},
	{name: "pull policy", example: "Always"},
	{name: "requests", example: "cpu=*, memory=40Mi"},
	{name: "limits", example: "no memory"},
	{name: "termination message", example: "FallbackToLogsOnError"},
	{name: "security", example: "readOnlyRootFilesystem=false, no runAsNonRoot"},
}

// settingsOf writes what a container runs with in the notation of the tables, each entry on its own.
func settingsOf(template corev1.PodTemplateSpec, container corev1.Container) map[string][]string {
	found := map[string][]string{}
	add := func(setting, key, value string) {
		if key != "" {
			found[setting] = append(found[setting], strings.TrimSuffix(key+"="+value, "="))
		}
	}
	pod := template.Spec
	for _, variable := range container.Env {
		add("env", variable.Name, variable.Value)
	}
	for _, source := range container.EnvFrom {
		if source.ConfigMapRef != nil {
			add("env from", source.ConfigMapRef.Name, "")
		}
	}
	for _, volume := range pod.Volumes {
		if volume.EmptyDir != nil {
			add("volumes", volume.Name, string(volume.EmptyDir.Medium))
		}
	}
	for _, mount := range container.VolumeMounts {
		add("volume mounts", mount.Name, mount.MountPath)
	}
	for _, toleration := range pod.Tolerations {
		add("tolerations", cmp.Or(toleration.Key, "everything"), toleration.Value)
	}
	for _, key := range slices.Sorted(maps.Keys(pod.NodeSelector)) {
		add("node selector", key, pod.NodeSelector[key])
	}
	for _, key := range slices.Sorted(maps.Keys(template.Annotations)) {
		add("annotations", key, template.Annotations[key])
	}
	add("service account", cmp.Or(pod.ServiceAccountName, "default"), "")
	add("priority class", pod.PriorityClassName, "")
	add("pull policy", string(container.ImagePullPolicy), "")
	add("termination message", string(container.TerminationMessagePolicy), "")
	resources := container.Resources
	for setting, amounts := range map[string]corev1.ResourceList{"requests": resources.Requests, "limits": resources.Limits} {
		for name, amount := range amounts {
			add(setting, string(name), amount.String())
		}
	}
	own := ptr.Deref(container.SecurityContext, corev1.SecurityContext{})
	shared := ptr.Deref(pod.SecurityContext, corev1.PodSecurityContext{})
	if nonRoot := cmp.Or(own.RunAsNonRoot, shared.RunAsNonRoot); nonRoot != nil && *nonRoot {
		add("security", "runAsNonRoot", "")
	}
	if own.ReadOnlyRootFilesystem != nil {
		add("security", "readOnlyRootFilesystem", strconv.FormatBool(*own.ReadOnlyRootFilesystem))
	}
	if pod.Affinity != nil {
		maps.Copy(found, affinityKeys(*pod.Affinity))
	}
	return found
}

func affinityKeys(affinity corev1.Affinity) map[string][]string {
	keys := map[string][]string{}
	addPods := func(setting string, terms []corev1.WeightedPodAffinityTerm) {
		for _, term := range terms {
			keys[setting] = append(keys[setting], metav1.FormatLabelSelector(term.PodAffinityTerm.LabelSelector))
		}
	}
	if affinity.NodeAffinity != nil {
		for _, term := range affinity.NodeAffinity.PreferredDuringSchedulingIgnoredDuringExecution {
			for _, requirement := range term.Preference.MatchExpressions {
				keys["node affinity"] = append(keys["node affinity"], requirement.Key)
			}
		}
	}
	if affinity.PodAffinity != nil {
		addPods("pod affinity", affinity.PodAffinity.PreferredDuringSchedulingIgnoredDuringExecution)
	}
	if affinity.PodAntiAffinity != nil {
		addPods("pod anti-affinity", affinity.PodAntiAffinity.PreferredDuringSchedulingIgnoredDuringExecution)
	}
	return keys
}

// entriesFit reports whether each wanted entry is the only one of its key.
func entriesFit(wanted string, actual []string) bool {
	if wanted == none {
		return len(actual) == 0
	}
	for _, item := range splitList(wanted) {
		item, forbidden := strings.CutPrefix(item, "no ")
		key, _, _ := strings.Cut(item, "=")
		hasOtherKey := func(entry string) bool { return entry != key && !strings.HasPrefix(entry, key+"=") }
		same := slices.DeleteFunc(slices.Clone(actual), hasOtherKey)
		if forbidden && len(same) > 0 || !forbidden && (len(same) != 1 || !globMatches(item, same[0])) {
			return false
		}
	}
	return true
}
