// Package subscription turns a namespace's Subscriptions into InstallPlans and reports their progress.
// A namespace is resolved as a whole, so it is the unit of work.
//
// A pass reads the namespace, and then takes turns between decide, which is pure, and carrying out what that asks for.
package subscription

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"time"

	operatorsv1 "github.com/operator-framework/api/pkg/operators/v1"
	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	registryapi "github.com/operator-framework/operator-registry/pkg/api"
	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/olmconform/olmconform/reference/internal/catalogcache"
	"github.com/olmconform/olmconform/reference/internal/kube"
	"github.com/olmconform/olmconform/reference/internal/kubeversion"
	"github.com/olmconform/olmconform/reference/internal/lists"
	"github.com/olmconform/olmconform/reference/internal/membership"
	"github.com/olmconform/olmconform/reference/internal/unpack"
)

// unpackingIndex finds the Subscriptions that wait for an unpack Job.
const unpackingIndex = "unpacking"

var notCopies, _ = labels.Parse("!" + v1alpha1.CopiedLabelKey)

type reconciler struct {
	client      kube.Client
	catalogs    *catalogcache.Cache
	unpacker    *unpack.Unpacker
	resolutions *resolutions
	server      *kubeversion.Server
}

// Setup adds the Subscription controller. image holds olm-reference.
func Setup(mgr *kube.Manager, catalogs *catalogcache.Cache, image string) {
	r := &reconciler{
		client: mgr.Client, catalogs: catalogs,
		unpacker: unpack.Setup(mgr, image), resolutions: newResolutions(), server: kubeversion.New(mgr),
	}
	ownNamespace := func(_ context.Context, obj client.Object) []client.ObjectKey { return kube.Named(obj.GetNamespace()) }
	served := func(ctx context.Context, obj client.Object) []client.ObjectKey {
		return r.served(ctx, obj.GetNamespace())
	}
	kube.Index(mgr, &v1alpha1.Subscription{}, unpackingIndex, func(sub *v1alpha1.Subscription) []string {
		return []string{strconv.FormatBool(isTrue(sub, unpacking) || isTrue(sub, unpackFailed))}
	})
	mgr.Controller("subscription").
		WatchesEach([]client.Object{&v1alpha1.Subscription{}, &v1alpha1.InstallPlan{}, &operatorsv1.OperatorGroup{}}, ownNamespace).
		Watches(&v1alpha1.ClusterServiceVersion{}, ownNamespace, kube.NotCopies).
		Watches(&v1alpha1.CatalogSource{}, served).
		WatchesEach(unpack.Kinds, r.awaitingUnpack).
		Follows(r.followCatalogs).
		Follows(r.resolutions.start).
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
	return kube.Named(lists.Map(subscriptions, (*v1alpha1.Subscription).GetNamespace)...)
}

func (r *reconciler) reconcile(ctx context.Context, req client.ObjectKey) (time.Duration, error) {
	ns, err := r.observe(ctx, req.Name)
	if err != nil {
		return 0, err
	}
	next := ns.decide()
	for ; next.action != nil; next = ns.decide() {
		if err = r.perform(ctx, ns, next.action); err != nil {
			ns.failed, ns.failure = next.action, err
		}
	}
	if ns.answer == nil {
		r.resolutions.forget(ns.name)
	}
	if ns.bundles == nil && !next.isProvisional {
		r.unpacker.Release(ns.name)
	}
	var writes errgroup.Group
	for _, change := range next.statuses {
		writes.Go(func() error { return r.report(ctx, change) })
	}
	if err = cmp.Or(writes.Wait(), err); err == nil {
		err = kube.Remove(ctx, r.client, next.surplus...)
	}
	return next.recheckAfter, err
}

func (r *reconciler) observe(ctx context.Context, name string) (*namespace, error) {
	seen, here := observed{name: name, now: time.Now()}, client.InNamespace(name)
	if object := kube.Cached[corev1.Namespace](ctx, r.client, "", name); object != nil && object.DeletionTimestamp != nil {
		return newNamespace(seen), nil
	}
	// Plans are read first: if one is complete, the later reads have all that it made.
	seen.plans = kube.ListCached(ctx, r.client, &v1alpha1.InstallPlan{}, here)
	originals := client.MatchingLabelsSelector{Selector: notCopies}
	seen.csvs = kube.ListCached(ctx, r.client, &v1alpha1.ClusterServiceVersion{}, here, originals)
	seen.subscriptions = kube.ListCached(ctx, r.client, &v1alpha1.Subscription{}, here)
	seen.groups, seen.catalogs = membership.In(ctx, r.client, name), r.catalogs.VisibleFrom(ctx, name)
	if ns := newNamespace(seen); !slices.ContainsFunc(ns.subscriptions, ns.lostSomething) {
		return ns, ctx.Err()
	}
	// Whoever uninstalls deletes the Subscription a moment before its CSV, and would not want that back.
	var err error
	seen.subscriptions, err = kube.List(ctx, r.client.Live, &v1alpha1.Subscription{}, here)
	return newNamespace(seen), err
}

// perform carries out an action, and notes in ns what came of it.
func (r *reconciler) perform(ctx context.Context, ns *namespace, action action) (err error) {
	switch a := action.(type) {
	case resolve:
		ns.answer = new(r.resolutions.answer(ctx, a.problem, r.fitness(ns.catalogs)))
	case fetchBundles:
		ns.bundles, err = r.unpacker.Unpack(ctx, ns.name, a.requests)
	case withdrawPlan:
		if err = r.client.Delete(ctx, a.plan, client.Preconditions{ResourceVersion: &a.plan.ResourceVersion}); err == nil {
			ns.withdrew(a.plan)
		}
	case approvePlan:
		if err = r.client.PatchChange(ctx, a.before, a.after); err == nil {
			ns.advanced(a.after)
		}
	case startPlan:
		err = r.start(ctx, ns, a)
	}
	return err
}

func (r *reconciler) start(ctx context.Context, ns *namespace, a startPlan) error {
	plan := a.plan
	if plan.UID == "" {
		if err := r.client.Create(ctx, plan); err != nil {
			return err
		}
		ns.advanced(plan)
		spec := plan.Spec
		ctrl.LoggerFrom(ctx).Info("Planned", "plan", plan.Name, "csvs", spec.ClusterServiceVersionNames, "approval", spec.Approval)
	}
	started := plan.DeepCopy()
	started.Status = a.status
	if err := r.client.UpdateStatus(ctx, plan, started); err != nil {
		return err
	}
	ns.advanced(started)
	return nil
}

// fitness judges bundles by their minKubeVersion.
func (r *reconciler) fitness(catalogs []catalogcache.Catalog) fitness {
	return func(ctx context.Context, key client.ObjectKey, bundle *registryapi.Bundle) (bool, error) {
		minimum, err := catalogNamed(catalogs, key).Content.MinKubeVersion(ctx, bundle)
		if err != nil {
			return false, fmt.Errorf("catalog %s: %w", key, err)
		}
		return r.server.Meets(ctx, minimum)
	}
}

func (r *reconciler) report(ctx context.Context, change statusChange) error {
	change.after.Status.LastUpdated = metav1.Now()
	err := r.client.UpdateStatus(ctx, change.before, change.after)
	for _, failure := range []v1alpha1.SubscriptionConditionType{resolutionFailed, unpackFailed} {
		if err == nil && isTrue(change.after, failure) && !isTrue(change.before, failure) {
			r.client.Warn(change.after, string(failure), "Resolve", change.after.Status.GetCondition(failure).Message)
		}
	}
	return client.IgnoreNotFound(err)
}
