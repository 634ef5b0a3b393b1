package testbed

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/olmconform/olmconform/internal/bed/cluster"
	"github.com/olmconform/olmconform/internal/bed/host"
	"github.com/olmconform/olmconform/internal/bed/sandbox"
	"github.com/olmconform/olmconform/internal/bed/target"
)

func (b *Bed) startSandbox(ctx context.Context, options Options) error {
	if err := CheckSandbox(ctx, options); err != nil {
		return cluster.InputError{Err: err}
	}
	began := time.Now()
	fmt.Fprintln(options.Progress, "Starting the sandbox")
	box, err := sandbox.Start(ctx, sandbox.Options{
		KubeBinaries: options.KubeBinaries, LogDir: options.LogDir, Audited: options.Direct, Died: b.die,
	})
	if err != nil {
		return err
	}
	b.Cluster = box
	b.onStop(func(ctx context.Context, _ bool) error { return box.Stop(ctx) })

	core, err := corev1client.NewForConfig(box.RESTConfig())
	if err != nil {
		return err
	}
	global := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: b.Target.GlobalCatalogNamespace}}
	if _, err := core.Namespaces().Create(ctx, global, metav1.CreateOptions{}); client.IgnoreAlreadyExists(err) != nil {
		return err
	}
	fmt.Fprintf(options.Progress, "The sandbox is ready (%.1f s)\n", time.Since(began).Seconds())

	if b.Target.Host == nil {
		return nil
	}
	began = time.Now()
	if err := b.startHost(ctx, box, options.Progress); err != nil {
		return fmt.Errorf("starting target %s: %w", b.Target.Name, err)
	}
	fmt.Fprintf(options.Progress, "Target %s is running (%.1f s)\n", b.Target.Name, time.Since(began).Seconds())
	return nil
}

func (b *Bed) startHost(ctx context.Context, box *sandbox.Sandbox, progress io.Writer) error {
	b.Host = host.New(box, b.Target, b.die)
	b.targetLog = b.Host.Log
	b.onStop(func(context.Context, bool) error { return b.Host.Stop() })
	if err := b.Host.Prepare(ctx); err != nil {
		return err
	}
	b.TargetVersion = b.Host.Version()
	if err := b.Host.Start(); err != nil {
		return err
	}
	return b.Host.AwaitReady(ctx, b.died, progress)
}

// CheckSandbox finds all that can be found before anything starts.
func CheckSandbox(ctx context.Context, options Options) error {
	spec := options.Target
	if options.Kubeconfig != "" {
		return errors.New("--kubeconfig needs --cluster existing")
	}
	if options.KubeBinaries != "" {
		if err := sandbox.CheckKubeBinaries(options.KubeBinaries); err != nil {
			return fmt.Errorf("--kube-binaries: %w", err)
		}
	}
	switch {
	case spec.IsNone():
		return nil
	case spec.Path == "" && spec.Name == target.Installed:
		return errors.New("a new sandbox has no OLM installed; use --cluster existing, or another --target")
	case spec.Host == nil:
		return spec.Errorf(nil, "the sandbox runs no containers, so this target needs a host section, or another --cluster")
	}
	return host.Check(ctx, spec)
}
