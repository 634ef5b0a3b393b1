// Package reference is a small implementation of Operator Lifecycle Manager v0
// that satisfies this module's specification.
package reference

import (
	"log/slog"
	"os"
	"os/signal"
	"syscall"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	"k8s.io/klog/v2"
	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/olmconform/olmconform/internal/olm/podcommand"
	"github.com/olmconform/olmconform/internal/version"
	"github.com/olmconform/olmconform/reference/manifests"
)

const (
	defaultNamespace = "olm"
	defaultImage     = "olm-reference:latest"

	kubeconfigUsage = "kubeconfig file (default: $KUBECONFIG, ~/.kube/config, or the pod's ServiceAccount)"
	namespaceUsage  = "namespace of the controller and of the global catalogs"
	imageUsage      = "image that holds this program; ConfigMap catalogs and unpack Jobs run it"
)

// options are the flags of the run command.
type options struct {
	kubeconfig           string
	namespace            string
	image                string
	leaderElect          bool
	metricsAddress       string
	healthAddress        string
	packageServerAddress string
	verbosity            int
}

// Command returns the olm-reference command line.
func Command() *cobra.Command {
	root := &cobra.Command{
		Use:          "olm-reference",
		Short:        "A small implementation of Operator Lifecycle Manager v0",
		Version:      version.String(),
		SilenceUsage: true,
	}
	root.AddCommand(newRunCommand(), newManifestsCommand(), newPreflightCommand())
	for _, inPod := range []*cobra.Command{podcommand.ConfigMapServer(), podcommand.Serve(), podcommand.Bundle(), podcommand.Copy()} {
		inPod.Hidden = true // Only the pods that the controller makes run these.
		root.AddCommand(inPod)
	}
	return root
}

func newRunCommand() *cobra.Command {
	var opts options
	cmd := &cobra.Command{
		Use:   "run",
		Short: "Run the controller until it is interrupted",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			handler := slog.NewJSONHandler(cmd.ErrOrStderr(), &slog.HandlerOptions{Level: slog.Level(-opts.verbosity)})
			log := logr.FromSlogHandler(handler)
			ctrl.SetLogger(log)
			klog.SetLogger(log)

			ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
			defer stop()
			return run(ctx, opts, log)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&opts.kubeconfig, "kubeconfig", "", kubeconfigUsage)
	flags.StringVar(&opts.namespace, "namespace", defaultNamespace, namespaceUsage)
	flags.StringVar(&opts.image, "image", defaultImage, imageUsage)
	flags.BoolVar(&opts.leaderElect, "leader-elect", false, "reconcile only while holding the lease, so that replicas can stand by")
	flags.StringVar(&opts.metricsAddress, "metrics-address", "", "host:port for Prometheus metrics (default: off)")
	flags.StringVar(&opts.healthAddress, "health-address", "", "host:port for /healthz and /readyz (default: off)")
	flags.StringVar(&opts.packageServerAddress, "package-server-address", "", "host:port for packages.operators.coreos.com (default: off)")
	flags.IntVarP(&opts.verbosity, "verbosity", "v", 0, "log detail; 1 adds every write and retry")
	return cmd
}

func newManifestsCommand() *cobra.Command {
	var opts manifests.Options
	cmd := &cobra.Command{
		Use:     "manifests",
		Short:   "Print the manifests that deploy the controller",
		Example: "  olm-reference manifests --image REF | kubectl apply --server-side -f -",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return manifests.Write(cmd.OutOrStdout(), opts)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&opts.Namespace, "namespace", defaultNamespace, namespaceUsage)
	flags.StringVar(&opts.Image, "image", defaultImage, imageUsage)
	flags.IntVar(&opts.Replicas, "replicas", 1, "number of pods; one leads and the others stand by")
	return cmd
}
