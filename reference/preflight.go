package reference

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/olmconform/olmconform/reference/internal/kube"
	"github.com/olmconform/olmconform/reference/internal/preflight"
)

func newPreflightCommand() *cobra.Command {
	var kubeconfig, namespace string
	cmd := &cobra.Command{
		Use:   "preflight",
		Short: "Say what the controller would adopt and change on a cluster, and what stands in the way",
		Long:  "It changes nothing. The exit status is 1 if anything stands in the way.",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			cfg, err := loadConfig(kubeconfig)
			if err != nil {
				return fmt.Errorf("loading the kubeconfig: %w", err)
			}
			server, err := client.New(cfg, client.Options{Scheme: kube.Scheme})
			if err != nil {
				return err
			}
			report, err := preflight.Survey(cmd.Context(), kube.NewClient(server, nil).Live, namespace)
			if err != nil {
				return fmt.Errorf("reading the cluster: %w", err)
			}
			if err := refuseOtherOLM(cmd.Context(), server, namespace); err != nil {
				report.Obstacles = append(report.Obstacles, err.Error())
			}
			if report.Print(cmd.OutOrStdout()); len(report.Obstacles) > 0 {
				return errors.New("the cluster is not ready to be taken over")
			}
			return nil
		},
	}
	cmd.Flags().StringVar(&kubeconfig, "kubeconfig", "", kubeconfigUsage)
	cmd.Flags().StringVar(&namespace, "namespace", defaultNamespace, namespaceUsage)
	return cmd
}
