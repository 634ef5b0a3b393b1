package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/olmconform/olmconform/internal/bed/cluster"
	"github.com/olmconform/olmconform/internal/bed/testbed"
	"github.com/olmconform/olmconform/internal/report"
	"github.com/olmconform/olmconform/internal/report/render"
	"github.com/olmconform/olmconform/internal/run"
	"github.com/olmconform/olmconform/internal/spec/scenario"
)

// conduct runs a session with progress on stderr, publishes its report, and returns the error that
// gives the exit status.
func conduct(command *cobra.Command, session run.Session) error {
	if session.CrashStride > 0 {
		return conductSome(command, session, 0)
	}
	return conductSome(command, session, len(session.Scenarios)*max(session.Repeat, 1))
}

// conductSome is conduct for a number of runs, which is zero if it shows only at the end.
func conductSome(command *cobra.Command, session run.Session, runs int) error {
	if err := prepareFolder("--report-dir", session.Options.ReportDir); err != nil {
		return err
	}
	stderr := command.ErrOrStderr()
	if session.Seed != nil {
		fmt.Fprintf(stderr, "Shuffled with --shuffle=%d\n", *session.Seed)
	}
	progress := newProgress(stderr, runs)
	session.Options.Progress = progress
	if screen := session.Screen; screen != nil {
		session.Screen = func(ctx context.Context, selected []scenario.Scenario) []report.Scenario {
			screened := screen(ctx, selected)
			progress.total -= len(screened)
			return screened
		}
	}

	var writeErr error
	amend := session.Judged
	session.Judged = func(ctx context.Context, bed *testbed.Bed, r *report.Report) {
		if amend != nil {
			amend(ctx, bed, r)
		}
		progress.clear()
		writeErr = publish(command, r, session.Options.ReportDir)
		if session.Options.Keep && bed != nil && bed.Cluster.Kind() == cluster.Sandbox && r.Error == "" {
			fmt.Fprintf(stderr, "The sandbox stays until Ctrl-C. Its kubeconfig is %s\n", bed.Cluster.Kubeconfig())
			<-ctx.Done()
		}
	}
	r, err := session.Run(command.Context())
	if err = errors.Join(err, writeErr); err != nil {
		return unavailable(err)
	}
	return verdict(command, r)
}

// publish writes the reports to dir, if there is one, and prints the results on stdout.
func publish(command *cobra.Command, r *report.Report, dir string) (err error) {
	if dir != "" {
		if err = render.Write(dir, r); err == nil {
			fmt.Fprintln(command.ErrOrStderr(), "The reports are in", dir)
		}
	}
	render.Print(command.OutOrStdout(), r)
	return err
}

const allowSkipsFlag = "allow-skips"

func registerAllowSkips(command *cobra.Command) {
	command.Flags().Bool(allowSkipsFlag, false, "exit with 0, not 4, when nothing failed but scenarios that matter could not be judged")
}

// verdict returns the error that gives the exit status of a run that lasted.
func verdict(command *cobra.Command, r *report.Report) error {
	allowed, err := command.Flags().GetBool(allowSkipsFlag)
	switch why := r.Inconclusive(); {
	case r.Failed():
		return errFailed
	case why != "" && !allowed:
		return exitError{status: exitInconclusive, err: fmt.Errorf("nothing failed, but %s; --%s accepts that", why, allowSkipsFlag)}
	}
	return err
}
