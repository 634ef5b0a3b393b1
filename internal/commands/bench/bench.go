// Package bench puts any target through the same workloads, and measures how long it takes and what
// it costs. Like a scenario it sees only the Kubernetes API, plus the target's processes from outside.
package bench

import (
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/olmconform/olmconform/internal/bed/cluster"
	"github.com/olmconform/olmconform/internal/bed/target"
	"github.com/olmconform/olmconform/internal/bed/testbed"
	"github.com/olmconform/olmconform/internal/version"
)

// Workload is something to measure at one or more sizes.
type Workload struct {
	Name string
	// Size says what its sizes count.
	Size         string
	DefaultSizes []int
	// MinSize is the least that means anything.
	MinSize int
	// Plotted names the figure that is drawn against size, if any.
	Plotted string

	run func(ctx context.Context, r *rig, size int) error
}

// Workloads lists every workload in the order in which they run.
func Workloads() []Workload {
	return []Workload{
		{Name: "latency", Size: "trials", DefaultSizes: []int{7}, MinSize: 1, run: latency},
		{Name: "fan-out", Size: "namespaces", DefaultSizes: []int{10, 100, 1000}, MinSize: 1, Plotted: upgradeAll, run: fanOut},
		{Name: "catalog", Size: "packages", DefaultSizes: []int{60, 600}, MinSize: 1, Plotted: firstInstall, run: largeCatalog},
		{Name: "all-namespaces", Size: "namespaces", DefaultSizes: []int{100, 1000}, MinSize: 1, Plotted: copiedToAll, run: allNamespaces},
		{Name: "cost", Size: "unrelated objects", DefaultSizes: []int{0, 10000}, run: cost},
		{Name: "resolution", Size: "times the chains' length", DefaultSizes: []int{1}, MinSize: 1, run: resolution},
		{Name: "neighbours", Size: "namespaces with a hard catalog", DefaultSizes: []int{8}, MinSize: 1, run: neighbours},
		{Name: "churn", Size: "rounds", DefaultSizes: []int{20}, MinSize: 4, run: churn},
	}
}

// MaxSize is the largest size of any workload. The sandbox holds everything in memory.
const MaxSize = 100_000

// Options says what to measure.
type Options struct {
	Targets []*target.Spec
	// Sizes has the sizes of each workload that is to run.
	Sizes map[string][]int
	// FanOutLimits leaves out, for a target's name, the fan-outs above a size.
	FanOutLimits map[string]int
	// Patience is how long to wait with no progress before the rest count as stragglers.
	Patience time.Duration
	// Idle is how long a target that has nothing to do is observed.
	Idle time.Duration
	// Repeat is how many times each case runs.
	Repeat int
	// LogDir, if set, keeps the logs of each case's last run.
	LogDir   string
	Progress io.Writer
}

// Validate finds bad options before anything starts.
func (o Options) Validate() error {
	var names []string
	for _, spec := range o.Targets {
		switch {
		case spec.Host == nil:
			return fmt.Errorf("the target %s has no host section, so the sandbox has nothing to measure", spec.Name)
		case slices.Contains(names, spec.Name):
			return fmt.Errorf("two targets are named %s", spec.Name)
		}
		names = append(names, spec.Name)
	}
	for name := range o.FanOutLimits {
		if !slices.Contains(names, name) {
			return fmt.Errorf("the fan-out limit names %q, but the targets are %s", name, strings.Join(names, ", "))
		}
	}
	for _, workload := range Workloads() {
		for _, size := range o.Sizes[workload.Name] {
			if size < workload.MinSize || size > MaxSize {
				return fmt.Errorf("%s takes %d to %d %s, not %d", workload.Name, workload.MinSize, MaxSize, workload.Size, size)
			}
		}
	}
	switch {
	case o.Patience <= 0 || o.Idle <= 0:
		return errors.New("the patience and the idle time must be above zero")
	case o.Repeat < 1:
		return fmt.Errorf("each case must run at least once, not %d times", o.Repeat)
	case len(o.plan()) == 0:
		return errors.New("there is nothing to measure")
	}
	return nil
}

type job struct {
	workload Workload
	size     int
	target   *target.Spec
}

// plan has the targets take turns, so that a change in the machine's load meets them alike.
func (o Options) plan() []job {
	var jobs []job
	for _, workload := range Workloads() {
		for _, size := range slices.Compact(slices.Sorted(slices.Values(o.Sizes[workload.Name]))) {
			for _, spec := range o.Targets {
				if limit, limited := o.FanOutLimits[spec.Name]; workload.Name != "fan-out" || !limited || size <= limit {
					jobs = append(jobs, job{workload, size, spec})
				}
			}
		}
	}
	return jobs
}

// Run measures each case on a fresh sandbox. A case that goes wrong is recorded and the rest go on.
// If a sandbox cannot start or ctx ends, Run returns what it has with the error.
func Run(ctx context.Context, options Options) (*Results, error) {
	results := &Results{
		SchemaVersion: 1, Suite: version.String(), Started: time.Now().UTC(),
		Machine: Machine{OS: runtime.GOOS, Architecture: runtime.GOARCH, Cores: runtime.NumCPU()},
	}
	for _, spec := range options.Targets {
		if err := testbed.CheckSandbox(ctx, testbed.Options{Target: spec}); err != nil {
			return results, cluster.InputError{Err: err}
		}
		results.Targets = append(results.Targets, spec.Name)
	}
	var err error
	results.Cases, err = repeat(options, func(job job) (Case, error) { return measure(ctx, job, options) })
	return results, err
}
