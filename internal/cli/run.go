package cli

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	"al.essio.dev/pkg/shellescape"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/olmconform/olmconform/internal/bed/cluster"
	"github.com/olmconform/olmconform/internal/bed/target"
	"github.com/olmconform/olmconform/internal/run"
	"github.com/olmconform/olmconform/internal/spec/scenario"
	"github.com/olmconform/olmconform/steps"
)

const (
	randomSeed = "random"
	maxRepeat  = 1000
)

type runFlags struct {
	sessionFlags
	selection   scenario.Selection
	repeat      int
	shuffle     string
	shard       string
	upgradeFrom string
	crashStride int
	crashFrom   int
}

func newRunCommand() *cobra.Command {
	var f runFlags
	command := &cobra.Command{
		Use:   "run [PATH...]",
		Short: "Run the shipped scenarios, or those in feature files and folders",
		Example: `  olmconform run                                  # the reference, on the sandbox
  olmconform run --tags @founding                 # the five founding bugs alone
  olmconform run --target mine.yaml --slow --report-dir report
  olmconform run --cluster existing --kubeconfig cluster.yaml --image-repo registry.example/olmconform
  olmconform run --target new.yaml --upgrade-from old.yaml
  olmconform run my.feature --repeat 20 --shuffle`,
		RunE: func(command *cobra.Command, paths []string) error {
			session, err := f.plan(command, paths)
			if err != nil {
				return err
			}
			return conduct(command, session)
		},
	}
	f.register(command)
	registerSelection(command, &f.selection)
	flags := command.Flags()
	flags.BoolVar(&f.selection.Slow, "slow", false, "also run the @slow scenarios, which wait out the target's own timers")
	flags.BoolVar(&f.selection.Exclusive, "exclusive", false,
		"also run the @exclusive scenarios, which others could notice (default true, but false on an existing cluster)")
	flags.BoolVar(&f.options.Laws, "laws", true, "also judge each scenario by the laws, which must hold whatever it does")
	flags.BoolVar(&f.options.WaitForRest, "wait-for-rest", false, "let the target come to rest before each When step")
	flags.IntVar(&f.repeat, "repeat", 1, "run each scenario this many times; mixed results are flaky")
	flags.StringVar(&f.shuffle, "shuffle", "", "run in random order; --shuffle=`SEED` repeats an order")
	flags.Lookup("shuffle").NoOptDefVal = randomSeed
	flags.StringVar(&f.shard, "shard", "", "run part `I/N` of the selection, such as 2/3; \"merge\" joins the parts' reports")
	flags.StringVar(&f.upgradeFrom, "upgrade-from", "",
		"the `target` that does each scenario's set-up, before the one under test takes over; selects @hand-over by default")
	f.registerCrashSweep(command)
	return command
}

func registerSelection(command *cobra.Command, selection *scenario.Selection) {
	command.Flags().StringVar(&selection.Tags, "tags", "", "tag `expression`, such as '@core and not (@catalogs or @slow)'")
	command.Flags().StringSliceVar(&selection.Profiles, "profile", nil, "only these profiles: "+strings.Join(scenario.Profiles, ", "))
	complete(command, "profile", cobra.ShellCompDirectiveNoFileComp, scenario.Profiles...)
}

// plan checks all of the input, so that no mistake in it costs the start of a cluster.
func (f *runFlags) plan(command *cobra.Command, paths []string) (run.Session, error) {
	session, err := f.session(command)
	if err != nil {
		return session, err
	}
	if f.repeat < 1 || f.repeat > maxRepeat {
		return session, fmt.Errorf("--repeat must be between 1 and %d", maxRepeat)
	}
	session.Repeat = f.repeat
	if session.Seed, err = parseSeed(f.shuffle); err != nil {
		return session, err
	}
	if !command.Flags().Changed("exclusive") {
		f.selection.Exclusive = session.Bed.Cluster != cluster.Existing
	}
	if err := f.planCrashSweep(command, &session, paths); err != nil {
		return session, err
	}
	if err := f.planHandOver(&session, paths); err != nil {
		return session, fmt.Errorf("--upgrade-from: %w", err)
	}
	session.Rerun = rerunCommand(command.Flags(), paths)
	if err := session.Select(paths, f.selection, steps.Lint); err != nil || !command.Flags().Changed("shard") {
		return session, err
	}
	index, count, err := parseShard(f.shard)
	if err == nil {
		err = session.KeepPart(index, count)
	}
	return session, err
}

func (f *runFlags) planHandOver(session *run.Session, paths []string) (err error) {
	if f.upgradeFrom == "" {
		return nil
	}
	if session.CrashStride > 0 {
		return errors.New("it cannot be part of a crash sweep")
	}
	if f.selection.Tags == "" && len(paths) == 0 {
		f.selection.Tags = scenario.HandOver
		if len(f.selection.Profiles) == 0 {
			f.selection.Profiles = scenario.Profiles
		}
	}
	session.Bed.UpgradeFrom, err = target.Load(f.upgradeFrom)
	return err
}

func parseShard(text string) (index, count int, err error) {
	before, after, _ := strings.Cut(text, "/")
	index, indexErr := strconv.Atoi(before)
	count, countErr := strconv.Atoi(after)
	if indexErr != nil || countErr != nil || index < 1 || index > count {
		return 0, 0, fmt.Errorf("--shard takes I/N with I from 1 to N, as in --shard 2/3, not %q", text)
	}
	return index, count, nil
}

func parseSeed(text string) (*int64, error) {
	switch text {
	case "":
		return nil, nil
	case randomSeed:
		return new(rand.Int64N(1e9)), nil
	}
	seed, err := strconv.ParseInt(text, 10, 64)
	if err != nil {
		return nil, errors.New("--shuffle takes a whole number, as in --shuffle=42")
	}
	return &seed, nil
}

// runWords begins a command that keeps the flags that say where and against what, and drops those that say which.
func runWords(flags *pflag.FlagSet, dropped ...string) []string {
	words := []string{"olmconform", "run"}
	flags.Visit(func(flag *pflag.Flag) {
		if slices.Contains(dropped, flag.Name) || flag.Name == "report-dir" || flag.Name == "concurrency" {
			return
		}
		values := []string{flag.Value.String()}
		if list, ok := flag.Value.(pflag.SliceValue); ok {
			values = list.GetSlice()
		}
		for _, value := range values {
			words = append(words, "--"+flag.Name+"="+value)
		}
	})
	return words
}

func rerunCommand(flags *pflag.FlagSet, paths []string) func(scenario.Scenario) string {
	words := runWords(flags, "tags", "profile", "repeat", "shuffle", "shard")
	return func(s scenario.Scenario) string {
		own := []string{"--tags=" + scenario.IDPrefix + s.ID}
		if profile := s.Profile(); profile != "" && profile != scenario.Core {
			own = append(own, "--profile="+profile)
		}
		if len(paths) > 0 {
			own = append(own, "--", s.File)
		}
		return shellescape.QuoteCommand(slices.Concat(words, own))
	}
}
