// Package csv takes a ClusterServiceVersion through its life: it decides whether
// the operator may run, keeps its components in place, and removes them at the end.
package csv

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	operatorsv1 "github.com/operator-framework/api/pkg/operators/v1"
	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	operatorsv2 "github.com/operator-framework/api/pkg/operators/v2"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/olmconform/olmconform/reference/internal/deployment"
	"github.com/olmconform/olmconform/reference/internal/grant"
	"github.com/olmconform/olmconform/reference/internal/kube"
	"github.com/olmconform/olmconform/reference/internal/membership"
	"github.com/olmconform/olmconform/reference/internal/metrics"
	"github.com/olmconform/olmconform/reference/internal/requirement"
)

type reconciler struct {
	client       kube.Client
	grants       grant.Store
	requirements *requirement.Checker
}

// eventTypes has the phases that are worth an Event: those in which a CSV may stay.
var eventTypes = map[v1alpha1.ClusterServiceVersionPhase]string{
	pending:   corev1.EventTypeNormal,
	succeeded: corev1.EventTypeNormal,
	failed:    corev1.EventTypeWarning,
}

// outcome is what one pass over a CSV found.
type outcome struct {
	states []state
	// recheck says that the CSV waits for something that no watch announces: a newer cluster, a new kind, a quota.
	recheck bool
}

func (r reconciler) reconcile(ctx context.Context, req client.ObjectKey) (time.Duration, error) {
	csv := kube.Original(ctx, r.client, req.Namespace, req.Name).DeepCopy()
	if csv == nil {
		return 0, nil
	}
	if csv.DeletionTimestamp != nil {
		return 0, r.finalize(ctx, csv)
	}
	f, err := r.gather(ctx, csv)
	if err != nil {
		return 0, err
	}
	before := csv.DeepCopy()
	controllerutil.AddFinalizer(csv, kube.CSVFinalizer)
	membership.AnnotateTargets(csv, f.group)
	if err := r.client.PatchChange(ctx, before, csv); err != nil {
		return 0, err
	}

	before = csv.DeepCopy()
	result, err := r.advance(ctx, f)
	// Rights in former targets go however the pass ended: a CSV that is held, failing or being replaced still has its account.
	if err = cmp.Or(err, r.leaveFormerTargets(ctx, f)); err != nil {
		return 0, err
	}
	if wait := grace(csv, result.states, time.Now()); wait > 0 {
		return wait, nil
	}
	record(csv, result.states, time.Now())
	if err := r.writeStatus(ctx, before, csv); err != nil {
		return 0, err
	}
	if before.Status.Phase == deleting {
		return 0, kube.Remove(ctx, r.client, csv)
	}
	return nextVisit(csv.Status, result.recheck, time.Now()), nil
}

func (r reconciler) gather(ctx context.Context, csv *clusterServiceVersion) (facts, error) {
	f := facts{csv: csv, lineage: lineageOf(csv, kube.Originals(ctx, r.client, client.InNamespace(csv.Namespace)))}
	groups := membership.In(ctx, r.client, csv.Namespace)
	var rivals []*operatorsv1.OperatorGroup
	if len(groups) == 1 {
		f.group, rivals = groups[0], membership.Rivals(ctx, r.client, groups[0])
	}
	f.refusal = membership.Judge(csv, groups, rivals)

	// Plans come before the record: once one has ended, its record is there to be read.
	plans := kube.ListCached(ctx, r.client, &v1alpha1.InstallPlan{}, client.InNamespace(csv.Namespace))
	f.handingOver = slices.ContainsFunc(f.descendants, func(later *clusterServiceVersion) bool { return isBeingInstalled(later, plans) })
	err := r.findRecord(ctx, &f, plans)
	if err != nil {
		return f, err
	}
	f.requirements, err = r.requirements.Check(ctx, csv)
	return f, err
}

// advance holds the CSV or installs it, and fills in the status apart from the phase.
func (r reconciler) advance(ctx context.Context, f facts) (outcome, error) {
	if f.awaitsGroup() && cmp.Or(replaced(f), malformed(f)) == nil {
		return outcome{}, nil
	}
	held := hold(f)
	if held != nil && (held.phase == replacing || held.phase == deleting) {
		var err error
		if f.isStillInCharge() {
			// It is kept running while its successor is held, and a refusal changes nothing for a CSV that is leaving.
			_, err = r.install(ctx, f)
		}
		return outcome{states: []state{*held}}, err
	}
	f.csv.Status.RequirementStatus = f.requirements.Statuses
	if held != nil {
		return outcome{[]state{*held}, f.requirements.Unwatchable || f.awaitsRecord}, r.evict(ctx, f)
	}
	if f.isUpgradeAhead() {
		// An upgrade cannot be taken back, so the cache is not good enough for the last word on it.
		condition := &operatorsv2.OperatorCondition{}
		err := client.IgnoreNotFound(r.client.Live.Get(ctx, client.ObjectKeyFromObject(f.ancestors[0]), condition))
		if objection := upgradeObjection(condition); objection != "" || err != nil {
			return outcome{states: []state{{pending, v1alpha1.CSVReasonOperatorConditionNotUpgradeable, objection}}}, err
		}
	}
	return r.install(ctx, f)
}

// explain turns a component that was refused into the CSV's failure. Other errors pass, and are retried.
func explain(err error) (outcome, error) {
	var reason v1alpha1.ConditionReason
	switch {
	case errors.Is(err, kube.ErrForeign):
		reason = v1alpha1.CSVReasonOwnerConflict
	case isDenied(err):
		reason = v1alpha1.CSVReasonComponentFailedNoRetry // Upstream's reason, although here it is retried.
	case apierrors.IsInvalid(err), apierrors.IsBadRequest(err), errors.Is(err, deployment.ErrInvalidConfig):
		reason = v1alpha1.CSVReasonComponentFailed
	default:
		return outcome{}, err
	}
	return outcome{states: []state{{failed, reason, "install strategy failed: " + err.Error()}}, recheck: true}, nil
}

func isDenied(err error) bool {
	return apierrors.IsForbidden(err) && !apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause)
}

func (r reconciler) writeStatus(ctx context.Context, before, csv *clusterServiceVersion) error {
	if err := r.client.UpdateStatus(ctx, before, csv); err != nil || csv.Status.Phase == before.Status.Phase {
		return err
	}
	if csv.Status.Phase == deleting {
		metrics.Upgrades.Inc()
	}
	if eventType, ok := eventTypes[csv.Status.Phase]; ok {
		status := csv.Status
		r.client.Events.Eventf(csv, nil, eventType, string(status.Reason), string(status.Phase), "%.1000s", status.Message)
	}
	return nil
}
