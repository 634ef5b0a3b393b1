package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/olmconform/olmconform/internal/bed/cluster"
	"github.com/olmconform/olmconform/internal/run"
	"github.com/olmconform/olmconform/internal/spec/scenario"
)

const (
	crashSweepFlag = "crash-sweep"
	crashFromFlag  = "crash-from"
	// crashSweepTag marks what is swept when the user selects nothing else.
	crashSweepTag = "@crash-sweep"
)

func (f *runFlags) registerCrashSweep(command *cobra.Command) {
	command.Flags().IntVar(&f.crashStride, crashSweepFlag, 0,
		"repeat an install and an upgrade, or the scenarios selected, killing the target after its 1st, 2nd, ... write; "+
			"--crash-sweep=`N` tries every Nth")
	command.Flags().Lookup(crashSweepFlag).NoOptDefVal = "1"
	command.Flags().IntVar(&f.crashFrom, crashFromFlag, 1, "start the crash sweep at the `N`th write, to resume it or to share it out")
	for _, other := range []string{"repeat", "shuffle", "shard", "keep", "concurrency"} {
		command.MarkFlagsMutuallyExclusive(crashSweepFlag, other)
	}
}

// planCrashSweep turns a session into a sweep if the flag asks for one.
func (f *runFlags) planCrashSweep(command *cobra.Command, session *run.Session, paths []string) error {
	switch {
	case !command.Flags().Changed(crashSweepFlag) && command.Flags().Changed(crashFromFlag):
		return errors.New("--crash-from applies only to --crash-sweep")
	case !command.Flags().Changed(crashSweepFlag):
		return nil
	case f.crashStride < 1:
		return errors.New("--crash-sweep=N needs a number above 0")
	case f.crashFrom < 1:
		return errors.New("--crash-from needs a number above 0")
	case session.Bed.Cluster != cluster.Sandbox || session.Bed.Target.Host == nil:
		return errors.New("--crash-sweep needs a target that runs as host processes beside the sandbox")
	}
	session.CrashStride, session.CrashFrom = f.crashStride, f.crashFrom
	if len(paths) == 0 && f.selection.Tags == "" {
		f.selection.Tags = crashSweepTag
		f.selection.Profiles = scenario.Profiles
	}
	return nil
}
