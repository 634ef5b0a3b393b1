package bench

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/olmconform/olmconform/fixtures"
	"github.com/olmconform/olmconform/internal/world/observe"
)

// worst ends the name of a figure that is the largest of its trials.
const worst = ", worst"

// trial is one round of the latency workload, with a namespace and a package of its own.
type trial struct {
	*rig
	name         string
	bundles      fixtures.Catalog
	source       *v1alpha1.CatalogSource
	subscription *v1alpha1.Subscription
}

// reactions are timed in this order, and each builds on those before it.
var reactions = []struct {
	name    string
	measure func(*trial, context.Context) (time.Duration, error)
}{
	{"floor", (*trial).floor},
	{"install", (*trial).install},
	{"upgrade", (*trial).upgrade},
	{"config change", (*trial).configChange},
	{"account restored", (*trial).accountRestored},
}

// latency times single reactions of a target that has nothing else to do.
func latency(ctx context.Context, r *rig, trials int) error {
	times := map[string][]time.Duration{}
	for i := range trials {
		t := &trial{rig: r, name: tenantName(i), bundles: versions(tenantName(i), 2)}
		if err := r.create(ctx, tenant(t.name)...); err != nil {
			return err
		}
		for _, reaction := range reactions {
			took, err := reaction.measure(t, ctx)
			if err != nil {
				return fmt.Errorf("%s: %w", reaction.name, err)
			}
			times[reaction.name] = append(times[reaction.name], took)
		}
	}
	for _, reaction := range reactions {
		r.recordTrials(reaction.name, times[reaction.name])
	}
	return nil
}

func (r *rig) recordTrials(name string, times []time.Duration) {
	r.recordTime(name+", median", median(times))
	r.recordTime(name+worst, slices.Max(times))
}

// floor is the part of an install that is Kubernetes' own: a Deployment becoming available.
func (t *trial) floor(ctx context.Context) (time.Duration, error) {
	bare := &appsv1.Deployment{ObjectMeta: named(t.name, "bare"), Spec: last(versions("bare", 1)).Strategy().DeploymentSpecs[0].Spec}
	available := goalOf("a bare Deployment available", 1, func(seen *appsv1.Deployment) bool {
		return seen.Namespace == t.name && seen.Name == "bare" && observe.RolledOut(seen)
	})
	return t.timeFromRest(ctx, available, func() error { return t.create(ctx, bare) })
}

func (t *trial) install(ctx context.Context) (time.Duration, error) {
	if err := t.serve(ctx); err != nil {
		return 0, err
	}
	return t.subscribe(ctx)
}

func (t *trial) serve(ctx context.Context) (err error) {
	t.source, err = t.serveConfigMap(ctx, t.name, t.bundles[:1])
	return err
}

func (t *trial) subscribe(ctx context.Context) (time.Duration, error) {
	t.subscription = subscription(t.name, t.name, t.source)
	return t.timeFromRest(ctx, succeeded(t.bundles[0], 1), func() error { return t.create(ctx, t.subscription) })
}

func (t *trial) upgrade(ctx context.Context) (time.Duration, error) {
	return t.timeFromRest(ctx, succeeded(t.bundles[1], 1), func() error { return t.edit(ctx, t.source, t.bundles) })
}

func (t *trial) configChange(ctx context.Context) (time.Duration, error) {
	variable := corev1.EnvVar{Name: "CONFIGURED", Value: "true"}
	configured := t.subscription.DeepCopy()
	configured.Spec.Config = &v1alpha1.SubscriptionConfig{Env: []corev1.EnvVar{variable}}
	applied := goalOf("the config rolled out", 1, func(seen *appsv1.Deployment) bool {
		return seen.Namespace == t.name && slices.Contains(seen.Spec.Template.Spec.Containers[0].Env, variable) && observe.RolledOut(seen)
	})
	return t.timeFromRest(ctx, applied, func() error { return t.client.Patch(ctx, configured, client.MergeFrom(t.subscription)) })
}

func (t *trial) accountRestored(ctx context.Context) (time.Duration, error) {
	source, err := t.imageCatalog(ctx, t.name, versions("unused", 1))
	if err != nil {
		return 0, err
	}
	if err := t.reach(ctx, connected(source), func() error { return t.create(ctx, source) }); err != nil {
		return 0, err
	}
	account := &corev1.ServiceAccount{}
	if err := t.client.Get(ctx, client.ObjectKeyFromObject(source), account); err != nil {
		return 0, err
	}
	restored := goalOf("the catalog's ServiceAccount back", 1, func(seen *corev1.ServiceAccount) bool {
		return seen.Namespace == account.Namespace && seen.Name == account.Name && seen.UID != account.UID
	})
	return t.timeFromRest(ctx, restored, func() error { return t.client.Delete(ctx, account.DeepCopy()) })
}
