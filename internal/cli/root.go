// Package cli is the command line of olmconform.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	"k8s.io/klog/v2"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/olmconform/olmconform/internal/bed/cluster"
	"github.com/olmconform/olmconform/internal/version"
)

// The exit statuses.
const (
	exitFailed       = 1
	exitBadInput     = 2
	exitUnavailable  = 3
	exitInconclusive = 4
	exitInterrupted  = 130
)

// exitError ends the program with a status. Any other error is bad input.
type exitError struct {
	status int
	// err is nil when the output has already said what went wrong.
	err error
}

func (e exitError) Error() string { return fmt.Sprint(e.err) }
func (e exitError) Unwrap() error { return e.err }

// errFailed says that the command ran, and that its output shows a failure.
var errFailed = exitError{status: exitFailed}

// unavailable gives an error from bringing up or using a test bed its exit status.
func unavailable(err error) error {
	if _, input := errors.AsType[cluster.InputError](err); input || err == nil {
		return err
	}
	return exitError{status: exitUnavailable, err: err}
}

// Main runs the command line of this process, and returns its exit status.
func Main() int {
	// The Kubernetes libraries log retries and deprecations that are no concern of the user's.
	klog.SetLogger(logr.Discard())
	ctrllog.SetLogger(logr.Discard())
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	// A second signal ends the program without waiting for the clean-up.
	context.AfterFunc(ctx, stop)
	return execute(ctx, os.Args[1:], os.Stdout, os.Stderr)
}

func execute(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	root := newRootCommand()
	root.SetArgs(args)
	root.SetOut(stdout)
	root.SetErr(stderr)
	err := root.ExecuteContext(ctx)
	if err == nil {
		return 0
	}
	exit, ok := errors.AsType[exitError](err)
	if !ok {
		exit = exitError{status: exitBadInput, err: err}
	}
	if exit.err == nil {
		return exit.status
	}
	fmt.Fprintln(stderr, "olmconform:", err)
	if ctx.Err() != nil {
		return exitInterrupted
	}
	return exit.status
}

func newRootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "olmconform",
		Short: "Judge an implementation of Operator Lifecycle Manager v0",
		Long: `olmconform runs an executable specification of Operator Lifecycle Manager v0 against any
implementation, and says which documented behaviours hold and which known bugs are present.

Exit status: 0 all passed, known failures aside; 1 some failed; 2 bad input; 3 the cluster, the
target or the suite itself could not be brought up, or did not last; 4 nothing failed, but scenarios
that matter could not be judged; 130 interrupted.`,
		Version:       version.String(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetFlagErrorFunc(func(command *cobra.Command, err error) error {
		return fmt.Errorf("%w; see %s --help", err, command.CommandPath())
	})
	root.AddCommand(
		newRunCommand(),
		newListCommand(),
		newStepsCommand(),
		newExploreCommand(),
		newCheckCommand(),
		newMergeCommand(),
		newCompareCommand(),
		newSelfcheckCommand(),
		newSandboxCommand(),
		newBenchCommand(),
		newImagesCommand(),
		newCleanupCommand(),
	)
	return root
}
