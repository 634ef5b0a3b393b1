package fault

import "strings"

// visit calls found with the parent and the key of every field that a dotted path leads to.
func visit(value any, path string, found func(parent map[string]any, key string)) {
	step, rest, deeper := strings.Cut(path, ".")
	switch value := value.(type) {
	case map[string]any:
		if deeper {
			visit(value[step], rest, found)
		} else if value != nil {
			found(value, step)
		}
	case []any:
		if step == "*" && deeper {
			for _, item := range value {
				visit(item, rest, found)
			}
		}
	}
}

// edit applies a Rewrite rule to an object.
func (r Rule) edit(object map[string]any) {
	for path, value := range r.Set {
		visit(object, path, func(parent map[string]any, key string) { parent[key] = value })
	}
	for _, path := range r.Remove {
		visit(object, path, func(parent map[string]any, key string) { delete(parent, key) })
	}
}

// subjectOf describes an object that is read.
func subjectOf(what string, object map[string]any) subject {
	metadata, _ := object["metadata"].(map[string]any)
	namespace, _ := metadata["namespace"].(string)
	name, _ := metadata["name"].(string)
	return subject{what: what, namespace: namespace, name: name, object: object}
}
