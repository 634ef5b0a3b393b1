package target

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/olmconform/olmconform/internal/spec/scenario"
)

var variableName = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)

// problems collects everything that is wrong with a file, so that one attempt shows it all.
type problems struct {
	spec *Spec
	all  []error
}

func (p *problems) require(ok bool, at At, format string, args ...any) {
	if !ok {
		p.all = append(p.all, p.spec.Errorf(at, format, args...))
	}
}

func (s *Spec) validate() error {
	p, profiles := &problems{spec: s}, strings.Join(scenario.Profiles, ", ")
	p.require(strings.TrimSpace(s.Name) != "", At{"name"}, "name is required")
	p.require(isLabel(s.GlobalCatalogNamespace), At{"globalCatalogNamespace"}, "%q is not a namespace name", s.GlobalCatalogNamespace)
	p.require(len(s.Profiles) > 0, At{"profiles"}, "profiles needs at least one of %s", profiles)
	for i, profile := range s.Profiles {
		exists := slices.Contains(scenario.Profiles, profile)
		p.require(exists, At{"profiles", i}, "unknown profile %q; the profiles are %s", profile, profiles)
	}
	p.require(s.Timers.InstallTimeout > 0, At{"timers", "installTimeout"}, "installTimeout must be above zero")
	p.require(s.Timers.RetryWindow > 0, At{"timers", "retryWindow"}, "retryWindow must be above zero")
	p.require(s.Concurrency >= 0, At{"concurrency"}, "concurrency must not be negative")
	p.require(s.TimeScale > 0 && !math.IsInf(s.TimeScale, 0), At{"timeScale"}, "timeScale must be a number above zero")

	for i, service := range s.Metrics {
		_, _, err := Port{Service: service}.Forward()
		p.require(err == nil, At{"metrics", i}, "%v", err)
	}

	listed := map[string]bool{}
	for i, known := range s.KnownFailures {
		at := At{"knownFailures", i}
		complete := (known.Scenario == "") != (known.Law == "") && known.Reason != "" && known.Evidence != ""
		p.require(complete, at, "a known failure needs scenario, reason and evidence, or law in the place of scenario")
		p.require(!listed[known.subject()], at, "%s is listed twice", known.subject())
		listed[known.subject()] = true
	}
	if s.Host != nil {
		s.Host.validate(p)
	}
	if s.Deploy != nil {
		s.Deploy.validate(p)
	}
	return errors.Join(p.all...)
}

func (h *Host) validate(p *problems) {
	for i, manifests := range h.Manifests {
		p.require((manifests.Path == "") != (len(manifests.Command) == 0), At{"host", "manifests", i}, "give either path or command")
	}
	if h.ServiceAccount != "" {
		_, ok := splitName(h.ServiceAccount)
		p.require(ok, At{"host", "serviceAccount"}, "%q is not namespace/name", h.ServiceAccount)
	}

	variables := new(Host).Variables()
	for i, port := range h.Ports {
		at := At{"host", "ports", i}
		p.require(variableName.MatchString(port.Name), at, "a port needs a name that suits a variable, such as METRICS_PORT")
		p.require(!slices.Contains(variables, port.Name), at, "the variable %s is already taken", port.Name)
		variables = append(variables, port.Name)
		if port.Service != "" {
			_, _, err := port.Forward()
			p.require(err == nil, append(at, "service"), "%v", err)
		}
	}

	p.require(len(h.Processes) > 0, At{"host", "processes"}, "host needs at least one process")
	named := map[string]bool{}
	for i, process := range h.Processes {
		at := At{"host", "processes", i}
		p.require(isLabel(process.Name), append(at, "name"), "a process needs a name of lower-case letters, digits and dashes")
		p.require(!named[process.Name], append(at, "name"), "two processes are named %q", process.Name)
		named[process.Name] = true
		p.require(len(process.Command) > 0, append(at, "command"), "a process needs a command")
		for name := range process.Env {
			p.require(variableName.MatchString(name), append(at, "env", name), "%q is not a variable name", name)
		}
	}
}

// Account returns the ServiceAccount that the processes run as, if there is one.
func (h *Host) Account() (types.NamespacedName, bool) {
	return splitName(h.ServiceAccount)
}

// Forward returns the Service and the port of it whose traffic goes to this port.
func (p Port) Forward() (types.NamespacedName, int32, error) {
	name, number, _ := strings.Cut(p.Service, ":")
	service, ok := splitName(name)
	port, err := strconv.ParseUint(number, 10, 16)
	if !ok || err != nil || port == 0 {
		return service, 0, fmt.Errorf("%q is not namespace/name:port", p.Service)
	}
	return service, int32(port), nil
}

func splitName(text string) (types.NamespacedName, bool) {
	namespace, name, _ := strings.Cut(text, "/")
	ok := isLabel(namespace) && len(validation.IsDNS1123Subdomain(name)) == 0
	return types.NamespacedName{Namespace: namespace, Name: name}, ok
}

func isLabel(name string) bool {
	return len(validation.IsDNS1123Label(name)) == 0
}

func (k KnownFailure) subject() string {
	if k.Law != "" {
		return fmt.Sprintf("law %q", k.Law)
	}
	return fmt.Sprintf("scenario %q", k.Scenario)
}
