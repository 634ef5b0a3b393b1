package kube

import (
	"slices"

	"k8s.io/apimachinery/pkg/runtime"
)

// Satisfies reports whether live has every value that want sets. Fields that only live has, such as the API
// server's defaults, do not count. Extra list items do, except in the lists that several writers share.
func Satisfies[T any](live, want *T) bool {
	liveFields, liveErr := runtime.DefaultUnstructuredConverter.ToUnstructured(live)
	wantFields, wantErr := runtime.DefaultUnstructuredConverter.ToUnstructured(want)
	return liveErr == nil && wantErr == nil && contains(liveFields, wantFields, "")
}

func contains(live, want any, field string) bool {
	switch want := want.(type) {
	case nil:
		return true
	case []any:
		live, _ := live.([]any)
		matches := func(live, want any) bool { return contains(live, want, "") }
		isMissing := func(item any) bool {
			return !slices.ContainsFunc(live, func(present any) bool { return matches(present, item) })
		}
		switch field {
		case "ports", "ownerReferences":
			return !slices.ContainsFunc(want, isMissing)
		case "volumes", "volumeMounts": // Their order means nothing, and is not worth new pods.
			return len(live) == len(want) && !slices.ContainsFunc(want, isMissing)
		}
		return slices.EqualFunc(live, want, matches)
	case map[string]any:
		live, _ := live.(map[string]any)
		for key, value := range want {
			if !contains(live[key], value, key) {
				return false
			}
		}
		// One more label in a selector means other pods.
		return !isSelector(field) || len(live) == len(want)
	default:
		return live == want
	}
}

func isSelector(field string) bool {
	return field == "selector" || field == "podSelector" || field == "matchLabels"
}
