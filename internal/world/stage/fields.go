package stage

import (
	"reflect"
	"slices"

	"sigs.k8s.io/yaml"
)

// Departure returns "" if a JSON value has all that wanted has, and otherwise what it has in those places, as YAML.
func Departure(value, wanted any) string {
	if holds(value, wanted) {
		return ""
	}
	text, _ := yaml.Marshal(common(wanted, value)) // It came from JSON.
	return string(text)
}

// holds reports whether a JSON value has all that wanted has. Each item of a wanted list may be anywhere in its list,
// and a null asks that there be nothing.
func holds(value, wanted any) bool {
	switch wanted := wanted.(type) {
	case map[string]any:
		fields, ok := value.(map[string]any)
		for name, field := range wanted {
			ok = ok && holds(fields[name], field)
		}
		return ok
	case []any:
		items, ok := value.([]any)
		for _, item := range wanted {
			ok = ok && slices.ContainsFunc(items, func(have any) bool { return holds(have, item) })
		}
		return ok && (len(wanted) > 0 || len(items) == 0)
	}
	return reflect.DeepEqual(value, wanted)
}

// common returns what a JSON value has in the places where shape has anything. It leaves out defaults and what was pruned.
func common(shape, value any) any {
	switch shape := shape.(type) {
	case map[string]any:
		fields, ok := value.(map[string]any)
		if !ok {
			return value
		}
		kept := map[string]any{}
		for name, inner := range shape {
			if field, has := fields[name]; has {
				kept[name] = common(inner, field)
			}
		}
		return kept
	case []any:
		items, ok := value.([]any)
		if !ok || len(items) != len(shape) {
			return value
		}
		kept := make([]any, len(items))
		for i, item := range items {
			kept[i] = common(shape[i], item)
		}
		return kept
	}
	return value
}
