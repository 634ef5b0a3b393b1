package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/olmconform/olmconform/internal/report"
	"github.com/olmconform/olmconform/internal/report/plain"
	"github.com/olmconform/olmconform/internal/run"
	"github.com/olmconform/olmconform/internal/spec/scenario"
	"github.com/olmconform/olmconform/steps"
)

func newListCommand() *cobra.Command {
	selection := scenario.Selection{Slow: true, Exclusive: true}
	var asJSON bool
	command := &cobra.Command{
		Use:   "list [PATH...]",
		Short: "List the shipped scenarios, or check and list those in feature files",
		Example: `  olmconform list --tags @bz-1749031
  olmconform list --profile beyond --json
  olmconform list my.feature`,
		RunE: func(command *cobra.Command, paths []string) error {
			all, err := run.Load(paths)
			if err != nil {
				return err
			}
			if err := steps.Lint(all); err != nil {
				return err
			}
			selected, err := selection.Apply(all)
			if err != nil {
				return err
			}
			if !asJSON {
				return printScenarios(command.OutOrStdout(), selected)
			}
			encoder := json.NewEncoder(command.OutOrStdout())
			encoder.SetIndent("", "  ")
			return encoder.Encode(report.Entries(selected))
		},
	}
	registerSelection(command, &selection)
	command.Flags().BoolVar(&asJSON, "json", false, `print the report's "scenarios" array, without results`)
	return command
}

func printScenarios(out io.Writer, scenarios []scenario.Scenario) error {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	for _, s := range scenarios {
		tags := slices.DeleteFunc(slices.Clone(s.Tags), func(tag string) bool { return strings.HasPrefix(tag, scenario.IDPrefix) })
		fmt.Fprintf(table, "%s\t%s (%s)\n", plain.Line(s.ID), plain.Line(s.Name), plain.Line(strings.Join(tags, " ")))
	}
	return table.Flush()
}
