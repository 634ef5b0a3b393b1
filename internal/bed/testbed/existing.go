package testbed

import (
	"context"
	"fmt"
	"io"
	"time"

	"github.com/olmconform/olmconform/fixtures/images"
	"github.com/olmconform/olmconform/internal/bed/cluster"
	"github.com/olmconform/olmconform/internal/bed/deploy"
	"github.com/olmconform/olmconform/internal/bed/existing"
	"github.com/olmconform/olmconform/internal/bed/target"
)

const uninstallTimeout = 10 * time.Minute

const orJudgeTheirs = "to judge the OLM that the cluster has, use --target installed"

func (b *Bed) startExisting(ctx context.Context, options Options) error {
	if options.NodeImage != "" {
		return cluster.InputErrorf("--node-image applies only to --cluster kind")
	}
	needs := existing.Needs{NoOLM: !isInstalled(b.Target), GlobalCatalogNamespace: b.Target.GlobalCatalogNamespace}
	var registry cluster.Registry
	if options.ImageRepo != "" {
		repository, err := existing.NewRepository(options.ImageRepo)
		if err != nil {
			return cluster.InputError{Err: err}
		}
		if b.Images, err = images.Load(options.ImageBinaries); err != nil {
			return cluster.InputError{Err: err}
		}
		registry, needs.Repository, needs.Images = repository, repository, b.Images
	}
	c, err := existing.Open(options.Kubeconfig, registry)
	if err != nil {
		return cluster.InputError{Err: err}
	}
	plan, err := deploy.NewPlan(ctx, b.Target, b.Images)
	if err != nil {
		return cluster.InputError{Err: err}
	}
	if len(plan.Images) > 0 && registry == nil {
		return cluster.InputErrorf("deploying %s needs --image-repo for its image; %s", b.Target.Name, orJudgeTheirs)
	}

	crds, err := target.CRDs()
	if err != nil {
		return err
	}
	for _, crd := range crds {
		needs.CRDs = append(needs.CRDs, crd.GetName())
	}
	fmt.Fprintf(options.Progress, "Checking the cluster at %s\n", c.RESTConfig().Host)
	if err := c.Preflight(ctx, needs); err != nil {
		return err
	}
	if registry != nil {
		if plan, err = b.planForNodes(ctx, c); err != nil {
			return err
		}
	}
	b.Cluster = c
	if !needs.NoOLM {
		b.TargetVersion = c.InstalledVersion(ctx)
		return nil
	}

	b.onStop(func(ctx context.Context, _ bool) error {
		if options.Keep {
			removal := "olmconform cleanup --run " + options.RunID + " --kubeconfig FILE"
			fmt.Fprintf(options.Progress, "Keeping %s. Remove it with: %s\n", b.Target.Name, removal)
			return nil
		}
		fmt.Fprintf(options.Progress, "Removing %s\n", b.Target.Name)
		ctx, cancel := context.WithTimeout(ctx, uninstallTimeout)
		defer cancel()
		return c.Uninstall(ctx, options.RunID, io.Discard)
	})
	return b.deploy(ctx, c, plan, options)
}

// planForNodes has every image built for the architectures of the cluster's nodes.
func (b *Bed) planForNodes(ctx context.Context, c *existing.Cluster) (deploy.Plan, error) {
	architectures, err := c.Architectures(ctx)
	if err == nil {
		b.Images, err = b.Images.For(architectures...)
	}
	if err != nil {
		return deploy.Plan{}, err
	}
	return deploy.NewPlan(ctx, b.Target, b.Images)
}
