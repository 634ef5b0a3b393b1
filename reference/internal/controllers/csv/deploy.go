package csv

import (
	"cmp"
	"context"
	"fmt"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/olmconform/olmconform/reference/internal/deployment"
	"github.com/olmconform/olmconform/reference/internal/kube"
	"github.com/olmconform/olmconform/reference/internal/subscribed"
)

// deploy keeps one of the CSV's Deployments, and returns its health.
func (i *installer) deploy(ctx context.Context, entry v1alpha1.StrategyDeploymentSpec, cert *corev1.Secret) (deployment.Health, error) {
	want, err := i.render(ctx, entry, cert)
	if err != nil {
		return deployment.Health{}, err
	}
	live := kube.Blank(want)
	var generation int64
	err = i.scoped.Ensure(ctx, live, func() error {
		if generation = live.Generation; live.UID != "" && deployment.MustRecreate(live, want) {
			return i.recreate(ctx, live, want)
		}
		deployment.Update(live, want)
		i.claim(live)
		return nil
	})
	i.rollout.changed = i.rollout.changed || live.Generation != generation
	return deployment.HealthOf(live), err
}

// render returns the Deployment for an entry. No revision may go out with a config that the cache has yet to hear of.
func (i *installer) render(ctx context.Context, entry v1alpha1.StrategyDeploymentSpec, cert *corev1.Secret) (*appsv1.Deployment, error) {
	configuredBy := func(sub *v1alpha1.Subscription) (*appsv1.Deployment, error) {
		if err := kube.Unreadable(sub); err != nil {
			return nil, fmt.Errorf("%w: %w", deployment.ErrInvalidConfig, err)
		}
		want, err := deployment.Render(i.csv, entry, sub.Spec.Config, cert)
		if err == nil {
			i.claim(want)
			kube.AddLabels(want, map[string]string{kube.ManagedLabel: "true"})
		}
		return want, err
	}
	sub := i.cachedSubscription(ctx)
	want, err := configuredBy(sub)
	cached := kube.Cached[appsv1.Deployment](ctx, i.own, i.csv.Namespace, entry.Name)
	if err != nil || cached != nil && deployment.IsCurrent(cached, want) {
		return want, err
	}
	if sub, err = i.liveSubscription(ctx, sub.Name); err != nil {
		return nil, err
	}
	return configuredBy(sub)
}

// recreate replaces a Deployment that cannot be updated to want. It ends the pass, whose picture of the Deployment is then out of date.
func (i *installer) recreate(ctx context.Context, live, want *appsv1.Deployment) error {
	if err := i.scoped.Recreate(ctx, live, want); err != nil {
		return err
	}
	return kube.ErrStale
}

func (i *installer) cachedSubscription(ctx context.Context) *v1alpha1.Subscription {
	return subscriptionOf(i.csv, kube.ListCached(ctx, i.own, &v1alpha1.Subscription{}, client.InNamespace(i.csv.Namespace)))
}

// liveSubscription is subscriptionOf by the API server's word. It tries the likely name first, since
// the API server holds a list back for up to 100 ms if another of that kind came just before.
func (i *installer) liveSubscription(ctx context.Context, likely string) (*v1alpha1.Subscription, error) {
	if likely != "" {
		sub := &v1alpha1.Subscription{}
		err := client.IgnoreNotFound(i.own.Live.Get(ctx, client.ObjectKey{Namespace: i.csv.Namespace, Name: likely}, sub))
		if err != nil || subscriptionOf(i.csv, []*v1alpha1.Subscription{sub}) == sub {
			return sub, err
		}
	}
	all, err := kube.List(ctx, i.own.Live, &v1alpha1.Subscription{}, client.InNamespace(i.csv.Namespace))
	return subscriptionOf(i.csv, all), err
}

// subscriptionOf returns csv's Subscription, or a blank one.
func subscriptionOf(csv *clusterServiceVersion, subscriptions []*v1alpha1.Subscription) *v1alpha1.Subscription {
	return cmp.Or(subscribed.SubscriptionOf(csv, subscriptions), &v1alpha1.Subscription{Spec: &v1alpha1.SubscriptionSpec{}})
}
