package cli

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/olmconform/olmconform/internal/bed/cluster"
	"github.com/olmconform/olmconform/internal/bed/target"
	"github.com/olmconform/olmconform/internal/bed/testbed"
	"github.com/olmconform/olmconform/internal/report/render"
	"github.com/olmconform/olmconform/internal/run"
)

// sessionFlags are the flags of every command that runs scenarios on any cluster and target.
type sessionFlags struct {
	cluster, target string
	knownFailures   []string
	bed             testbed.Options
	options         run.Options
}

func (f *sessionFlags) register(command *cobra.Command) {
	flags := command.Flags()
	flags.StringVar(&f.cluster, "cluster", string(cluster.Sandbox), "where to run: sandbox, kind or existing")
	flags.StringVar(&f.target, "target", "",
		"what to judge: reference, none, installed or a target file (default reference; installed on an existing cluster)")
	flags.StringArrayVar(&f.knownFailures, "known-failures", nil,
		"add the known failures in a target `file`, or upstream OLM's with \"upstream\"; may be repeated")
	flags.StringVar(&f.bed.Kubeconfig, "kubeconfig", "", "the existing cluster's kubeconfig `file`")
	flags.StringVar(&f.bed.ImageRepo, "image-repo", "",
		"`repository` for an existing cluster's fixture images; without one, scenarios that need images are skipped")
	flags.StringVar(&f.bed.ImageBinaries, "image-binaries", "", "`folder` with the static Linux programs that go into images")
	flags.StringVar(&f.bed.NodeImage, "node-image", "", "kind's node `image` (default kind's own)")
	flags.StringVar(&f.bed.KubeBinaries, "kube-binaries", "", "`folder` with another Kubernetes release for the sandbox to run")
	flags.IntVar(&f.options.Concurrency, "concurrency", 0, "how many scenarios run at once (default the target's)")
	flags.Float64Var(&f.options.TimeScale, "time-scale", 0,
		"multiplies every deadline; promptness never passes 60 s (default the target's)")
	flags.StringVar(&f.options.ReportDir, "report-dir", "",
		"`folder` for report.json, junit.xml, summary.md, report.html and the evidence of failures")
	flags.BoolVar(&f.options.Keep, "keep", false,
		"leave the scenarios' objects and the cluster for inspection; a sandbox stays until Ctrl-C")
	registerAllowSkips(command)
	clusters := []string{string(cluster.Sandbox), string(cluster.KinD), string(cluster.Existing)}
	complete(command, "cluster", cobra.ShellCompDirectiveNoFileComp, clusters...)
	complete(command, "target", cobra.ShellCompDirectiveDefault, target.Reference, target.None, target.Installed)
}

func complete(command *cobra.Command, flag string, directive cobra.ShellCompDirective, choices ...string) {
	cobra.CheckErr(command.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(choices, directive)))
}

const maxTimeScale = 1000

func checkTimeScale(command *cobra.Command, scale float64) error {
	if command.Flags().Changed("time-scale") && (scale <= 0 || scale > maxTimeScale || math.IsNaN(scale)) {
		return fmt.Errorf("--time-scale must be above 0 and at most %d", maxTimeScale)
	}
	return nil
}

// session checks the flags, reads the target and returns a session that still lacks its scenarios.
func (f *sessionFlags) session(command *cobra.Command) (run.Session, error) {
	s := run.Session{Bed: f.bed, Options: f.options}
	s.Bed.Cluster, s.Bed.Keep, s.Bed.Progress = cluster.Kind(f.cluster), f.options.Keep, command.ErrOrStderr()
	if err := clearReportDir(f.options.ReportDir); err != nil {
		return s, err
	}
	existing := s.Bed.Cluster == cluster.Existing
	switch err := checkTimeScale(command, f.options.TimeScale); {
	case command.Flags().Changed("concurrency") && f.options.Concurrency < 1:
		return s, errors.New("--concurrency must be at least 1")
	case err != nil:
		return s, err
	case f.bed.Kubeconfig != "" && !existing:
		return s, errors.New("--kubeconfig applies only to --cluster existing")
	}
	var err error
	if s.Bed.Target, err = target.Load(cmp.Or(f.target, testbed.DefaultTarget(s.Bed.Cluster))); err != nil {
		return s, err
	}
	for _, list := range f.knownFailures {
		if err := s.Bed.Target.AddKnownFailures(list); err != nil {
			return s, fmt.Errorf("--known-failures: %w", err)
		}
	}
	if dir := f.options.ReportDir; dir != "" {
		s.Bed.LogDir = filepath.Join(dir, "logs")
	}
	return s, nil
}

// clearReportDir comes before all that can go wrong, so that no earlier verdict is taken for this run's.
func clearReportDir(dir string) error {
	if dir == "" {
		return nil
	}
	if err := render.Remove(dir); err != nil {
		return fmt.Errorf("--report-dir: %w", err)
	}
	return nil
}

// prepareFolder finds out before a long run, not after it, that its results cannot be written.
func prepareFolder(flag, dir string) error {
	if dir == "" {
		return nil
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return fmt.Errorf("%s: %w", flag, err)
	}
	probe, err := os.CreateTemp(dir, ".probe")
	if err != nil {
		return fmt.Errorf("%s: %w", flag, err)
	}
	return errors.Join(probe.Close(), os.Remove(probe.Name()))
}
