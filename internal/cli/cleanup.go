package cli

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/olmconform/olmconform/internal/bed/cluster"
	"github.com/olmconform/olmconform/internal/bed/existing"
	"github.com/olmconform/olmconform/internal/bed/kind"
	"github.com/olmconform/olmconform/internal/world"
)

func newCleanupCommand() *cobra.Command {
	var where, kubeconfig, runID string
	command := &cobra.Command{
		Use:   "cleanup",
		Short: "Remove what an interrupted or kept run left",
		Long: `On an existing cluster, cleanup deletes the objects that carry a run's label, what the
implementation made for them, and a target that the run deployed. With --cluster kind it deletes the
clusters that runs created. Without --run it does so for every run, also one that is still going.`,
		Example: `  olmconform cleanup --kubeconfig ~/.kube/staging
  olmconform cleanup --cluster kind`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			if command.Flags().Changed("run") && !world.IsRunID(runID) {
				return fmt.Errorf("--run: %q is not a run's id; the label %s holds it", runID, cluster.RunLabel)
			}
			switch cluster.Kind(where) {
			case cluster.Existing:
				return cleanExisting(command.Context(), kubeconfig, runID, command.OutOrStdout())
			case cluster.KinD:
				if kubeconfig != "" {
					return errors.New("--kubeconfig applies only to --cluster existing")
				}
				return unavailable(kind.Remove(command.Context(), runID, command.OutOrStdout()))
			}
			return fmt.Errorf("--cluster must be existing or kind, not %q; a sandbox leaves nothing", where)
		},
	}
	command.Flags().StringVar(&where, "cluster", string(cluster.Existing), "what to clean: existing or kind")
	command.Flags().StringVar(&kubeconfig, "kubeconfig", "", "the existing cluster's kubeconfig `file`")
	command.Flags().StringVar(&runID, "run", "", "`id` of the one run to clean up after")
	complete(command, "cluster", cobra.ShellCompDirectiveNoFileComp, string(cluster.Existing), string(cluster.KinD))
	return command
}

func cleanExisting(ctx context.Context, kubeconfig, runID string, out io.Writer) error {
	c, err := existing.Open(kubeconfig, nil)
	if err != nil {
		return err
	}
	// Scenarios' objects go first, while the target is there to remove its finalizers.
	if err := world.Sweep(ctx, c.RESTConfig(), runID); err != nil {
		return unavailable(err)
	}
	if err := c.Uninstall(ctx, runID, out); err != nil {
		return unavailable(err)
	}
	whose := "any run"
	if runID != "" {
		whose = "run " + runID
	}
	fmt.Fprintf(out, "Nothing of %s is left on the cluster at %s\n", whose, c.RESTConfig().Host)
	return nil
}
