// Package testbed brings up a cluster with a target running in it, and takes both down again.
package testbed

import (
	"context"
	"errors"
	"io"
	"slices"
	"sync"

	"github.com/olmconform/olmconform/fixtures/images"
	"github.com/olmconform/olmconform/internal/bed/cluster"
	"github.com/olmconform/olmconform/internal/bed/host"
	"github.com/olmconform/olmconform/internal/bed/target"
)

// Options says what to bring up.
type Options struct {
	// Cluster is the sandbox if empty.
	Cluster cluster.Kind
	Target  *target.Spec
	// UpgradeFrom, if set, is the target that runs until HandOver. It needs the sandbox.
	UpgradeFrom *target.Spec
	// RunID is the value of cluster.RunLabel.
	RunID string
	// Kubeconfig names an existing cluster.
	Kubeconfig string
	// NodeImage is kind's node image.
	NodeImage string
	// ImageBinaries is the folder with the Linux programs that go into fixture images.
	ImageBinaries string
	// ImageRepo is where an existing cluster's fixture images are pushed.
	ImageRepo string
	// KubeBinaries is a folder with a kube-apiserver and a kube-controller-manager that the sandbox
	// runs instead of its own.
	KubeBinaries string
	// LogDir keeps the logs of the control plane and the target after the run.
	LogDir string
	// Direct has a host target talk to the sandbox with no fault proxy between them, for measurements.
	Direct bool
	// Keep leaves a kind cluster running.
	Keep bool
	// Progress is told of each stage, one line at a time. It may be nil.
	Progress io.Writer
}

// DefaultTarget is the target of a run that names none.
func DefaultTarget(kind cluster.Kind) string {
	if kind == cluster.Existing {
		return target.Installed
	}
	return target.Reference
}

// Host is a target that runs as processes beside the sandbox.
type Host = host.Host

// Bed is a running cluster and target.
type Bed struct {
	Cluster cluster.Cluster
	Images  images.Builder
	Target  *target.Spec
	// UpgradeFrom is nil unless another target does the scenarios' set-up.
	UpgradeFrom *target.Spec
	// TargetVersion is what the target's programs or images tell of its version. It may be empty.
	TargetVersion string
	// Host is nil unless the target runs as processes beside the sandbox.
	Host *host.Host

	// targetLog is nil when the target's log is out of reach.
	targetLog func(context.Context) []byte
	progress  io.Writer
	died      chan error
	stops     []func(ctx context.Context, failed bool) error
	stopOnce  sync.Once
}

// Start returns once the cluster and the target are ready. ctx limits the start only; the bed
// lives until Stop.
func Start(ctx context.Context, options Options) (*Bed, error) {
	if options.Progress == nil {
		options.Progress = io.Discard
	}
	bed := &Bed{Target: options.Target, UpgradeFrom: options.UpgradeFrom, progress: options.Progress, died: make(chan error, 1)}
	var err error
	switch {
	case options.Cluster == cluster.Sandbox || options.Cluster == "":
		err = bed.startSandbox(ctx, options)
	case options.KubeBinaries != "":
		err = cluster.InputErrorf("--kube-binaries applies only to the sandbox")
	case options.UpgradeFrom != nil:
		err = cluster.InputErrorf("--upgrade-from applies only to the sandbox")
	case options.Cluster == cluster.KinD:
		err = bed.startKind(ctx, options)
	case options.Cluster == cluster.Existing:
		err = bed.startExisting(ctx, options)
	default:
		err = cluster.InputErrorf("unknown cluster %q; use sandbox, kind or existing", options.Cluster)
	}
	if err != nil {
		return nil, errors.Join(err, bed.Stop(context.WithoutCancel(ctx), true))
	}
	return bed, nil
}

// Died delivers one error, with the last log lines, if the target or the control plane ends unasked.
func (b *Bed) Died() <-chan error { return b.died }

// TargetLog returns the end of the target's log, or nil if that is out of reach.
func (b *Bed) TargetLog(ctx context.Context) []byte {
	if b.targetLog == nil {
		return nil
	}
	return b.targetLog(ctx)
}

// Stop takes down what Start brought up. failed says whether the run is worth keeping evidence of.
func (b *Bed) Stop(ctx context.Context, failed bool) error {
	var failures []error
	b.stopOnce.Do(func() {
		for _, stop := range slices.Backward(b.stops) {
			failures = append(failures, stop(ctx, failed))
		}
	})
	return errors.Join(failures...)
}

// onStop adds to what Stop does. The last added runs first, also when Start fails.
func (b *Bed) onStop(stop func(ctx context.Context, failed bool) error) {
	b.stops = append(b.stops, stop)
}

// die reports a death. Only the first counts: the others follow from it.
func (b *Bed) die(err error) {
	select {
	case b.died <- err:
	default:
	}
}
