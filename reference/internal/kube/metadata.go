package kube

import (
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Merge returns the union of label or annotation maps; later ones win. It is nil when empty.
func Merge(sets ...map[string]string) map[string]string {
	merged := map[string]string{}
	for _, set := range sets {
		maps.Copy(merged, set)
	}
	if len(merged) == 0 {
		return nil
	}
	return merged
}

// AddLabels lays sets of labels over those of obj.
func AddLabels(obj metav1.Object, sets ...map[string]string) {
	obj.SetLabels(Merge(obj.GetLabels(), Merge(sets...)))
}

// AddAnnotations lays annotations over those of obj.
func AddAnnotations(obj metav1.Object, annotations map[string]string) {
	obj.SetAnnotations(Merge(obj.GetAnnotations(), annotations))
}

// ReplaceLabels is AddLabels that also takes away the labels of an earlier call. What others set stays.
func ReplaceLabels(obj metav1.Object, labels map[string]string) {
	previous := SwapList(obj, "olmconform.io/configured-labels", slices.Sorted(maps.Keys(labels)))
	obj.SetLabels(Merge(without(obj.GetLabels(), previous), labels))
}

// ReplaceAnnotations is ReplaceLabels for annotations.
func ReplaceAnnotations(obj metav1.Object, annotations map[string]string) {
	previous := SwapList(obj, "olmconform.io/configured-annotations", slices.Sorted(maps.Keys(annotations)))
	obj.SetAnnotations(Merge(without(obj.GetAnnotations(), previous), annotations))
}

// SwapList notes in an annotation the names of what OLM gives obj, and returns those that it held
// before. They tell OLM's entries, which it may withdraw, from those of others.
func SwapList(obj metav1.Object, annotation string, names []string) []string {
	previous := strings.Split(obj.GetAnnotations()[annotation], ",")
	delete(obj.GetAnnotations(), annotation)
	if len(names) > 0 {
		AddAnnotations(obj, map[string]string{annotation: strings.Join(names, ",")})
	}
	return previous
}

func without(values map[string]string, keys []string) map[string]string {
	maps.DeleteFunc(values, func(key, _ string) bool { return slices.Contains(keys, key) })
	return values
}
