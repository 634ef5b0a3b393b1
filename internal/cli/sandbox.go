package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/olmconform/olmconform/internal/bed/sandbox"
	"github.com/olmconform/olmconform/internal/bed/target"
	"github.com/olmconform/olmconform/internal/bed/testbed"
)

func newSandboxCommand() *cobra.Command {
	var kubeconfig, targetName string
	var options testbed.Options
	command := &cobra.Command{
		Use:   "sandbox --kubeconfig-out FILE",
		Short: "Run a sandbox cluster with a target in it, until Ctrl-C",
		Long: `Runs a real Kubernetes control plane with OLM's CRDs, a simulated node and a target.
FILE appears when all is ready, and goes when the sandbox stops.`,
		Example: `  olmconform sandbox --kubeconfig-out sandbox.kubeconfig
  kubectl --kubeconfig sandbox.kubeconfig get catalogsources --all-namespaces`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) (err error) {
			if options.Target, err = target.Load(targetName); err != nil {
				return err
			}
			if err := claimKubeconfig(kubeconfig); err != nil {
				return fmt.Errorf("--kubeconfig-out: %w", err)
			}
			options.Progress = command.ErrOrStderr()
			bed, err := testbed.Start(command.Context(), options)
			if err != nil {
				return unavailable(err)
			}
			err = holdSandbox(command, bed, kubeconfig)
			return unavailable(errors.Join(err, bed.Stop(context.WithoutCancel(command.Context()), err != nil)))
		},
	}
	flags := command.Flags()
	flags.StringVar(&kubeconfig, "kubeconfig-out", "", "`file` to write the sandbox's kubeconfig to")
	flags.StringVar(&targetName, "target", target.Reference, "what to run in it: reference, none or a target file")
	flags.StringVar(&options.KubeBinaries, "kube-binaries", "", "`folder` with another Kubernetes release for the sandbox to run")
	flags.StringVar(&options.LogDir, "log-dir", "",
		"`folder` for the logs of the control plane and the target (default one that goes with the sandbox)")
	cobra.CheckErr(command.MarkFlagRequired("kubeconfig-out"))
	return command
}

// claimKubeconfig makes sure that a file can be written and that nothing is lost by it. It clears
// away only an empty file, or one that an earlier sandbox left.
func claimKubeconfig(path string) error {
	if path == "" {
		return errors.New("a file name is required")
	}
	info, err := os.Lstat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		probe, err := os.CreateTemp(filepath.Dir(path), ".probe")
		if err != nil {
			return fmt.Errorf("cannot write to %s: %w", filepath.Dir(path), errors.Unwrap(err))
		}
		return errors.Join(probe.Close(), os.Remove(probe.Name()))
	case err != nil:
		return err
	case info.Mode().IsRegular() && (info.Size() == 0 || sandboxServer(path) != ""):
		return os.Remove(path)
	}
	return fmt.Errorf("%s exists and is not a sandbox's kubeconfig; name a new file", path)
}

// sandboxServer returns the API server's URL if the file describes a sandbox and nothing else.
func sandboxServer(path string) string {
	config, err := clientcmd.LoadFromFile(path)
	if err != nil || len(config.Clusters) != 1 || len(config.AuthInfos) != 1 || config.Clusters[sandbox.ContextName] == nil {
		return ""
	}
	return config.Clusters[sandbox.ContextName].Server
}

func holdSandbox(command *cobra.Command, bed *testbed.Bed, kubeconfig string) error {
	box := bed.Cluster.(*sandbox.Sandbox)
	if err := sandbox.WriteKubeconfig(kubeconfig, box.RESTConfig()); err != nil {
		return err
	}
	defer func() {
		if sandboxServer(kubeconfig) == box.RESTConfig().Host { // Another sandbox may have taken the name.
			os.Remove(kubeconfig)
		}
	}()
	fmt.Fprintf(command.OutOrStdout(), "kubeconfig: %s\nproxy:      %s\nregistry:   %s\npush with:  DOCKER_CONFIG=%s\nlogs:       %s\n",
		kubeconfig, box.ProxyURL, box.Registry().Reference(""), box.Processes.Dir, box.Processes.LogDir)
	command.PrintErrln("Ready. Ctrl-C stops the sandbox")
	select {
	case <-command.Context().Done():
		return nil
	case death := <-bed.Died():
		return death
	}
}
