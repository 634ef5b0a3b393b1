package kube

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// The back-off after a failed reconcile. Its ceiling is low, so that a fault
// that clears without any event costs seconds and not minutes.
const (
	firstRetry   = 10 * time.Millisecond
	slowestRetry = 5 * time.Second
)

// ControllerOptions returns the options that every controller shares.
func ControllerOptions() controller.Options {
	return controller.Options{
		RateLimiter: workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](firstRetry, slowestRetry),
	}
}

// NewController starts building a controller. Complete it with a Quiet reconciler.
func NewController(mgr ctrl.Manager, name string) *builder.Builder {
	return ctrl.NewControllerManagedBy(mgr).Named(name).WithOptions(ControllerOptions())
}

// Quiet retries r after errors that are part of normal life without logging
// them as errors: a lost race, or an object or namespace that has just been deleted.
func Quiet(r reconcile.Reconciler) reconcile.Reconciler {
	return reconcile.Func(func(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
		result, err := r.Reconcile(ctx, req)
		if IsRace(err) || apierrors.IsNotFound(err) || apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause) {
			ctrl.LoggerFrom(ctx).V(1).Info("Retrying", "cause", err.Error())
			return reconcile.Result{Requeue: true}, nil //nolint:staticcheck // Only Requeue backs off without an error.
		}
		return result, err
	})
}

// IsRace reports whether err only says that someone else wrote first.
func IsRace(err error) bool {
	return apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err)
}
