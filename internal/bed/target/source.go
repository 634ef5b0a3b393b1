package target

import (
	"fmt"

	"go.yaml.in/yaml/v3"
)

// source remembers where each value of a Spec was written.
type source struct {
	file string
	root *yaml.Node
}

// At is the way to a value in a target file: keys (strings) and list positions (ints).
type At []any

// Errorf returns an error that starts with the file and line of a value.
func (s *Spec) Errorf(at At, format string, args ...any) error {
	return fmt.Errorf("%s:%d: %w", s.source.file, s.source.line(at...), fmt.Errorf(format, args...))
}

// line returns the line of a value or, if it was left out, of the nearest value around it.
func (s source) line(path ...any) int {
	if s.root == nil {
		return 1
	}
	node, line := s.root, s.root.Line
	for _, step := range path {
		var child *yaml.Node
		for i, item := range node.Content {
			if node.Kind == yaml.SequenceNode && step == i {
				child, line = item, item.Line
			}
			if node.Kind == yaml.MappingNode && i%2 == 0 && step == item.Value {
				child, line = node.Content[i+1], item.Line
			}
		}
		if child == nil {
			break
		}
		node = child
	}
	return line
}
