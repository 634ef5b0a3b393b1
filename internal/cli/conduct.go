package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/spf13/cobra"

	"github.com/olmconform/olmconform/internal/bed/cluster"
	"github.com/olmconform/olmconform/internal/bed/testbed"
	"github.com/olmconform/olmconform/internal/report"
	"github.com/olmconform/olmconform/internal/report/plain"
	"github.com/olmconform/olmconform/internal/report/render"
	"github.com/olmconform/olmconform/internal/run"
)

// conduct runs a session with progress on stderr, writes its reports, prints its results on stdout,
// and returns the error that gives the exit status.
func conduct(command *cobra.Command, session run.Session) error {
	if err := prepareReportDir(session.Options.ReportDir); err != nil {
		return err
	}
	stderr := command.ErrOrStderr()
	if session.Seed != nil {
		fmt.Fprintf(stderr, "Shuffled with --shuffle=%d\n", *session.Seed)
	}
	progress := newProgress(stderr, len(session.Scenarios)*max(session.Repeat, 1))
	if session.CrashStride > 0 {
		progress.total = 0 // It shows only at the end.
	}
	session.Options.Progress = progress

	var published sync.Once
	var writeErr error
	publish := func(outcome run.Outcome) {
		published.Do(func() {
			progress.clear()
			if dir := session.Options.ReportDir; dir != "" {
				if writeErr = render.Write(dir, outcome.Report); writeErr == nil {
					fmt.Fprintln(stderr, "The reports are in", dir)
				}
			}
			printOutcome(command.OutOrStdout(), outcome, session.Bed.Target.Path)
		})
	}
	session.BeforeStop = func(ctx context.Context, bed *testbed.Bed, outcome run.Outcome) {
		publish(outcome)
		if session.Options.Keep && bed.Cluster.Kind() == cluster.Sandbox {
			fmt.Fprintf(stderr, "The sandbox stays until Ctrl-C. Its kubeconfig is %s\n", bed.Cluster.Kubeconfig())
			<-ctx.Done()
		}
	}
	outcome, err := session.Run(command.Context())
	if outcome.Report != nil {
		publish(outcome)
	}
	if err = errors.Join(err, writeErr); err != nil {
		return unavailable(err)
	}
	if outcome.Failed() {
		return errFailed
	}
	return nil
}

func printOutcome(out io.Writer, outcome run.Outcome, targetFile string) {
	for _, result := range outcome.Report.Scenarios {
		switch result.Status {
		case report.Failed, report.Flaky:
			render.PrintFailure(out, result)
		case report.KnownFailure, report.Skipped:
			fmt.Fprintln(out, plain.Line(fmt.Sprintf("%s: %s: %s", result.Status, result.ID, result.Reason)))
		}
		for _, warning := range result.Warnings {
			fmt.Fprintln(out, plain.Line(fmt.Sprintf("warning: %s: %s", result.ID, warning)))
		}
	}
	for _, entry := range outcome.Stale {
		fmt.Fprintf(out, "%s:%d: %s now passes; remove it from the known failures\n", targetFile, entry.Line, entry.Scenario)
	}
	render.PrintVerdicts(out, outcome.Report)
}
