// Package subscription turns a namespace's Subscriptions into InstallPlans and
// reports their progress. A namespace is resolved as a whole, so it is the unit of work.
package subscription

import (
	"context"
	"errors"
	"slices"

	operatorsv1 "github.com/operator-framework/api/pkg/operators/v1"
	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/olmconform/olmconform/reference/internal/catalogcache"
	"github.com/olmconform/olmconform/reference/internal/kube"
	"github.com/olmconform/olmconform/reference/internal/unpack"
)

// unpackingIndex finds the Subscriptions that wait for an unpack Job.
const unpackingIndex = "unpacking"

// errUnconfirmed stops a pass that is about to do, on the word of the cache, what a stale cache would get wrong.
var errUnconfirmed = errors.New("the API server has to confirm this")

type reconciler struct {
	client          kube.Client
	catalogs        *catalogcache.Cache
	unpacker        unpack.Unpacker
	globalNamespace string
}

// Setup adds the Subscription controller. Catalogs in globalNamespace serve
// every namespace, and image holds olm-reference.
func Setup(mgr ctrl.Manager, catalogs *catalogcache.Cache, globalNamespace, image string) error {
	c := kube.NewClient(mgr)
	r := &reconciler{client: c, catalogs: catalogs, unpacker: unpack.Unpacker{Client: c, Image: image}, globalNamespace: globalNamespace}
	err := kube.Index(mgr, &v1alpha1.Subscription{}, unpackingIndex, func(sub *v1alpha1.Subscription) []string {
		if isTrue(sub, v1alpha1.SubscriptionBundleUnpacking) || isTrue(sub, v1alpha1.SubscriptionBundleUnpackFailed) {
			return []string{"true"}
		}
		return nil
	})
	if err != nil {
		return err
	}
	ownNamespace := handler.EnqueueRequestsFromMapFunc(func(_ context.Context, obj client.Object) []reconcile.Request {
		return []reconcile.Request{requestFor(obj.GetNamespace())}
	})
	isOriginal := predicate.NewPredicateFuncs(func(obj client.Object) bool { return !kube.IsCopy(obj) })
	b := kube.NewController(mgr, "subscription").
		Watches(&v1alpha1.Subscription{}, ownNamespace).
		Watches(&v1alpha1.InstallPlan{}, ownNamespace).
		Watches(&operatorsv1.OperatorGroup{}, ownNamespace).
		Watches(&v1alpha1.ClusterServiceVersion{}, ownNamespace, builder.WithPredicates(isOriginal)).
		Watches(&v1alpha1.CatalogSource{}, handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, obj client.Object) []reconcile.Request {
			return r.served(ctx, obj.GetNamespace())
		})).
		WatchesRawSource(catalogs.Changes(func(ctx context.Context, catalog client.ObjectKey) []reconcile.Request {
			return r.served(ctx, catalog.Namespace)
		}))
	for _, unpacking := range []client.Object{&batchv1.Job{}, &corev1.ConfigMap{}, &corev1.Pod{}} {
		b = b.Watches(unpacking, handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, obj client.Object) []reconcile.Request {
			if obj.GetLabels()[unpack.Label] == "" {
				return nil
			}
			return r.served(ctx, obj.GetNamespace(), client.MatchingFields{unpackingIndex: "true"})
		}))
	}
	return b.Complete(kube.Quiet(r))
}

// served returns the namespaces whose Subscriptions can use the catalogs of catalogNamespace.
func (r *reconciler) served(ctx context.Context, catalogNamespace string, opts ...client.ListOption) (requests []reconcile.Request) {
	if catalogNamespace != r.globalNamespace {
		return []reconcile.Request{requestFor(catalogNamespace)}
	}
	for _, sub := range kube.Matches(ctx, r.client, &v1alpha1.Subscription{}, opts...) {
		requests = append(requests, requestFor(sub.Namespace))
	}
	return requests
}

func requestFor(namespace string) reconcile.Request {
	return reconcile.Request{NamespacedName: client.ObjectKey{Name: namespace}}
}

// Reconcile works from the cache, and once more from the API server before it
// creates, approves or withdraws a plan. The caches of plans, CSVs and Subscriptions
// each lag on their own, and a gap between them looks like work to do.
func (r *reconciler) Reconcile(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	if ns, err := kube.Peek[corev1.Namespace](ctx, r.client, "", req.Name); err != nil || ns != nil && ns.DeletionTimestamp != nil {
		return reconcile.Result{}, err
	}
	result, err := r.sync(ctx, req.Name, false)
	if errors.Is(err, errUnconfirmed) {
		return r.sync(ctx, req.Name, true)
	}
	return result, err
}

func (r *reconciler) sync(ctx context.Context, name string, live bool) (reconcile.Result, error) {
	ns, err := r.observe(ctx, name, live)
	switch {
	case err != nil:
		return reconcile.Result{}, err
	case slices.ContainsFunc(ns.subscriptions, func(sub *v1alpha1.Subscription) bool { return r.client.IsSuperseded(sub) }),
		slices.ContainsFunc(ns.plans, func(plan *v1alpha1.InstallPlan) bool { return r.client.IsSuperseded(plan) }):
		return reconcile.Result{}, kube.ErrStale
	case slices.ContainsFunc(ns.plans, isRunning):
		return reconcile.Result{}, nil // What a plan has half done is no ground for decisions.
	case !live && slices.ContainsFunc(ns.subscriptions, ns.lostSomething):
		return reconcile.Result{}, errUnconfirmed
	}
	out, err := r.advance(ctx, ns)
	if errors.Is(err, errUnconfirmed) {
		return reconcile.Result{}, err
	}
	for _, sub := range ns.subscriptions {
		if err := r.report(ctx, ns, sub, out); err != nil {
			return reconcile.Result{}, err
		}
	}
	// A plan gets its steps, and so starts, only when its Subscriptions say what to expect.
	if out.start != nil {
		err = out.start()
	}
	if err == nil {
		err = r.prune(ctx, ns)
	}
	if err != nil {
		return reconcile.Result{}, err
	}
	return reconcile.Result{RequeueAfter: sooner(out.recheckAfter, ns.nextImpatience())}, nil
}

func (r *reconciler) report(ctx context.Context, ns *namespace, before *v1alpha1.Subscription, out outcome) error {
	sub := before.DeepCopy()
	ns.reportProgress(sub)
	ns.reportCatalogs(sub)
	ns.reportDeprecations(sub)
	out.report(sub)
	if equality.Semantic.DeepEqual(before.Status, sub.Status) {
		return nil
	}
	sub.Status.LastUpdated = metav1.Now()
	err := r.client.UpdateStatus(ctx, before, sub)
	if c := out.obstacle; err == nil && c.Type != "" && c.Type != v1alpha1.SubscriptionBundleUnpacking && !isTrue(before, c.Type) {
		r.client.Events.Eventf(sub, nil, corev1.EventTypeWarning, string(c.Type), "Resolve", "%.1000s", c.Message)
	}
	return client.IgnoreNotFound(err)
}
