package csv

import (
	"context"
	"errors"
	"time"

	operatorsv1 "github.com/operator-framework/api/pkg/operators/v1"
	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	operatorsv2 "github.com/operator-framework/api/pkg/operators/v2"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/olmconform/olmconform/reference/internal/deployment"
	"github.com/olmconform/olmconform/reference/internal/kube"
	"github.com/olmconform/olmconform/reference/internal/operatorcondition"
	"github.com/olmconform/olmconform/reference/internal/operatorgroup"
)

// recheckAfter paces the few waits that no watch can end: for a newer cluster, a new kind, a quota or an admission policy.
const recheckAfter = 5 * time.Second

// outcome is what one pass over a CSV found.
type outcome struct {
	states []state
	// recheck asks for another pass even if no event comes.
	recheck bool
}

func (r reconciler) Reconcile(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	csv := &clusterServiceVersion{}
	if err := r.client.Get(ctx, req.NamespacedName, csv); err != nil || kube.IsCopy(csv) || r.client.IsSuperseded(csv) {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	if csv.DeletionTimestamp != nil {
		return reconcile.Result{}, r.finalize(ctx, csv)
	}
	f, err := r.gather(ctx, csv)
	if err != nil {
		return reconcile.Result{}, err
	}
	before := csv.DeepCopy()
	enrol(csv, f.group)
	if err := r.client.PatchChange(ctx, before, csv); err != nil {
		return reconcile.Result{}, err
	}

	before = csv.DeepCopy()
	result, err := r.advance(ctx, f)
	if err != nil {
		return reconcile.Result{}, err
	}
	record(csv, result.states, time.Now())
	if err := r.writeStatus(ctx, before, csv); err != nil {
		return reconcile.Result{}, err
	}
	if csv.Status.Phase == deleting {
		return reconcile.Result{}, r.client.Remove(ctx, csv)
	}
	return reconcile.Result{RequeueAfter: nextVisit(csv.Status, result.recheck, time.Now())}, nil
}

func (r reconciler) gather(ctx context.Context, csv *clusterServiceVersion) (facts, error) {
	f := facts{csv: csv, lineage: lineageOf(csv, kube.Originals(ctx, r.client, client.InNamespace(csv.Namespace)))}
	groups := operatorgroup.In(ctx, r.client, csv.Namespace)
	var rivals []*operatorsv1.OperatorGroup
	if len(groups) == 1 {
		f.group, rivals = groups[0], operatorgroup.Rivals(ctx, r.client, groups[0])
	}
	f.refusal = operatorgroup.Judge(csv, groups, rivals)

	var err error
	f.requirements, err = r.requirements.Check(ctx, csv)
	return f, err
}

// enrol gives csv the finalizer, and the annotations that tell the operator its targets.
func enrol(csv *clusterServiceVersion, group *operatorsv1.OperatorGroup) {
	controllerutil.AddFinalizer(csv, finalizer)
	if group == nil || !operatorgroup.IsResolved(group) {
		return
	}
	csv.Annotations = kube.Merge(csv.Annotations, map[string]string{
		operatorsv1.OperatorGroupAnnotationKey:          group.Name,
		operatorsv1.OperatorGroupNamespaceAnnotationKey: group.Namespace,
		operatorsv1.OperatorGroupTargetsAnnotationKey:   group.BuildTargetNamespaces(),
	})
	if len(group.Status.Namespaces) == 0 {
		// An empty list would read as all namespaces.
		delete(csv.Annotations, operatorsv1.OperatorGroupTargetsAnnotationKey)
	}
}

// advance holds the CSV or installs it, and fills in the status apart from the phase.
func (r reconciler) advance(ctx context.Context, f facts) (outcome, error) {
	held := hold(f)
	if held == unchanged {
		return outcome{}, nil
	}
	f.csv.Status.RequirementStatus = f.requirements.Statuses
	if held != nil {
		return outcome{[]state{*held}, f.requirements.Unwatchable}, r.withdraw(ctx, f)
	}
	if f.isUpgradeAhead() {
		// An upgrade cannot be taken back, so the cache is not good enough for the last word on it.
		condition, err := kube.Peek[operatorsv2.OperatorCondition](ctx, r.client.Live, f.csv.Namespace, f.ancestors[0].Name)
		if objection := operatorcondition.Objection(condition); objection != "" || err != nil {
			return outcome{states: []state{{pending, v1alpha1.CSVReasonOperatorConditionNotUpgradeable, objection}}}, err
		}
	}
	i, err := r.newInstaller(ctx, f)
	if err != nil {
		return outcome{}, err
	}
	if err := i.install(ctx); err != nil {
		return explain(err)
	}
	return outcome{progress(f.csv.Status, i.rollout, time.Now()), i.incomplete}, nil
}

// explain turns a component that was refused into the CSV's failure. Other errors pass, and are retried.
func explain(err error) (outcome, error) {
	failure := outcome{states: []state{{failed, v1alpha1.CSVReasonComponentFailed, "install strategy failed: " + err.Error()}}}
	switch {
	case errors.Is(err, errTaken):
		failure.states[0].reason, failure.recheck = v1alpha1.CSVReasonOwnerConflict, true
	case isDenied(err):
		// Upstream's reason for this, although here it is retried.
		failure.states[0].reason, failure.recheck = v1alpha1.CSVReasonComponentFailedNoRetry, true
	case apierrors.IsInvalid(err), apierrors.IsBadRequest(err), errors.Is(err, deployment.ErrInvalidConfig):
		failure.recheck = true
	default:
		return outcome{}, err
	}
	return failure, nil
}

func isDenied(err error) bool {
	return apierrors.IsForbidden(err) && !apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause)
}

func (r reconciler) writeStatus(ctx context.Context, before, csv *clusterServiceVersion) error {
	if err := r.client.UpdateStatus(ctx, before, csv); err != nil || csv.Status.Phase == before.Status.Phase {
		return err
	}
	eventType := corev1.EventTypeNormal
	if csv.Status.Phase == failed {
		eventType = corev1.EventTypeWarning
	}
	r.client.Events.Eventf(csv, nil, eventType, string(csv.Status.Reason), string(csv.Status.Phase), "%.1000s", csv.Status.Message)
	return nil
}

// nextVisit returns how soon time alone changes something for a CSV, or 0 if it never does.
func nextVisit(status v1alpha1.ClusterServiceVersionStatus, recheck bool, now time.Time) time.Duration {
	switch {
	case recheck:
		return recheckAfter
	case status.Phase == installing:
		return max(deadline(status).Sub(now), time.Second)
	case status.CertsRotateAt != nil && status.Phase == succeeded:
		return max(status.CertsRotateAt.Sub(now), time.Second)
	default:
		return 0
	}
}
