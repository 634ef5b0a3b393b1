// Package host runs a target as processes beside the sandbox.
package host

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/rest"

	"github.com/olmconform/olmconform/internal/bed/fault"
	"github.com/olmconform/olmconform/internal/bed/process"
	"github.com/olmconform/olmconform/internal/bed/sandbox"
	"github.com/olmconform/olmconform/internal/bed/target"
	"github.com/olmconform/olmconform/internal/version"
)

// A process that may restart on success is taken for dead if it does so this often.
const maxRestarts = 10

// Host is a target that runs as processes beside the sandbox.
type Host struct {
	// Faults carries all of the target's traffic, and is nil if it is direct.
	Faults *fault.Proxy
	// Audit counts the target's requests, and is nil unless they are direct.
	Audit *sandbox.Audit

	box       *sandbox.Sandbox
	spec      *target.Spec
	dir       string
	programs  []target.Process
	variables map[string]string
	died      func(error)
	// config and proxyURL lead to the cluster, and applied holds the objects of the target's manifests.
	config   *rest.Config
	proxyURL string
	applied  []*unstructured.Unstructured
	// servers are the proxies.
	servers []*http.Server

	mu sync.Mutex
	// latest holds each program's last process, which is alive unless stopped is set.
	latest  map[string]*process.Process
	stopped bool
	// ended is set by Stop, after which the target never starts again.
	ended bool
}

// Version is what Go recorded of the build in the target's programs, if anything.
func (h *Host) Version() string {
	versions := sets.New[string]()
	for _, program := range h.programs {
		versions.Insert(version.OfProgram(program.Command[0]))
	}
	return strings.Join(sets.List(versions.Delete("")), ", ")
}

// Kill ends the target's processes with SIGKILL. They stay down until Start.
func (h *Host) Kill() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.stopped = true
	for _, running := range h.latest {
		running.Kill()
	}
}

// Start starts the target's processes unless they are running. It does not wait for them.
func (h *Host) Start() error {
	h.mu.Lock()
	defer h.mu.Unlock()
	if !h.stopped || h.ended {
		return nil
	}
	h.stopped = false
	for _, program := range h.programs {
		if err := h.launch(program, 0); err != nil {
			return err
		}
	}
	return nil
}

// PIDs returns the ids of the target's running processes.
func (h *Host) PIDs() []int {
	h.mu.Lock()
	defer h.mu.Unlock()
	var pids []int
	for _, program := range h.programs {
		if !h.stopped {
			pids = append(pids, h.latest[program.Name].PID())
		}
	}
	return pids
}

// launch is called with the lock held.
func (h *Host) launch(program target.Process, restarts int) error {
	running, err := h.box.Processes.Start(process.Command{
		Name: "target-" + program.Name,
		Args: program.Command,
		Env:  environment(os.Environ(), h.variables, program),
		Dir:  h.dir,
	})
	if err != nil {
		return err
	}
	h.latest[program.Name] = running
	go func() {
		<-running.Done()
		h.mu.Lock()
		defer h.mu.Unlock()
		switch {
		case h.stopped || h.latest[program.Name] != running:
		case running.Succeeded() && program.RestartOnSuccess && restarts < maxRestarts:
			if err := h.launch(program, restarts+1); err != nil {
				h.died(err)
			}
		default:
			h.died(running.ExitError())
		}
	}()
	return nil
}

// Stop ends the target for good, and its proxies.
func (h *Host) Stop() (err error) {
	h.mu.Lock()
	h.ended = true
	h.mu.Unlock()
	h.Kill()
	for _, server := range h.servers {
		err = errors.Join(err, server.Close())
	}
	return err
}

// Log returns the end of each process's log.
func (h *Host) Log(context.Context) []byte {
	h.mu.Lock()
	defer h.mu.Unlock()
	var all []byte
	for _, program := range h.programs {
		if running := h.latest[program.Name]; running != nil {
			all = fmt.Appendf(all, "==> %s <==\n%s", program.Name, running.Log())
		}
	}
	return all
}

// misleading are the variables that would send a target to another cluster, or past the proxy.
var misleading = []string{
	"KUBERNETES_SERVICE_HOST", "KUBERNETES_SERVICE_PORT", "KUBERNETES_MASTER",
	"HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "ALL_PROXY", "GRPC_PROXY",
}

// environment puts a program's own settings over the suite's, and those over the inherited ones.
func environment(inherited []string, variables map[string]string, program target.Process) []string {
	env := slices.DeleteFunc(inherited, func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(misleading, strings.ToUpper(name)) || slices.Contains(program.UnsetEnv, name)
	})
	for _, settings := range []map[string]string{variables, program.Env} {
		for name, value := range settings {
			env = append(env, name+"="+value)
		}
	}
	return env
}
