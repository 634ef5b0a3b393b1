// Package target describes the implementation of OLM that a run judges.
package target

import "time"

// The targets that need no file.
const (
	// Reference is this project's own controller.
	Reference = "reference"
	// None is OLM's CRDs with no controller.
	None = "none"
	// Installed is whatever the cluster already runs.
	Installed = "installed"
)

// Upstream names the known failures of upstream OLM, which need no file either.
const Upstream = "upstream"

// Spec is the content of a target file.
type Spec struct {
	Name string `yaml:"name"`
	// Version goes into reports, in place of what the target's programs or images tell of it.
	Version                string `yaml:"version"`
	GlobalCatalogNamespace string `yaml:"globalCatalogNamespace"`
	// Profiles are those that the implementation claims, without the "@".
	Profiles []string `yaml:"profiles"`
	Timers   Timers   `yaml:"timers"`
	// Concurrency is zero when the file leaves it to the suite.
	Concurrency   int            `yaml:"concurrency"`
	TimeScale     float64        `yaml:"timeScale"`
	KnownFailures []KnownFailure `yaml:"knownFailures"`
	// Metrics are the Services, as "namespace/name:port", that serve Prometheus metrics at /metrics over plain HTTP.
	Metrics []string `yaml:"metrics"`
	// Host says how to run the implementation beside the sandbox.
	Host *Host `yaml:"host"`
	// Deploy says how to run it inside kind or an existing cluster.
	Deploy *Deployment `yaml:"deploy"`

	// Path is the file that the target came from. It is empty for a built-in target.
	Path string `yaml:"-"`

	source source
}

// Timers are the implementation's own time limits, which @slow scenarios wait out.
type Timers struct {
	// InstallTimeout is how long a CSV may stay Installing.
	InstallTimeout time.Duration `yaml:"installTimeout"`
	// RetryWindow is how long an InstallPlan's failing step is retried.
	RetryWindow time.Duration `yaml:"retryWindow"`
}

// KnownFailure is a scenario that the implementation is expected to fail, or a law that it is expected to break.
type KnownFailure struct {
	Scenario string `yaml:"scenario"`
	// Law is a law's id, perhaps with a clause. It takes the place of Scenario.
	Law      string `yaml:"law"`
	Reason   string `yaml:"reason"`
	Evidence string `yaml:"evidence"`
	// Intermittent says that the fault hangs on a race, so that a pass does not show it to be mended.
	Intermittent bool `yaml:"intermittent"`
	// Location is the "file:line" at which the entry starts.
	Location string `yaml:"-"`
}

// Host describes an implementation that runs as processes on this machine.
type Host struct {
	// LoopbackOnly refuses to start on a machine that has any other network interface. It is for
	// programs that listen on every interface.
	LoopbackOnly bool `yaml:"loopbackOnly"`
	// Manifests are applied, in order, before the processes start.
	Manifests []Manifests `yaml:"manifests"`
	// ServiceAccount is the "namespace/name" whose rights the processes get. Without it they are
	// cluster administrators.
	ServiceAccount string    `yaml:"serviceAccount"`
	Ports          []Port    `yaml:"ports"`
	Processes      []Process `yaml:"processes"`
}

// Manifests is one source of Kubernetes objects. Exactly one field is set.
type Manifests struct {
	// Path is a file, relative to the target file.
	Path string `yaml:"path"`
	// Command prints the objects.
	Command []string `yaml:"command"`
}

// Port asks for a free loopback port.
type Port struct {
	// Name is the variable that holds the port's number.
	Name string `yaml:"name"`
	// Service, as "namespace/name:port", has its traffic sent to this port.
	Service string `yaml:"service"`
}

// Process is one program of the implementation.
type Process struct {
	Name    string            `yaml:"name"`
	Command []string          `yaml:"command"`
	Env     map[string]string `yaml:"env"`
	// UnsetEnv names variables that the program must not inherit.
	UnsetEnv []string `yaml:"unsetEnv"`
	// RestartOnSuccess starts the program again when it exits with status 0, as a pod would be.
	RestartOnSuccess bool `yaml:"restartOnSuccess"`
}

// IsNone reports whether s is the built-in target None, and not a file that has its name.
func (s *Spec) IsNone() bool { return s.Path == "" && s.Name == None }

// defaults holds upstream's conventions, which a file overrides key by key.
func defaults() Spec {
	return Spec{
		GlobalCatalogNamespace: "olm",
		Profiles:               []string{"core"},
		Timers:                 Timers{InstallTimeout: 5 * time.Minute, RetryWindow: time.Minute},
		TimeScale:              1,
	}
}
