package testbed

import (
	"cmp"
	"context"
	"errors"
	"fmt"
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
	first := cmp.Or(b.UpgradeFrom, b.Target)
	if err := b.startHost(ctx, box, first); err != nil {
		return fmt.Errorf("starting target %s: %w", first.Name, err)
	}
	fmt.Fprintf(options.Progress, "Target %s is running (%.1f s)\n", first.Name, time.Since(began).Seconds())
	return nil
}

func (b *Bed) startHost(ctx context.Context, box *sandbox.Sandbox, spec *target.Spec) error {
	b.Host = host.New(box, spec, b.die)
	b.targetLog = b.Host.Log
	b.onStop(func(context.Context, bool) error { return b.Host.Stop() })
	if err := b.Host.Prepare(ctx); err != nil {
		return err
	}
	if spec == b.Target {
		b.TargetVersion = b.Host.Version()
	}
	if err := b.Host.Start(); err != nil {
		return err
	}
	return b.Host.AwaitReady(ctx, b.died, b.progress)
}

// HandBack puts the target that does the set-up in charge, unless it is.
func (b *Bed) HandBack(ctx context.Context) error {
	if b.UpgradeFrom == nil || b.Host.Runs(b.UpgradeFrom) {
		return nil
	}
	return b.replaceHost(ctx, b.UpgradeFrom)
}

// HandOver puts the target under test in charge. One that is, is started anew.
func (b *Bed) HandOver(ctx context.Context) error {
	err := b.replaceHost(ctx, b.Target)
	b.TargetVersion = b.Host.Version()
	return err
}

func (b *Bed) replaceHost(ctx context.Context, spec *target.Spec) error {
	if err := b.Host.Replace(ctx, spec); err != nil {
		return fmt.Errorf("starting target %s: %w", spec.Name, err)
	}
	return b.Host.AwaitReady(ctx, nil, b.progress) // A death ends ctx.
}

func checkHandOver(ctx context.Context, old, spec *target.Spec) error {
	switch {
	case old.Host == nil || spec.Host == nil:
		return errors.New("both targets need a host section")
	case old.GlobalCatalogNamespace != spec.GlobalCatalogNamespace:
		return fmt.Errorf("the targets' global catalog namespaces differ: %s and %s", old.GlobalCatalogNamespace, spec.GlobalCatalogNamespace)
	}
	return host.Check(ctx, old)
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
	if options.UpgradeFrom != nil {
		if err := checkHandOver(ctx, options.UpgradeFrom, spec); err != nil {
			return fmt.Errorf("--upgrade-from: %w", err)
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
