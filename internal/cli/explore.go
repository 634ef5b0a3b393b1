package cli

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"

	"al.essio.dev/pkg/shellescape"
	"github.com/spf13/cobra"

	"github.com/olmconform/olmconform/internal/commands/explore"
)

const maxActions = 1_000_000

func newExploreCommand() *cobra.Command {
	var f sessionFlags
	var explorer explore.Explorer
	command := &cobra.Command{
		Use:   "explore",
		Short: "Search for ways to break the laws, and write each as a feature",
		Long: `Runs random walks of what administrators and tenants do, and judges each by the laws. A walk that
breaks one is shrunk, and written as a feature file that "run" fails for the same target.

Exit status: 0 no finding; 1 a finding; otherwise as for "run".`,
		Example: `  olmconform explore --seed 1 --actions 2000 --out findings
  olmconform explore --target mine.yaml --out findings`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			f.options.ReportDir = cmp.Or(f.options.ReportDir, explorer.Out)
			session, err := f.session(command)
			switch {
			case err != nil:
				return err
			case explorer.Out == "":
				return errors.New("--out must name a folder for the findings")
			case explorer.Actions < 1 || explorer.Actions > maxActions:
				return fmt.Errorf("--actions must be between 1 and %d", maxActions)
			}
			if err := prepareFolder("--out", explorer.Out); err != nil {
				return err
			}
			if !command.Flags().Changed("seed") {
				explorer.Seed = rand.Int64N(1e9)
			}
			explorer.Progress = command.ErrOrStderr()
			words := runWords(command.Flags(), "seed", "actions", "out")
			explorer.Rerun = func(file string) string { return shellescape.QuoteCommand(slices.Concat(words, []string{"--", file})) }
			if err := explorer.Attach(&session); err != nil {
				return err
			}
			fmt.Fprintf(explorer.Progress, "Exploring with --seed %d\n", explorer.Seed)
			return conductSome(command, session, explorer.Walks())
		},
	}
	f.register(command)
	flags := command.Flags()
	flags.Int64Var(&explorer.Seed, "seed", 0, "the same seed gives the same walks (default a random one)")
	flags.IntVar(&explorer.Actions, "actions", 500, "how many actions the walks have in all")
	flags.StringVar(&explorer.Out, "out", "", "`folder` for the findings, and for the reports unless --report-dir is given")
	return command
}
