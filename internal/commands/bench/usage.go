package bench

import (
	"context"
	"maps"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/procfs"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/olmconform/olmconform/internal/bed/fault"
)

const (
	// quietPeriod without a request means that a target has finished. It also refills client-go's
	// default bucket of 10 requests at 5 a second, so that no measurement pays for the one before.
	quietPeriod = 2 * time.Second
	// settleLimit ends the wait for a target that is never quiet.
	settleLimit = 30 * time.Second
)

// requests counts a target's API requests by verb and resource. Leases are left out: they are a
// heartbeat, not work.
type requests map[string]int

func (r *rig) requests() requests {
	counts, err := r.bed.Host.Audit.Requests()
	if err != nil {
		r.abort(err)
	}
	maps.DeleteFunc(counts, func(kind string, _ int) bool { return strings.HasSuffix(kind, " leases") })
	return counts
}

func (q requests) since(earlier requests) requests {
	added := requests{}
	for kind, count := range q {
		if count > earlier[kind] {
			added[kind] = count - earlier[kind]
		}
	}
	return added
}

func (q requests) total() (total int) {
	for _, count := range q {
		total += count
	}
	return total
}

// writes leaves out reviews, which are questions although they are posted.
func (q requests) writes() (writes int) {
	for kind, count := range q {
		verb, resource, _ := strings.Cut(kind, " ")
		if slices.Contains(fault.Writes, verb) && !strings.HasSuffix(resource, "reviews") {
			writes += count
		}
	}
	return writes
}

// recordRequests records a figure, and keeps the requests behind it for the JSON.
func (r *rig) recordRequests(name string, value float64, behind requests) {
	r.record(name, value, "")
	if r.result.Requests == nil {
		r.result.Requests = map[string]map[string]int{}
	}
	r.result.Requests[name] = behind
}

// settle waits until the target is quiet. Silence is not something that a watch reports.
func (r *rig) settle(ctx context.Context) error {
	count, changed := r.requests().total(), time.Now()
	_ = wait.PollUntilContextTimeout(ctx, quietPeriod/10, settleLimit, false, func(context.Context) (bool, error) {
		if now := r.requests().total(); now != count {
			count, changed = now, time.Now()
		}
		return time.Since(changed) >= quietPeriod, nil
	})
	return context.Cause(ctx)
}

// recordUsage records what the target's processes have used since they started, where /proc says.
func (r *rig) recordUsage() error {
	if runtime.GOOS != "linux" {
		return nil
	}
	var peakBytes uint64
	var cpuSeconds float64
	for _, pid := range r.bed.Host.PIDs() {
		process, err := procfs.NewProc(pid)
		if err != nil {
			return err
		}
		status, err := process.NewStatus()
		if err != nil {
			return err
		}
		stat, err := process.Stat()
		if err != nil {
			return err
		}
		peakBytes += status.VmHWM
		cpuSeconds += stat.CPUTime()
	}
	r.record("peak memory", float64(peakBytes)/(1<<20), "MiB")
	r.record("CPU", cpuSeconds, "s")
	return nil
}
