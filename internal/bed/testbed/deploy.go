package testbed

import (
	"context"
	"errors"
	"fmt"

	"github.com/olmconform/olmconform/internal/bed/cluster"
	"github.com/olmconform/olmconform/internal/bed/deploy"
	"github.com/olmconform/olmconform/internal/bed/existing"
	"github.com/olmconform/olmconform/internal/bed/target"
)

// How much of a deployed target's log goes into a report, and into an error.
const (
	reportLogLines = 2000
	errorLogLines  = 20
)

// deploy runs the target inside a real cluster, and returns once it is ready.
func (b *Bed) deploy(ctx context.Context, c *existing.Cluster, plan deploy.Plan, options Options) error {
	fmt.Fprintf(options.Progress, "Deploying %s\n", b.Target.Name)
	b.TargetVersion = plan.Version
	published := map[string]string{}
	for _, image := range plan.Images {
		name, err := image.RepositoryAndTag()
		if err != nil {
			return err
		}
		if err := c.Registry().Publish(ctx, name, image.Image); err != nil {
			return err
		}
		published[image.Name] = c.Registry().Reference(name)
	}
	deploy.RenameImages(plan.Objects, published)

	namespace := b.Target.GlobalCatalogNamespace
	objects, err := deploy.WithPrerequisites(plan.Objects, namespace)
	if err != nil {
		return err
	}
	deployments, err := existing.PodsOf(objects, namespace)
	if err != nil {
		return cluster.InputError{Err: err}
	}
	logs := func(ctx context.Context, lines int64) (all []byte) {
		for _, pods := range deployments {
			all = append(all, c.Logs(ctx, pods, lines)...)
		}
		return all
	}
	b.targetLog = func(ctx context.Context) []byte { return logs(ctx, reportLogLines) }

	// A target that cannot run ends the wait for it at once, or later the run.
	starting, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	watching, stopWatching := context.WithCancel(context.WithoutCancel(ctx))
	b.onStop(func(context.Context, bool) error { stopWatching(); return nil })
	for _, pods := range deployments {
		go func() {
			if err := c.AwaitBreakdown(watching, pods); err != nil {
				abort(err)
				b.die(fmt.Errorf("%w\n%s", err, c.Logs(watching, pods, errorLogLines)))
			}
		}()
	}

	err = c.Install(starting, options.RunID, namespace, objects)
	if err != nil && !errors.Is(ctx.Err(), context.Canceled) {
		return fmt.Errorf("deploying %s: %w\n%s", b.Target.Name, err, logs(ctx, errorLogLines))
	}
	return err
}

// isInstalled reports whether the target is whatever OLM a cluster already runs. A target file that
// says nothing of how to start is such a one, with settings of its own.
func isInstalled(spec *target.Spec) bool {
	return spec.Deploy == nil && spec.Host == nil && !spec.IsNone()
}
