package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/olmconform/olmconform/internal/report"
	"github.com/olmconform/olmconform/internal/report/render"
)

func newCompareCommand() *cobra.Command {
	var format string
	var all bool
	command := &cobra.Command{
		Use:   "compare REPORT REPORT...",
		Short: "Set reports side by side",
		Long:  "Set reports side by side. Each is a report.json, or the folder that holds one.",
		Example: `  olmconform compare reference/report.json mine/report.json
  olmconform compare before after --all --format markdown`,
		Args: cobra.MinimumNArgs(2),
		RunE: func(command *cobra.Command, paths []string) error {
			reports := make([]*report.Report, len(paths))
			for i, path := range paths {
				var err error
				if reports[i], err = report.Read(path); err != nil {
					return err
				}
			}
			switch comparison := render.Compare(reports, all); format {
			case "text":
				comparison.PrintText(command.OutOrStdout())
			case "markdown":
				comparison.PrintMarkdown(command.OutOrStdout())
			default:
				return fmt.Errorf("--format is text or markdown, not %q", format)
			}
			return nil
		},
	}
	command.Flags().StringVar(&format, "format", "text", "text or markdown")
	command.Flags().BoolVar(&all, "all", false, "also list the bugs and scenarios on which the reports agree")
	complete(command, "format", cobra.ShellCompDirectiveNoFileComp, "text", "markdown")
	return command
}
