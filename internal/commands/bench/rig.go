package bench

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/olmconform/olmconform/internal/bed/testbed"
	"github.com/olmconform/olmconform/internal/world/observe"
)

// writers is how many objects the bench creates at once.
const writers = 16

// rig is the sandbox and target of one case, and what has been measured on them.
type rig struct {
	options Options
	bed     *testbed.Bed
	client  client.Client
	watches cache.Cache
	result  Case
	// abort ends the case with a cause.
	abort context.CancelCauseFunc
}

// measure returns an error only if the case could not be tried.
func measure(ctx context.Context, job job, options Options) (Case, error) {
	r := &rig{options: options, result: Case{Target: job.target.Name, Workload: job.workload.Name, Size: job.size}}
	start := testbed.Options{Target: job.target, Direct: true, Progress: io.Discard}
	if options.LogDir != "" {
		column := slices.Index(options.Targets, job.target) + 1
		start.LogDir = filepath.Join(options.LogDir, fmt.Sprintf("%s-%d-target%d", job.workload.Name, job.size, column))
	}
	var err error
	if r.bed, err = testbed.Start(ctx, start); err != nil {
		return Case{}, err
	}

	running, end := context.WithCancelCause(ctx)
	r.abort = end
	go func() {
		select {
		case death := <-r.bed.Died():
			end(death)
		case <-running.Done():
		}
	}()
	err = r.run(running, job)
	if err = cmp.Or(context.Cause(running), err); err != nil {
		r.result.Error = err.Error()
	}
	end(nil)
	return r.result, errors.Join(context.Cause(ctx), r.bed.Stop(context.WithoutCancel(ctx), r.result.Error != ""))
}

func (r *rig) run(ctx context.Context, job job) (err error) {
	config := r.bed.Cluster.RESTConfig()
	if r.client, err = client.New(config, client.Options{Scheme: observe.Scheme}); err != nil {
		return err
	}
	lean := cache.Options{Scheme: observe.Scheme, DefaultTransform: cache.TransformStripManagedFields()}
	if r.watches, err = cache.New(config, lean); err != nil {
		return err
	}
	go func() { _ = r.watches.Start(ctx) }() // It fails only if started twice.
	if !r.watches.WaitForCacheSync(ctx) {
		return context.Cause(ctx)
	}
	if err := job.workload.run(ctx, r, job.size); err != nil {
		return err
	}
	return r.recordUsage()
}

func (r *rig) record(name string, value float64, unit string) {
	figure := Figure{Name: name, Value: value, Unit: unit}
	r.result.Figures = append(r.result.Figures, figure)
	fmt.Fprintf(r.options.Progress, "  %s: %s\n", name, figure)
}

func (r *rig) recordTime(name string, took time.Duration) {
	r.record(name, took.Seconds(), "s")
}

func (r *rig) create(ctx context.Context, objects ...client.Object) error {
	for _, object := range objects {
		if err := r.client.Create(ctx, object); err != nil {
			return fmt.Errorf("creating %s: %w", observe.Name(object), err)
		}
	}
	return nil
}

// createMany creates the objects of each i from 0 to count, many i at once.
func (r *rig) createMany(ctx context.Context, count int, objects func(i int) []client.Object) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(writers)
	for i := range count {
		group.Go(func() error { return r.create(ctx, objects(i)...) })
	}
	return group.Wait()
}
