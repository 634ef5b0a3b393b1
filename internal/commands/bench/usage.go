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

// usage is what the target's processes hold, and have used since they started.
type usage struct{ residentMiB, peakMiB, cpuSeconds float64 }

// usage is nil where there is no /proc to say.
func (r *rig) usage() (*usage, error) {
	if runtime.GOOS != "linux" {
		return nil, nil
	}
	var used usage
	for _, pid := range r.bed.Host.PIDs() {
		process, err := procfs.NewProc(pid)
		if err != nil {
			return nil, err
		}
		status, err := process.NewStatus()
		if err != nil {
			return nil, err
		}
		stat, err := process.Stat()
		if err != nil {
			return nil, err
		}
		used.residentMiB += float64(status.VmRSS) / (1 << 20)
		used.peakMiB += float64(status.VmHWM) / (1 << 20)
		used.cpuSeconds += stat.CPUTime()
	}
	return &used, nil
}

func (r *rig) recordUsage() error {
	used, err := r.usage()
	if used != nil {
		r.record("peak memory", used.peakMiB, "MiB")
		r.record("CPU", used.cpuSeconds, "s")
	}
	return err
}
