package csv

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/olmconform/olmconform/reference/internal/deployment"
	"github.com/olmconform/olmconform/reference/internal/grant"
	"github.com/olmconform/olmconform/reference/internal/kube"
)

// installer makes one pass over the components of a CSV that may run.
type installer struct {
	facts
	record grant.Record
	// own has the controller's rights, and scoped those of the group's ServiceAccount if it names one.
	own, scoped kube.Client

	// wanted holds every component that the pass came across. The CSV's others are pruned.
	wanted  sets.Set[corev1.ObjectReference]
	rollout rollout
	// incomplete says that some rights could not be given, which does not stop the install.
	incomplete bool
}

// install applies the components of a CSV that may run, and returns where that leaves it.
func (r reconciler) install(ctx context.Context, f facts) (outcome, error) {
	record, recordErr := r.grants.Get(ctx, f.csv)
	scoped, err := r.client.As(f.group.Namespace, f.group.Spec.ServiceAccountName)
	if err := cmp.Or(recordErr, err); err != nil {
		return outcome{}, err
	}
	i := &installer{facts: f, record: record, own: r.client, scoped: scoped, wanted: sets.New[corev1.ObjectReference]()}
	if err := i.applyAll(ctx); err != nil {
		return explain(err)
	}
	return outcome{progress(f.csv.Status, i.rollout, time.Now()), i.incomplete}, nil
}

// applyAll applies what a pod needs before the pod, and what calls it afterwards.
func (i *installer) applyAll(ctx context.Context) error {
	if err := i.checkAPIServices(ctx); err != nil {
		return err
	}
	if err := i.grantInTargets(ctx); err != nil {
		return err
	}
	i.csv.Status.CertsLastUpdated, i.csv.Status.CertsRotateAt = nil, nil
	for _, entry := range i.csv.Spec.InstallStrategy.StrategySpec.DeploymentSpecs {
		certificate, err := i.prepareServer(ctx, entry)
		if err != nil {
			return err
		}
		if err := i.deploy(ctx, entry, certificate); err != nil {
			return err
		}
		if err := i.registerServer(ctx, entry.Name, certificate); err != nil {
			return err
		}
	}
	if err := i.grantToUsers(ctx); err != nil {
		return err
	}
	return prune(ctx, i.own, i.csv, func(obj client.Object) bool { return i.wanted.Has(referenceTo(obj)) })
}

func (i *installer) deploy(ctx context.Context, entry v1alpha1.StrategyDeploymentSpec, certificate *corev1.Secret) error {
	cached := kube.Cached[appsv1.Deployment](ctx, i.own, i.csv.Namespace, entry.Name)
	sub := subscriptionOf(i.csv, kube.ListCached(ctx, i.own, &v1alpha1.Subscription{}, client.InNamespace(i.csv.Namespace)))
	want, err := deployment.Render(i.csv, entry, sub.Spec.Config, certificate)
	if err == nil && (cached == nil || !deployment.IsCurrent(cached, want)) {
		// No revision may go out with a config that the cache has yet to hear of.
		if sub, err = i.liveSubscription(ctx, sub.Name); err == nil {
			want, err = deployment.Render(i.csv, entry, sub.Spec.Config, certificate)
		}
	}
	if err != nil {
		return err
	}

	live := kube.Blank(want)
	var generation int64
	err = i.ensure(ctx, live, func() error {
		if generation = live.Generation; exists(live) && deployment.MustRecreate(live, want) {
			return i.recreate(ctx, live, want)
		}
		deployment.Update(live, want)
		own(live, i.csv) // The CSV's labels for its Deployment do not get to name another owner.
		return nil
	})
	if err != nil {
		return err
	}
	i.rollout.changed = i.rollout.changed || live.Generation != generation
	i.rollout.health = i.rollout.health.Worse(deployment.HealthOf(live))
	return nil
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

// subscriptionOf returns csv's Subscription: the one whose status names it or, since a status
// can lag or be lost, the one whose package it was installed for. Failing both, it returns a blank one.
func subscriptionOf(csv *clusterServiceVersion, subscriptions []*v1alpha1.Subscription) *v1alpha1.Subscription {
	found := &v1alpha1.Subscription{Spec: &v1alpha1.SubscriptionSpec{}}
	slices.SortFunc(subscriptions, kube.ByName)
	for _, sub := range subscriptions {
		if sub.Spec == nil {
			continue
		}
		if sub.Status.InstalledCSV == csv.Name || sub.Status.CurrentCSV == csv.Name {
			return sub
		}
		if _, ok := csv.Labels[kube.ComponentLabel(sub.Spec.Package, sub.Namespace)]; ok {
			found = sub
		}
	}
	return found
}

// recreate replaces a Deployment that cannot be updated to want, once want is
// known to be valid. It ends the pass, whose picture of the Deployment is then out of date.
func (i *installer) recreate(ctx context.Context, live, want *appsv1.Deployment) error {
	fresh := kube.Blank(want)
	deployment.Update(fresh, want)
	own(fresh, i.csv)
	fresh.Labels[kube.ManagedLabel] = "true"
	// The API server validates before it looks for a namesake.
	if err := i.scoped.Create(ctx, fresh.DeepCopy(), client.DryRunAll); client.IgnoreAlreadyExists(err) != nil {
		return err
	}
	if err := kube.Remove(ctx, i.scoped, live); err != nil {
		return err
	}
	return cmp.Or[error](i.scoped.Create(ctx, fresh), kube.ErrStale)
}
