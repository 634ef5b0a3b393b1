package cli

import (
	"fmt"
	"io"
	"slices"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/olmconform/olmconform/internal/bed/target"
	"github.com/olmconform/olmconform/internal/commands/selfcheck"
	"github.com/olmconform/olmconform/internal/report/plain"
	"github.com/olmconform/olmconform/internal/run"
	"github.com/olmconform/olmconform/internal/spec/scenario"
	"github.com/olmconform/olmconform/steps"
)

func newSelfcheckCommand() *cobra.Command {
	var check selfcheck.Check
	var targetName string
	selection := scenario.Selection{Slow: true, Exclusive: true}
	command := &cobra.Command{
		Use:   "selfcheck [PATH...]",
		Short: "Prove that the scenarios can fail",
		Long: `Runs every scenario against no implementation, where it must fail. Beside that, saboteurs bring
known bugs' symptoms back into a good implementation's traffic: the scenarios that they name must
fail at the step that they name, while a control scenario passes.

PATH names feature files or folders to check instead of the shipped ones, such as an edited copy.`,
		Example: `  olmconform selfcheck
  olmconform selfcheck --tags @bz-1926893`,
		RunE: func(command *cobra.Command, paths []string) (err error) {
			if err := checkTimeScale(command, check.TimeScale); err != nil {
				return err
			}
			if check.Target, err = target.Load(targetName); err != nil {
				return err
			}
			if err := planSelfcheck(&check, paths, selection); err != nil {
				return err
			}
			check.Progress = command.ErrOrStderr()
			findings, err := check.Run(command.Context())
			if err != nil {
				return unavailable(err)
			}
			printFindings(command.OutOrStdout(), findings)
			if slices.ContainsFunc(findings, func(f selfcheck.Finding) bool { return len(f.Slips) > 0 }) {
				return errFailed
			}
			return nil
		},
	}
	registerSelection(command, &selection)
	command.Flags().StringVar(&targetName, "target", target.Reference,
		"the implementation to sabotage: reference, or a target file with host processes")
	command.Flags().Float64Var(&check.TimeScale, "time-scale", 0, "multiplies the deadlines under saboteurs (default the target's)")
	return command
}

func planSelfcheck(check *selfcheck.Check, paths []string, selection scenario.Selection) error {
	scenarios, err := run.Load(paths)
	if err != nil {
		return err
	}
	if err := steps.Lint(scenarios); err != nil {
		return err
	}
	if check.Selected, err = selection.Apply(scenarios); err != nil {
		return err
	}
	if check.Suite, err = run.Shipped(); err != nil {
		return err
	}
	check.Saboteurs, err = selfcheck.Saboteurs()
	return err
}

func printFindings(out io.Writer, findings []selfcheck.Finding) {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	for _, finding := range findings {
		verdict := fmt.Sprintf("caught by %d", finding.Caught)
		if len(finding.Slips) > 0 {
			verdict = "SLIPPED"
		}
		fmt.Fprintf(table, "%s\t%s\t%s\n", finding.ID, verdict, finding.Symptom)
	}
	table.Flush()
	for _, finding := range findings {
		for _, slip := range finding.Slips {
			fmt.Fprintln(out, plain.Line(finding.ID+": "+slip))
		}
	}
}
