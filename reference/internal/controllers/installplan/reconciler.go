// Package installplan applies approved InstallPlans.
package installplan

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	operatorsv1 "github.com/operator-framework/api/pkg/operators/v1"
	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/olmconform/olmconform/reference/internal/grant"
	"github.com/olmconform/olmconform/reference/internal/kube"
)

const (
	// retryWindow is how long a failing step is tried before its plan fails.
	retryWindow = time.Minute

	// waitsForIndex finds the plans that wait for a CRD, by its name, or for anyRights.
	waitsForIndex = "waitsFor"
	anyRights     = "*"
	// bringsIndex finds the plans that are about to write a CRD, or its CSV.
	bringsIndex = "brings"

	// retrying is the condition of a plan whose step fails. It names the step, and dates from that step's first failure.
	retrying v1alpha1.InstallPlanConditionType = "Retrying"
)

type reconciler struct {
	client kube.Client
	grants grant.Store
	// crdLocks is for lockOf.
	crdLocks sync.Map
}

// Setup adds the InstallPlan controller.
func Setup(mgr *kube.Manager, grants grant.Store) {
	r := &reconciler{client: mgr.Client, grants: grants}
	rights := r.waitingFor(func(client.Object) string { return anyRights })
	kube.Index(mgr, &v1alpha1.InstallPlan{}, waitsForIndex, waitsFor)
	kube.Index(mgr, &v1alpha1.InstallPlan{}, bringsIndex, crdsBroughtBy)
	mgr.Controller("installplan").
		For(&v1alpha1.InstallPlan{}).
		Watches(&apiextensionsv1.CustomResourceDefinition{}, r.waitingFor(client.Object.GetName)).
		Watches(&operatorsv1.OperatorGroup{}, rights).
		WatchesEach(kube.RightsKinds, rights).
		Complete(r.reconcile)
}

func waitsFor(plan *v1alpha1.InstallPlan) (keys []string) {
	if plan.Status.Phase != v1alpha1.InstallPlanPhaseInstalling {
		return nil
	}
	if plan.Status.Message != "" {
		keys = append(keys, anyRights)
	}
	for _, step := range plan.Status.Plan {
		if step.Status == v1alpha1.StepStatusWaitingForAPI {
			keys = append(keys, step.Resource.Name)
		}
	}
	return keys
}

func (r *reconciler) waitingFor(key func(client.Object) string) kube.KeyMapper {
	return func(ctx context.Context, obj client.Object) []client.ObjectKey {
		return kube.Keys(kube.ListCached(ctx, r.client, &v1alpha1.InstallPlan{},
			client.InNamespace(obj.GetNamespace()), client.MatchingFields{waitsForIndex: key(obj)}))
	}
}

func (r *reconciler) reconcile(ctx context.Context, req client.ObjectKey) error {
	before := kube.Cached[v1alpha1.InstallPlan](ctx, r.client, req.Namespace, req.Name)
	if before == nil || !isDue(before) {
		return nil
	}
	plan := before.DeepCopy()
	plan.Status.Phase = v1alpha1.InstallPlanPhaseInstalling

	// A stale cache could miss that the group has just been given an account.
	groups, err := kube.List(ctx, r.client.Live, &operatorsv1.OperatorGroup{}, client.InNamespace(plan.Namespace))
	if err != nil {
		return err
	}
	account, blocker := r.accountFor(ctx, groups)
	if blocker != nil {
		plan.Status.Message = blocker.Error()
		isRetrying := func(c v1alpha1.InstallPlanCondition) bool { return c.Type == retrying }
		plan.Status.Conditions = slices.DeleteFunc(plan.Status.Conditions, isRetrying)
		setInstalled(plan, corev1.ConditionFalse, v1alpha1.InstallPlanReasonInstallCheckFailed)
		return client.IgnoreNotFound(r.client.UpdateStatus(ctx, before, plan))
	}
	plan.Status.AttenuatedServiceAccountRef = account

	failure := r.execute(ctx, plan, groups[0])
	if kube.IsRace(failure) {
		return errors.Join(failure, client.IgnoreNotFound(r.client.UpdateStatus(ctx, before, plan)))
	}
	conclude(plan, failure, time.Now())
	if err := r.client.UpdateStatus(ctx, before, plan); err != nil {
		return client.IgnoreNotFound(err)
	}
	switch plan.Status.Phase {
	case v1alpha1.InstallPlanPhaseComplete:
		ctrl.LoggerFrom(ctx).Info("Applied", "csvs", plan.Spec.ClusterServiceVersionNames)
	case v1alpha1.InstallPlanPhaseFailed:
		r.client.Warn(plan, string(v1alpha1.InstallPlanReasonComponentFailed), "Apply", failure.Error())
		return nil
	}
	return failure
}

func isDue(plan *v1alpha1.InstallPlan) bool {
	open := []v1alpha1.InstallPlanPhase{v1alpha1.InstallPlanPhaseRequiresApproval, v1alpha1.InstallPlanPhaseInstalling}
	return plan.Spec.Approved && plan.DeletionTimestamp == nil && len(plan.Status.Plan) > 0 && slices.Contains(open, plan.Status.Phase)
}

// accountFor returns the ServiceAccount that plans run as in a namespace with these
// groups, which is nil for the controller's own, or why none may run yet.
func (r *reconciler) accountFor(ctx context.Context, groups []*operatorsv1.OperatorGroup) (*corev1.ObjectReference, error) {
	if len(groups) != 1 {
		return nil, fmt.Errorf("the namespace needs one OperatorGroup and has %d", len(groups))
	}
	namespace, name := groups[0].Namespace, groups[0].Spec.ServiceAccountName
	if name == "" {
		return nil, nil
	}
	account := kube.Cached[corev1.ServiceAccount](ctx, r.client, namespace, name)
	if account == nil {
		return nil, fmt.Errorf("ServiceAccount %s, which OperatorGroup %s names, does not exist", name, groups[0].Name)
	}
	return kube.ReferenceTo(account), nil
}

// conclude records the outcome of one pass over plan's steps. A step that keeps failing fails
// the plan, unless it lacks what may yet be given: rights, the server's time, or a fitting group.
func conclude(plan *v1alpha1.InstallPlan, failure error, now time.Time) {
	status := &plan.Status
	if status.StartTime == nil {
		status.StartTime = new(metav1.NewTime(now))
	}
	trouble := status.GetCondition(retrying)
	status.Conditions = nil
	if failure == nil {
		status.Message = ""
		if !status.NeedsRequeue() {
			status.Phase = v1alpha1.InstallPlanPhaseComplete
			setInstalled(plan, corev1.ConditionTrue, "")
		}
		return
	}
	status.Message = "retrying execution due to error: " + failure.Error()
	if apierrors.IsForbidden(failure) || apierrors.IsTooManyRequests(failure) || errors.Is(failure, errNotMember) {
		return
	}
	if step := stepAtFault(plan); trouble.Message != step || trouble.LastTransitionTime == nil {
		trouble = v1alpha1.InstallPlanCondition{Type: retrying, Status: corev1.ConditionTrue, Message: step}
		trouble.LastTransitionTime = new(metav1.NewTime(now))
	}
	if now.Sub(trouble.LastTransitionTime.Time) < retryWindow && !errors.Is(failure, errUnsupported) {
		status.Conditions = []v1alpha1.InstallPlanCondition{trouble}
		return
	}
	status.Phase, status.Message = v1alpha1.InstallPlanPhaseFailed, failure.Error()
	setInstalled(plan, corev1.ConditionFalse, v1alpha1.InstallPlanReasonComponentFailed)
}

func stepAtFault(plan *v1alpha1.InstallPlan) string {
	for _, step := range plan.Status.Plan {
		if !isDone(step) {
			return step.Resource.Kind + " " + step.Resource.Name
		}
	}
	return "the record of what was granted"
}

func setInstalled(plan *v1alpha1.InstallPlan, status corev1.ConditionStatus, reason v1alpha1.InstallPlanConditionReason) {
	known := plan.Status.GetCondition(v1alpha1.InstallPlanInstalled)
	if known.Status == status && known.Reason == reason && known.Message == plan.Status.Message {
		return
	}
	now := new(metav1.Now())
	plan.Status.SetCondition(v1alpha1.InstallPlanCondition{
		Type: v1alpha1.InstallPlanInstalled, Status: status, Reason: reason, Message: plan.Status.Message,
		LastUpdateTime: now, LastTransitionTime: now,
	})
}
