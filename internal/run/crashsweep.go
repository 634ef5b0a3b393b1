package run

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/olmconform/olmconform/internal/bed/fault"
	"github.com/olmconform/olmconform/internal/bed/testbed"
	"github.com/olmconform/olmconform/internal/report"
	"github.com/olmconform/olmconform/internal/spec/scenario"
)

// maxSweptWrites ends the sweep of a target that never stops writing.
const maxSweptWrites = 1000

// sweep runs each scenario again and again, and kills the target once in each run: after its
// CrashFrom-th write, then CrashStride writes later, and so on, until a run ends before that write comes.
func (s Session) sweep(ctx context.Context, bed *testbed.Bed) ([]report.Scenario, error) {
	var results []report.Scenario
	for _, swept := range s.Scenarios {
		for write, killed := s.CrashFrom, true; killed; write += s.CrashStride {
			if write > maxSweptWrites {
				return results, fmt.Errorf("%s: the target made over %d writes, which is too many to sweep", swept.ID, maxSweptWrites)
			}
			result, hit, err := s.runWithCrash(ctx, bed, swept, write)
			if err != nil {
				return results, err
			}
			if killed = hit; !killed {
				result.Name = swept.Name + fmt.Sprintf(" (not killed: it took fewer than %d writes)", write)
			}
			results = append(results, result)
		}
	}
	return results, nil
}

// runWithCrash also reports whether the target got as far as the write, and so was killed.
func (s Session) runWithCrash(ctx context.Context, bed *testbed.Bed, swept scenario.Scenario, write int) (report.Scenario, bool, error) {
	swept.ID += fmt.Sprintf("/write-%d", write)
	swept.Name += fmt.Sprintf(" (killed after write %d)", write)
	swept.Tags = append(slices.Clone(swept.Tags), scenario.Exclusive)

	// The crash is over before the next run starts, however late in this one it comes.
	var crashing sync.Mutex
	var over, killed bool
	var restartErr error
	crash := func() {
		crashing.Lock()
		defer crashing.Unlock()
		if !over {
			bed.Host.Kill()
			killed, restartErr = true, bed.Host.Start()
		}
	}
	// A target that starts looks at every namespace, so those of earlier runs would slow each later one.
	job := Job{Scenario: swept, DeletesNamespaces: true, Before: func(token string) func() {
		// The target dies after the write has been made, and before it learns so.
		rule := fault.Rule{Verbs: fault.Writes, Scope: token, Nth: write, Action: fault.LoseReply, BeforeLoss: crash}
		armed := bed.Host.Faults.Inject(rule)
		return func() {
			armed.Lift()
			crashing.Lock()
			defer crashing.Unlock()
			over = true
		}
	}}
	results, err := Run(ctx, bed, []Job{job}, s.Options)
	if err := errors.Join(err, restartErr); err != nil {
		return report.Scenario{}, false, err
	}
	return results[0], killed, nil
}
