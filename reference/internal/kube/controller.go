package kube

import (
	"context"
	"errors"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/olmconform/olmconform/reference/internal/lists"
)

// The back-off after a failed reconcile. Its ceiling is low, so that a fault
// that clears without any event costs seconds and not minutes.
const (
	firstRetry   = 10 * time.Millisecond
	slowestRetry = 5 * time.Second
)

// KeyMapper returns the keys to reconcile after an event on obj.
type KeyMapper func(ctx context.Context, obj client.Object) []client.ObjectKey

// Controller collects the watches of one reconciler.
type Controller struct {
	manager *Manager
	builder *builder.Builder
	options controller.Options
}

// Controller starts building a controller. Complete or CompleteTimed adds it to m.
func (m *Manager) Controller(name string) *Controller {
	backOff := workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](firstRetry, slowestRetry)
	return &Controller{m, ctrl.NewControllerManagedBy(m.Manager).Named(name), controller.Options{RateLimiter: backOff}}
}

// OnEveryReplica runs the controller whether or not the process holds the lease.
func (c *Controller) OnEveryReplica() *Controller {
	c.options.NeedLeaderElection = new(false)
	return c
}

// InBackground gives the controller one worker. On a busy cluster it then falls behind the others,
// and catches up with one write for many changes.
func (c *Controller) InBackground() *Controller {
	c.options.MaxConcurrentReconciles = 1
	return c
}

// For reconciles the objects of a kind when they change.
func (c *Controller) For(kind client.Object, only ...predicate.Predicate) *Controller {
	c.builder.For(kind, builder.WithPredicates(only...))
	return c
}

// Owns reconciles an object when something of these kinds changes that has an owner reference to it.
func (c *Controller) Owns(kinds ...client.Object) *Controller {
	for _, kind := range kinds {
		c.builder.Owns(kind, builder.MatchEveryOwner)
	}
	return c
}

// Watches reconciles what the changes to a kind concern.
func (c *Controller) Watches(kind client.Object, keysOf KeyMapper, only ...predicate.Predicate) *Controller {
	return c.WatchesEach([]client.Object{kind}, keysOf, only...)
}

// WatchesEach is Watches for several kinds.
func (c *Controller) WatchesEach(kinds []client.Object, keysOf KeyMapper, only ...predicate.Predicate) *Controller {
	return c.HandlesEach(kinds, handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, obj client.Object) []reconcile.Request {
		return lists.Map(keysOf(ctx, obj), func(key client.ObjectKey) reconcile.Request { return reconcile.Request{NamespacedName: key} })
	}), only...)
}

// Handles passes the events of a kind to a handler that fills the queue itself.
func (c *Controller) Handles(kind client.Object, events handler.EventHandler, only ...predicate.Predicate) *Controller {
	return c.HandlesEach([]client.Object{kind}, events, only...)
}

// HandlesEach is Handles for several kinds.
func (c *Controller) HandlesEach(kinds []client.Object, events handler.EventHandler, only ...predicate.Predicate) *Controller {
	for _, kind := range kinds {
		c.builder.Watches(kind, events, builder.WithPredicates(only...))
	}
	return c
}

// Follows takes keys from something other than the cache. start is called once, with the controller's lifetime.
func (c *Controller) Follows(start func(ctx context.Context, enqueue func(client.ObjectKey))) *Controller {
	c.builder.WatchesRawSource(source.Func(func(ctx context.Context, queue workqueue.TypedRateLimitingInterface[reconcile.Request]) error {
		start(ctx, func(key client.ObjectKey) { queue.Add(reconcile.Request{NamespacedName: key}) })
		return nil
	}))
	return c
}

// Complete adds the controller with a reconciler that only events and errors bring back.
func (c *Controller) Complete(sync func(context.Context, client.ObjectKey) error) {
	c.CompleteTimed(func(ctx context.Context, key client.ObjectKey) (time.Duration, error) { return 0, sync(ctx, key) })
}

// CompleteTimed adds the controller with a reconciler that says how soon to run it again, or 0 for never.
//
// Errors that are part of normal life are retried without being logged as errors:
// a lost race, or an object or namespace that has just been deleted.
func (c *Controller) CompleteTimed(sync func(context.Context, client.ObjectKey) (time.Duration, error)) {
	var run reconcile.Func = func(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
		wait, err := sync(context.WithValue(ctx, inReconcile{}, true), req.NamespacedName)
		if IsRace(err) || apierrors.IsNotFound(err) || apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause) {
			ctrl.LoggerFrom(ctx).V(1).Info("Retrying", "cause", err.Error())
			return reconcile.Result{Requeue: true}, nil //nolint:staticcheck // Only Requeue backs off without an error.
		}
		if errors.Is(ctx.Err(), context.DeadlineExceeded) {
			err = ctx.Err() // The cache may have gone unread.
		}
		if err != nil {
			return reconcile.Result{}, err
		}
		return reconcile.Result{RequeueAfter: wait}, nil
	}
	c.manager.Require(c.builder.WithOptions(c.options).Complete(run))
}

// OwnKey is the KeyMapper of an object for its own key.
func OwnKey(_ context.Context, obj client.Object) []client.ObjectKey {
	return []client.ObjectKey{client.ObjectKeyFromObject(obj)}
}

// KeysInSameNamespace is the KeyMapper of an object for all of a kind in its namespace.
func KeysInSameNamespace(cache client.Reader, kind client.Object) KeyMapper {
	return func(ctx context.Context, obj client.Object) []client.ObjectKey {
		return Keys(ListCached(ctx, cache, kind, client.InNamespace(obj.GetNamespace())))
	}
}

// IsRace reports whether err only says that someone else wrote first.
func IsRace(err error) bool {
	return apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err)
}

// FixedKey is the KeyMapper of every object for one key.
func FixedKey(key client.ObjectKey) KeyMapper {
	return func(context.Context, client.Object) []client.ObjectKey { return []client.ObjectKey{key} }
}
