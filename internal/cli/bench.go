package cli

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/olmconform/olmconform/internal/bed/target"
	"github.com/olmconform/olmconform/internal/commands/bench"
)

type benchFlags struct {
	targets, workloads []string
	sizes              map[string]*[]int
	reportDir          string
	options            bench.Options
}

func newBenchCommand() *cobra.Command {
	f := benchFlags{sizes: map[string]*[]int{}}
	command := &cobra.Command{
		Use:   "bench",
		Short: "Measure the speed, scale and cost of implementations, side by side",
		Long: `bench runs each workload at each of its sizes, for each target on a fresh sandbox, and prints a
table. The exit status is 1 if a target left stragglers or ended during a workload.`,
		Example: `  olmconform bench --target reference --target mine.yaml --report-dir report
  olmconform bench --workload fan-out --fan-out 10,50`,
		Args: cobra.NoArgs,
		RunE: f.run,
	}
	flags := command.Flags()
	var names []string
	for _, workload := range bench.Workloads() {
		names = append(names, workload.Name)
		usage := fmt.Sprintf("`sizes` of the %s workload, in %s", workload.Name, workload.Size)
		f.sizes[workload.Name] = flags.IntSlice(workload.Name, workload.DefaultSizes, usage)
	}
	flags.StringArrayVar(&f.targets, "target", []string{target.Reference}, "reference or a target file; repeat it to compare")
	flags.StringSliceVar(&f.workloads, "workload", names, "`names` of the workloads to run")
	flags.StringToIntVar(&f.options.FanOutLimits, "fan-out-limit", nil, "leave out a target's fan-outs above a size, as `NAME=SIZE`")
	flags.DurationVar(&f.options.Patience, "patience", 5*time.Minute, "how long without progress makes the rest stragglers")
	flags.DurationVar(&f.options.Idle, "idle", time.Minute, "how long the cost workload observes an idle target")
	flags.IntVar(&f.options.Repeat, "repeat", 1, "run every case this many times, in rounds, and report medians")
	flags.StringVar(&f.reportDir, "report-dir", "", "`folder` for bench.json, bench.png and logs")
	complete(command, "workload", cobra.ShellCompDirectiveNoFileComp, names...)
	return command
}

func (f *benchFlags) complete(command *cobra.Command) (bench.Options, error) {
	options := f.options
	options.Progress, options.Sizes = command.ErrOrStderr(), map[string][]int{}
	for _, name := range f.workloads {
		sizes, known := f.sizes[name]
		if !known {
			return options, fmt.Errorf("there is no workload %q; they are %s", name, strings.Join(slices.Sorted(maps.Keys(f.sizes)), ", "))
		}
		options.Sizes[name] = *sizes
	}
	for name := range f.sizes {
		if command.Flags().Changed(name) && !slices.Contains(f.workloads, name) {
			return options, fmt.Errorf("--%s sizes a workload that --workload leaves out", name)
		}
	}
	for _, name := range f.targets {
		spec, err := target.Load(name)
		if err != nil {
			return options, err
		}
		options.Targets = append(options.Targets, spec)
	}
	if f.reportDir != "" {
		options.LogDir = filepath.Join(f.reportDir, "logs")
	}
	return options, options.Validate()
}

func (f *benchFlags) run(command *cobra.Command, _ []string) error {
	if f.reportDir != "" {
		if err := bench.Remove(f.reportDir); err != nil {
			return fmt.Errorf("--report-dir: %w", err)
		}
	}
	options, err := f.complete(command)
	if err != nil {
		return err
	}
	if err := prepareFolder("--report-dir", f.reportDir); err != nil {
		return err
	}
	results, err := bench.Run(command.Context(), options)
	// What a long run measured before it was interrupted is still worth having.
	if len(results.Cases) > 0 {
		err = errors.Join(err, results.PrintTable(command.OutOrStdout()))
		if f.reportDir != "" {
			err = errors.Join(err, results.Write(f.reportDir))
		}
	}
	if err == nil && results.Failed() {
		return errFailed
	}
	return unavailable(err)
}
