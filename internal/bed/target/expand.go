package target

import (
	"errors"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// The variables that the suite gives to every host process, besides one for each port.
const (
	// KubeconfigVariable is the path of the target's kubeconfig.
	KubeconfigVariable = "KUBECONFIG"
	// ProxyVariable is the URL of the proxy that reaches Services.
	ProxyVariable = "HTTPS_PROXY"
	// WorkDirVariable is a private folder that goes away with the run.
	WorkDirVariable = "WORKDIR"
	// BinaryVariable is the path of olmconform.
	BinaryVariable = "OLMCONFORM"
	// AccountDirVariable is a folder with the files that a pod has of its ServiceAccount. It and
	// APIPortVariable serve programs that know only in-cluster configuration.
	AccountDirVariable = "SERVICE_ACCOUNT_DIR"
	// APIPortVariable is the port, on 127.0.0.1, of the API server that the kubeconfig names.
	APIPortVariable = "API_SERVER_PORT"
)

// Variables returns the names of all the variables that a host section's processes get.
func (h *Host) Variables() []string {
	names := []string{KubeconfigVariable, ProxyVariable, WorkDirVariable, BinaryVariable, AccountDirVariable, APIPortVariable}
	for _, port := range h.Ports {
		names = append(names, port.Name)
	}
	return names
}

// A reference is ${NAME}, and $${NAME} stands for that text itself. A bare $NAME is left alone,
// so that a shell command needs no escaping.
var reference = regexp.MustCompile(`\$?\$\{[A-Za-z_][A-Za-z0-9_]*\}`)

// ExpandHost returns a copy of Host in which ${NAME} is replaced, from variables or else from the
// environment, and every program and manifest file has been found and has an absolute path.
func (s *Spec) ExpandHost(variables map[string]string) (*Host, error) {
	e := expander{problems: problems{spec: s}, variables: variables}
	host := *s.Host
	host.Manifests = e.manifests("host", host.Manifests)
	host.Processes = slices.Clone(host.Processes)
	for i := range host.Processes {
		process := &host.Processes[i]
		process.Command = e.command(At{"host", "processes", i, "command"}, process.Command)
		process.Env = maps.Clone(process.Env)
		for name, value := range process.Env {
			process.Env[name], _ = e.text(At{"host", "processes", i, "env", name}, value)
		}
	}
	return &host, errors.Join(e.all...)
}

type expander struct {
	problems
	variables map[string]string
}

func (e *expander) text(at At, text string) (expanded string, complete bool) {
	before := len(e.all)
	expanded = reference.ReplaceAllStringFunc(text, func(match string) string {
		if strings.HasPrefix(match, "$$") {
			return match[1:]
		}
		name := strings.Trim(match, "${}")
		value, ok := e.variables[name]
		if !ok {
			value = os.Getenv(name)
			e.require(value != "", at, "the environment variable %s is not set", name)
		}
		return value
	})
	return expanded, len(e.all) == before
}

func (e *expander) manifests(section string, written []Manifests) []Manifests {
	expanded := slices.Clone(written)
	for i := range expanded {
		manifests := &expanded[i]
		if manifests.Path != "" {
			manifests.Path = e.file(At{section, "manifests", i, "path"}, manifests.Path)
		} else {
			manifests.Command = e.command(At{section, "manifests", i, "command"}, manifests.Command)
		}
	}
	return expanded
}

func (e *expander) file(at At, path string) string {
	path, complete := e.text(at, path)
	if !complete {
		return path
	}
	path, err := e.spec.Resolve(path)
	if err == nil {
		_, err = os.Stat(path)
	}
	e.require(err == nil, at, "%v", err)
	return path
}

func (e *expander) command(at At, words []string) []string {
	expanded := []string{e.program(at, words[0])}
	for i := 1; i < len(words); i++ {
		word, _ := e.text(append(at, i), words[i])
		expanded = append(expanded, word)
	}
	return expanded
}

// program finds a program. A relative path starts at the target file, unless it comes from a
// variable, which people set relative to where they stand.
func (e *expander) program(at At, written string) string {
	program, complete := e.text(at, written)
	if !complete {
		return program
	}
	var err error
	switch {
	case !strings.Contains(program, "/"):
	case strings.HasPrefix(written, "${"):
		program, err = filepath.Abs(program)
	default:
		program, err = e.spec.Resolve(program)
	}
	if err == nil {
		program, err = exec.LookPath(program)
	}
	e.require(err == nil, at, "%v", err)
	return program
}
