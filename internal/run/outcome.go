package run

import (
	"fmt"
	"slices"

	"github.com/olmconform/olmconform/internal/bed/target"
	"github.com/olmconform/olmconform/internal/report"
)

// merge folds the runs of one scenario into one result, which shows the first run that went wrong.
// Mixed results are flaky, never passed.
func merge(runs []report.Scenario) report.Scenario {
	if len(runs) == 1 {
		return runs[0]
	}
	count := map[report.Status]int{}
	for _, run := range runs {
		count[run.Status]++
	}
	merged := runs[max(0, slices.IndexFunc(runs, func(run report.Scenario) bool { return run.Breaches != nil }))]
	for _, status := range []report.Status{report.Skipped, report.Failed} {
		if i := slices.IndexFunc(runs, func(run report.Scenario) bool { return run.Status == status }); i >= 0 {
			merged = runs[i]
		}
	}
	merged.Breaches = slices.Clone(merged.Breaches)
	for _, run := range runs {
		for _, breach := range run.Breaches {
			merged.Breaches = addBreach(merged.Breaches, breach)
		}
	}
	// Runs that an interruption skipped would make a flake look rarer than it is.
	merged.Runs, merged.FailedRuns = len(runs)-count[report.Skipped], count[report.Failed]
	if count[report.Failed] > 0 && count[report.Passed] > 0 {
		merged.Status = report.Flaky
		merged.Reason = fmt.Sprintf("failed %d of %d runs: %s", merged.FailedRuns, merged.Runs, merged.Reason)
	}
	return merged
}

// applyKnownFailures marks the failures that the target expects, and the passes that it does
// not. A failure in set-up is not the one that was expected, and stays a failure.
func applyKnownFailures(results []report.Scenario, known []target.KnownFailure) {
	for _, entry := range known {
		i := slices.IndexFunc(results, func(result report.Scenario) bool { return result.ID == entry.Scenario })
		if i < 0 {
			continue
		}
		switch result := &results[i]; {
		case result.Status == report.Passed && entry.Intermittent:
			// Luck is not conformance.
			result.Status = report.KnownFailure
			result.Reason = fmt.Sprintf("passed this time, but fails intermittently: %s (%s)", entry.Reason, entry.Evidence)
		case result.Status == report.Passed:
			result.UnexpectedPass = true
			result.Reason = fmt.Sprintf("%s: %s now passes; remove it from the known failures", entry.Location, entry.Scenario)
		case result.FailedInSetup:
		case result.Status == report.Failed, result.Status == report.Flaky && entry.Intermittent:
			result.Status = report.KnownFailure
			result.Reason = fmt.Sprintf("%s (%s)", entry.Reason, entry.Evidence)
		}
	}
}
