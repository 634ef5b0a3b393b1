package testbed

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/olmconform/olmconform/fixtures/images"
	"github.com/olmconform/olmconform/internal/bed/cluster"
	"github.com/olmconform/olmconform/internal/bed/deploy"
	"github.com/olmconform/olmconform/internal/bed/kind"
)

func (b *Bed) startKind(ctx context.Context, options Options) error {
	switch {
	case options.Kubeconfig != "" || options.ImageRepo != "":
		return cluster.InputErrorf("--kubeconfig and --image-repo apply only to --cluster existing")
	case isInstalled(b.Target):
		return cluster.InputErrorf("the target %s deploys nothing, and a new cluster has no OLM: use --cluster existing", b.Target.Name)
	}
	c, err := kind.New(ctx, options.RunID, options.NodeImage)
	if err != nil {
		return err
	}
	b.onStop(func(ctx context.Context, failed bool) error { return stopKind(ctx, c, options, failed) })

	if b.Images, err = images.Load(options.ImageBinaries); err != nil {
		return cluster.InputError{Err: err}
	}
	plan, err := deploy.NewPlan(ctx, b.Target, b.Images)
	if err != nil {
		return cluster.InputError{Err: err}
	}
	fmt.Fprintf(options.Progress, "Creating the kind cluster %s\n", c.Name())
	if err := c.Start(ctx, b.Images.FixtureFile(), b.die); err != nil {
		return err
	}
	b.Cluster = c
	return b.deploy(ctx, c.Cluster, plan, options)
}

func stopKind(ctx context.Context, c *kind.Cluster, options Options, failed bool) error {
	if !c.HasNode() {
		return c.Stop(ctx)
	}
	if failed {
		collectKindLogs(ctx, c, options)
	}
	if options.Keep {
		c.Leave()
		fmt.Fprintf(options.Progress, "Keeping the kind cluster %s, with the kubeconfig %s\n", c.Name(), c.Kubeconfig())
		fmt.Fprintln(options.Progress, "Delete it with: olmconform cleanup --cluster kind --run", options.RunID)
		return nil
	}
	fmt.Fprintf(options.Progress, "Deleting the kind cluster %s\n", c.Name())
	return c.Stop(ctx)
}

// collectKindLogs never fails the run: a broken node is just when some logs cannot be had.
func collectKindLogs(ctx context.Context, c *kind.Cluster, options Options) {
	dir := filepath.Join(cmp.Or(options.LogDir, os.TempDir()), c.Name()+"-logs")
	note := ""
	if err := c.ExportLogs(ctx, dir); err != nil {
		note = " (not all could be collected)"
	}
	fmt.Fprintf(options.Progress, "The logs of the kind node and its pods are in %s%s\n", dir, note)
}
