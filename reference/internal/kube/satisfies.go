package kube

import (
	"slices"

	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
)

// Satisfies reports whether live has every value that want sets. Fields that only
// live has, such as the API server's defaults, do not count; extra list items do.
func Satisfies[T any](live, want *T) bool {
	liveFields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(live)
	utilruntime.Must(err)
	wantFields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(want)
	utilruntime.Must(err)
	return contains(liveFields, wantFields)
}

func contains(live, want any) bool {
	switch want := want.(type) {
	case nil:
		return true
	case []any:
		live, _ := live.([]any)
		return slices.EqualFunc(live, want, contains)
	case map[string]any:
		live, _ := live.(map[string]any)
		for key, value := range want {
			if !contains(live[key], value) {
				return false
			}
		}
		return true
	default:
		return live == want
	}
}
