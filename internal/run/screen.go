package run

import (
	"context"
	"time"

	"github.com/olmconform/olmconform/internal/report"
	"github.com/olmconform/olmconform/internal/spec/scenario"
	"github.com/olmconform/olmconform/internal/world"
)

// WithoutCluster runs a scenario whose steps touch no cluster.
func WithoutCluster(ctx context.Context, s scenario.Scenario) report.Scenario {
	record, w := newRecord(s), &world.World{Started: time.Now()}
	if ctx.Err() != nil {
		record.interrupted()
		return record.result
	}
	executor{}.runSteps(ctx, w, record)
	record.result.Seconds, record.result.Warnings = seconds(time.Since(w.Started)), w.Warnings
	return record.result
}

// Skipped is the result of a scenario that is not to be run.
func Skipped(s scenario.Scenario, reason string) report.Scenario {
	result := newRecord(s).result
	result.Status, result.Reason = report.Skipped, reason
	return result
}
