package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/olmconform/olmconform/internal/report"
	"github.com/olmconform/olmconform/internal/report/render"
)

func newCompareCommand() *cobra.Command {
	var format string
	var all, failIfWorse bool
	command := &cobra.Command{
		Use:   "compare REPORT REPORT...",
		Short: "Set reports side by side",
		Long:  "Set reports side by side. Each is a report.json, or the folder that holds one.",
		Example: `  olmconform compare reference/report.json mine/report.json
  olmconform compare before after --all --format markdown
  olmconform compare before after --fail-if-worse`,
		Args: cobra.MinimumNArgs(2),
		RunE: func(command *cobra.Command, paths []string) error {
			reports := make([]*report.Report, len(paths))
			for i, path := range paths {
				var err error
				if reports[i], err = report.Read(path); err != nil {
					return err
				}
			}
			comparison := render.Compare(reports, all)
			switch format {
			case "text":
				comparison.PrintText(command.OutOrStdout())
			case "markdown":
				comparison.PrintMarkdown(command.OutOrStdout())
			case "json":
				if err := comparison.PrintJSON(command.OutOrStdout()); err != nil {
					return err
				}
			default:
				return fmt.Errorf("--format is text, markdown or json, not %q", format)
			}
			if failIfWorse && len(comparison.Worse) > 0 {
				return errFailed
			}
			return nil
		},
	}
	command.Flags().StringVar(&format, "format", "text", "text, markdown or json")
	command.Flags().BoolVar(&failIfWorse, "fail-if-worse", false,
		"exit with 1 if a scenario fares worse in the last report than in the first")
	command.Flags().BoolVar(&all, "all", false, "also list the bugs and scenarios on which the reports agree")
	complete(command, "format", cobra.ShellCompDirectiveNoFileComp, "text", "markdown", "json")
	return command
}
