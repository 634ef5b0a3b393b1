package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/olmconform/olmconform/steps"
)

func newStepsCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "steps",
		Short:   "Print the step vocabulary, with an example of each sentence",
		Example: "  olmconform steps | less",
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			_, err := fmt.Fprint(command.OutOrStdout(), steps.Reference())
			return err
		},
	}
}
