package target

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/olmconform/olmconform/fixtures/targets"
)

const maxFileSize = 1 << 20

// Load returns a built-in target, or reads a target file. Errors name the file and the line.
func Load(nameOrPath string) (*Spec, error) {
	switch nameOrPath {
	case Reference, None, Installed:
		return loadBuiltIn(nameOrPath)
	}
	spec, err := loadFile(nameOrPath, defaults())
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("target %q is not %s, %s or %s, and there is no such file", nameOrPath, Reference, None, Installed)
	} else if err != nil {
		return nil, err
	}
	e := expander{problems: problems{spec: spec}}
	spec.Version, _ = e.text(At{"version"}, spec.Version)
	return spec, errors.Join(e.all...)
}

// AddKnownFailures adds Upstream's, or those in a file. That is a target file, which need have no
// other key. A scenario that is already listed keeps its entry.
func (s *Spec) AddKnownFailures(nameOrPath string) (err error) {
	other := new(defaults())
	other.Name = nameOrPath
	if nameOrPath == Upstream {
		other, err = loadBuiltIn(Upstream)
	} else {
		other, err = loadFile(nameOrPath, *other)
	}
	if err != nil {
		return err
	}
	for _, entry := range other.KnownFailures {
		if !slices.ContainsFunc(s.KnownFailures, func(listed KnownFailure) bool { return listed.subject() == entry.subject() }) {
			s.KnownFailures = append(s.KnownFailures, entry)
		}
	}
	return nil
}

func loadBuiltIn(name string) (*Spec, error) {
	data, err := targets.BuiltIn.ReadFile(name + ".yaml")
	if err != nil {
		return nil, err
	}
	return parse("target "+name, data, defaults())
}

func loadFile(path string, spec Spec) (*Spec, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxFileSize+1))
	if err != nil {
		return nil, err
	}
	if len(data) > maxFileSize {
		return nil, fmt.Errorf("%s: a target file may hold at most 1 MiB", path)
	}
	spec.Path = path
	return parse(path, data, spec)
}

// Resolve returns the absolute form of a path that the target file gives relative to itself.
func (s *Spec) Resolve(path string) (string, error) {
	if filepath.IsAbs(path) {
		return path, nil
	}
	return filepath.Abs(filepath.Join(filepath.Dir(s.Path), path))
}

// parse overrides spec key by key.
func parse(file string, data []byte, spec Spec) (*Spec, error) {
	root, err := onlyDocument(file, data)
	if err != nil {
		return nil, err
	}
	spec.source = source{file: file, root: root}

	// Only a decoder can refuse unknown keys, and only a node knows lines, hence the second pass.
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	decoder.KnownFields(true)
	if err := decoder.Decode(&spec); err != nil {
		return nil, describeYAMLError(file, err)
	}
	for i := range spec.KnownFailures {
		known := &spec.KnownFailures[i]
		known.Scenario = strings.TrimPrefix(known.Scenario, "@")
		known.Location = fmt.Sprintf("%s:%d", file, spec.source.line("knownFailures", i))
	}
	for i, profile := range spec.Profiles {
		spec.Profiles[i] = strings.TrimPrefix(profile, "@")
	}
	if err := spec.validate(); err != nil {
		return nil, err
	}
	return &spec, nil
}

// onlyDocument returns the mapping that is the file's first document. Any other must be empty.
func onlyDocument(file string, data []byte) (*yaml.Node, error) {
	var root *yaml.Node
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	for {
		var document yaml.Node
		err := decoder.Decode(&document)
		switch {
		case errors.Is(err, io.EOF) && root == nil:
			return nil, fmt.Errorf("%s:1: the file is empty", file)
		case errors.Is(err, io.EOF):
			return root, nil
		case err != nil:
			return nil, describeYAMLError(file, err)
		}
		content := document.Content[0]
		switch {
		case root == nil && content.Kind != yaml.MappingNode:
			return nil, fmt.Errorf("%s:%d: a target file starts with keys such as name and host", file, content.Line)
		case root == nil:
			root = content
		case content.Tag != "!!null":
			return nil, fmt.Errorf("%s:%d: a target file holds one YAML document", file, content.Line)
		}
	}
}

var (
	yamlLine       = regexp.MustCompile(`(?s)^line (\d+): (.*)`)
	yamlUnknownKey = regexp.MustCompile(`^field (.*) not found in type \S+$`)
	yamlWrongType  = regexp.MustCompile("(?s)^cannot unmarshal !!(\\w+) (`.*`)? ?into (\\S+)$")

	typeNames = map[string]string{
		"seq": "a list", "map": "keys and values", "string": "text", "bool": "true or false",
		"int": "a whole number", "float64": "a number", "time.Duration": "a duration such as 90s",
	}
)

// describeYAMLError rewrites the YAML library's messages as "file:line: cause".
func describeYAMLError(file string, err error) error {
	messages := []string{strings.TrimPrefix(err.Error(), "yaml: ")}
	if typeError, ok := errors.AsType[*yaml.TypeError](err); ok {
		messages = typeError.Errors
	}
	var problems []error
	for _, message := range messages {
		line := "1" // The library leaves out the number of the first line.
		if match := yamlLine.FindStringSubmatch(message); match != nil {
			line, message = match[1], match[2]
		}
		problems = append(problems, fmt.Errorf("%s:%s: %s", file, line, withoutGoTypes(message)))
	}
	return errors.Join(problems...)
}

func withoutGoTypes(message string) string {
	match := yamlWrongType.FindStringSubmatch(message)
	if match == nil {
		return yamlUnknownKey.ReplaceAllString(message, `unknown key "$1"`)
	}
	found, goType := cmp.Or(match[2], typeNames[match[1]]), match[3]
	if strings.HasPrefix(goType, "[]") {
		goType = "seq"
	}
	return fmt.Sprintf("wanted %s, not %s", cmp.Or(typeNames[goType], typeNames["map"]), found)
}
