package check

import (
	"context"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/olmconform/olmconform/internal/report"
	"github.com/olmconform/olmconform/internal/run"
	"github.com/olmconform/olmconform/internal/spec/scenario"
)

// NeedsCluster reports whether one of a plan's scenarios installs anything.
func NeedsCluster(s scenario.Scenario) bool { return s.Has(scenario.Exclusive) }

// Screen returns the results that need no cluster: those of the selected validations, and skips for the scenarios that cannot
// be checked or that a failed validation makes pointless.
func (p *Plan) Screen(ctx context.Context, selected []scenario.Scenario) []report.Scenario {
	static := slices.DeleteFunc(slices.Clone(selected), NeedsCluster)
	results := make([]report.Scenario, len(static))
	var running errgroup.Group
	running.SetLimit(runtime.NumCPU())
	for i, s := range static {
		running.Go(func() error { results[i] = run.WithoutCluster(ctx, s); return nil })
	}
	_ = running.Wait() // Each result has its own failure.

	failed := map[string]bool{}
	for _, result := range results {
		failed[result.ID] = result.Status == report.Failed
	}
	for _, s := range selected {
		needs := p.needs[s.ID]
		if i := slices.IndexFunc(needs, func(id string) bool { return failed[id] }); i >= 0 {
			results = append(results, run.Skipped(s, "not tried, since "+needs[i]+" failed"))
		} else if why := p.obstacles[s.ID]; why != "" {
			results = append(results, run.Skipped(s, "not checkable: "+why))
		}
	}
	return results
}
