// Package subscription turns a namespace's Subscriptions into InstallPlans and
// reports their progress. A namespace is resolved as a whole, so it is the unit of work.
package subscription

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
	"time"

	operatorsv1 "github.com/operator-framework/api/pkg/operators/v1"
	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	"golang.org/x/sync/errgroup"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/olmconform/olmconform/reference/internal/catalogcache"
	"github.com/olmconform/olmconform/reference/internal/kube"
	"github.com/olmconform/olmconform/reference/internal/lists"
	"github.com/olmconform/olmconform/reference/internal/unpack"
)

// unpackingIndex finds the Subscriptions that wait for an unpack Job.
const unpackingIndex = "unpacking"

// errUnconfirmed stops a pass that is about to do, on the word of the cache, what a stale cache would get wrong.
var errUnconfirmed = errors.New("the API server has to confirm this")

type reconciler struct {
	client   kube.Client
	catalogs *catalogcache.Cache
	unpacker unpack.Unpacker
}

// Setup adds the Subscription controller. image holds olm-reference.
func Setup(mgr *kube.Manager, catalogs *catalogcache.Cache, image string) {
	r := &reconciler{client: mgr.Client, catalogs: catalogs, unpacker: unpack.Unpacker{Client: mgr.Client, Image: image}}
	ownNamespace := func(_ context.Context, obj client.Object) []client.ObjectKey { return kube.Named(obj.GetNamespace()) }
	served := func(ctx context.Context, obj client.Object) []client.ObjectKey {
		return r.served(ctx, obj.GetNamespace())
	}
	kube.Index(mgr, &v1alpha1.Subscription{}, unpackingIndex, func(sub *v1alpha1.Subscription) []string {
		return []string{strconv.FormatBool(isTrue(sub, v1alpha1.SubscriptionBundleUnpacking) || isTrue(sub, v1alpha1.SubscriptionBundleUnpackFailed))}
	})
	mgr.Controller("subscription").
		WatchesEach([]client.Object{&v1alpha1.Subscription{}, &v1alpha1.InstallPlan{}, &operatorsv1.OperatorGroup{}}, ownNamespace).
		Watches(&v1alpha1.ClusterServiceVersion{}, ownNamespace, kube.NotCopies).
		Watches(&v1alpha1.CatalogSource{}, served).
		WatchesEach([]client.Object{&batchv1.Job{}, &corev1.ConfigMap{}, &corev1.Pod{}}, r.awaitingUnpack).
		Follows(r.followCatalogs).
		CompleteTimed(r.reconcile)
}

func (r *reconciler) awaitingUnpack(ctx context.Context, obj client.Object) []client.ObjectKey {
	if obj.GetLabels()[unpack.Label] == "" {
		return nil
	}
	return r.served(ctx, obj.GetNamespace(), client.MatchingFields{unpackingIndex: "true"})
}

func (r *reconciler) followCatalogs(ctx context.Context, enqueue func(client.ObjectKey)) {
	r.catalogs.OnChange(func(catalog client.ObjectKey) {
		for _, namespace := range r.served(ctx, catalog.Namespace) {
			enqueue(namespace)
		}
	})
}

// served returns the namespaces whose Subscriptions can use the catalogs of catalogNamespace.
func (r *reconciler) served(ctx context.Context, catalogNamespace string, opts ...client.ListOption) []client.ObjectKey {
	if catalogNamespace != r.catalogs.GlobalNamespace {
		return kube.Named(catalogNamespace)
	}
	subscriptions := kube.ListCached(ctx, r.client, &v1alpha1.Subscription{}, opts...)
	return lists.Map(subscriptions, func(sub *v1alpha1.Subscription) client.ObjectKey { return client.ObjectKey{Name: sub.Namespace} })
}

// reconcile works from the cache, and once more from the API server before it
// creates, approves or withdraws a plan. The caches of plans, CSVs and Subscriptions
// each lag on their own, and a gap between them looks like work to do.
func (r *reconciler) reconcile(ctx context.Context, req client.ObjectKey) (time.Duration, error) {
	if ns := kube.Cached[corev1.Namespace](ctx, r.client, "", req.Name); ns != nil && ns.DeletionTimestamp != nil {
		return 0, nil
	}
	wait, err := r.sync(ctx, req.Name, false)
	if errors.Is(err, errUnconfirmed) {
		return r.sync(ctx, req.Name, true)
	}
	return wait, err
}

func (r *reconciler) sync(ctx context.Context, name string, live bool) (time.Duration, error) {
	ns, err := r.observe(ctx, name, live)
	switch {
	case err != nil:
		return 0, err
	case slices.ContainsFunc(ns.plans, isRunning):
		return 0, nil // What a plan has half done is no ground for decisions.
	case !live && slices.ContainsFunc(ns.subscriptions, ns.lostSomething):
		return 0, errUnconfirmed
	}
	out, err := r.advance(ctx, ns)
	if errors.Is(err, errUnconfirmed) {
		return 0, err
	}
	// A Subscription's status is derived from its plan, so the plan need not wait for it.
	var writes errgroup.Group
	if out.start != nil {
		writes.Go(out.start)
	}
	for _, sub := range ns.subscriptions {
		writes.Go(func() error { return r.report(ctx, ns, sub, out) })
	}
	if err = cmp.Or(writes.Wait(), err); err == nil {
		err = r.prune(ctx, ns)
	}
	return sooner(out.recheckAfter, ns.untilNextOutageReport()), err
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
		r.client.Warn(sub, string(c.Type), "Resolve", c.Message)
	}
	return client.IgnoreNotFound(err)
}
