package manifest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

const (
	// MaxDepth is how deeply YAML may nest. It is also the limit that encoding/json sets for JSON.
	MaxDepth = 10000
	// MaxExpansion is how many times its own size, beyond a first MiB, aliases may make a file.
	MaxExpansion = 20
)

// Kubernetes and opm read YAML 1.1, which has more words for a boolean than the parser's 1.2.
var (
	trueWords  = []string{"y", "Y", "yes", "Yes", "YES", "on", "On", "ON"}
	falseWords = []string{"n", "N", "no", "No", "NO", "off", "Off", "OFF"}
)

var errorLine = regexp.MustCompile(`^line (\d+): `)

func parseYAML(name string, text []byte) ([]Document, error) {
	var documents []Document
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	c := converter{budget: 1<<20 + MaxExpansion*len(text)}
	for {
		var node yaml.Node
		if err := decoder.Decode(&node); errors.Is(err, io.EOF) {
			return documents, nil
		} else if err != nil {
			return nil, located(name, err)
		}
		root := node.Content[0]
		if root.ShortTag() == "!!null" {
			continue
		}
		c.out, c.line = nil, root.Line
		if err := c.write(root, 0); err != nil {
			return nil, fmt.Errorf("%s:%d: %w", name, c.line, err)
		}
		documents = append(documents, Document{File: name, Line: root.Line, JSON: c.out})
	}
}

// located rewrites an error of the parser as "file:line: cause".
func located(name string, err error) error {
	cause := strings.TrimPrefix(err.Error(), "yaml: ")
	const plainly = "found a tab in the indentation, or a character such as ` or @ that needs quotes"
	cause = strings.Replace(cause, "found character that cannot start any token", plainly, 1)
	switch {
	case errorLine.MatchString(cause):
		return errors.New(name + ":" + errorLine.ReplaceAllString(cause, "$1: "))
	case strings.Contains(cause, "control characters"), strings.Contains(cause, "unknown anchor"):
		return fmt.Errorf("%s: %s", name, cause)
	default:
		// For all other errors, no line number means the first line.
		return fmt.Errorf("%s:1: %s", name, cause)
	}
}

// converter writes YAML nodes as JSON, keeping each value on its line.
type converter struct {
	out    []byte
	line   int
	budget int
}

func (c *converter) spend(node *yaml.Node, depth int) error {
	if depth > MaxDepth {
		return fmt.Errorf("nested deeper than the limit of %d", MaxDepth)
	}
	if c.budget -= 1 + len(node.Value); c.budget < 0 {
		return fmt.Errorf("aliases expand the file beyond the limit of %d times its size", MaxExpansion)
	}
	return nil
}

func (c *converter) write(node *yaml.Node, depth int) error {
	for ; c.line < node.Line; c.line++ {
		c.out = append(c.out, '\n')
	}
	if err := c.spend(node, depth); err != nil {
		return err
	}
	switch node.Kind {
	case yaml.AliasNode:
		return c.write(node.Alias, depth+1)
	case yaml.SequenceNode:
		return c.writeAll("[", ",,", "]", node.Content, depth)
	case yaml.MappingNode:
		pairs, err := c.pairs(node, depth)
		if err != nil {
			return err
		}
		return c.writeAll("{", ",:", "}", pairs, depth)
	default:
		return c.writeScalar(node)
	}
}

// writeAll writes nodes between brackets, with the two separators in turn.
func (c *converter) writeAll(opening, separators, closing string, nodes []*yaml.Node, depth int) error {
	c.out = append(c.out, opening...)
	for i, node := range nodes {
		if i > 0 {
			c.out = append(c.out, separators[i%2])
		}
		if err := c.write(node, depth+1); err != nil {
			return err
		}
	}
	c.out = append(c.out, closing...)
	return nil
}

// pairs returns a mapping's keys and values in turn, with merges applied. Of two equal keys the
// later wins, as it does for kubectl and opm.
func (c *converter) pairs(node *yaml.Node, depth int) ([]*yaml.Node, error) {
	if err := c.spend(node, depth); err != nil {
		return nil, err
	}
	if node.Kind == yaml.AliasNode {
		return c.pairs(node.Alias, depth+1)
	}
	if node.Kind != yaml.MappingNode {
		return nil, errors.New("only mappings can be merged")
	}
	var merged, own []*yaml.Node
	for pair := range slices.Chunk(node.Content, 2) {
		if pair[0].ShortTag() != "!!merge" {
			own = append(own, pair...)
			continue
		}
		sources := pair[1:]
		if pair[1].Kind == yaml.SequenceNode {
			sources = pair[1].Content
		}
		for _, source := range slices.Backward(sources) {
			more, err := c.pairs(source, depth+1)
			if err != nil {
				return nil, err
			}
			merged = append(merged, more...)
		}
	}
	var unique []*yaml.Node
	position := map[string]int{}
	for pair := range slices.Chunk(append(merged, own...), 2) {
		c.budget--
		key := pair[0]
		if key.Kind != yaml.ScalarNode {
			return nil, errors.New("a key is not plain text: is this a template?")
		}
		if at, seen := position[key.Value]; seen {
			unique[at] = pair[1]
			continue
		}
		key.Tag, key.Style = "!!str", yaml.DoubleQuotedStyle
		unique = append(unique, pair...)
		position[key.Value] = len(unique) - 1
	}
	return unique, nil
}

func (c *converter) writeScalar(node *yaml.Node) error {
	var value any = node.Value
	switch tag := node.ShortTag(); {
	case node.Style == 0 && slices.Contains(trueWords, node.Value):
		value = true
	case node.Style == 0 && slices.Contains(falseWords, node.Value):
		value = false
	case tag != "!!str" && tag != "!!timestamp":
		if err := node.Decode(&value); err != nil {
			return err
		}
	}
	encoded, err := json.Marshal(value)
	c.out = append(c.out, encoded...)
	return err
}
