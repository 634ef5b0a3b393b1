package subscription

import (
	"cmp"
	"slices"
	"time"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/olmconform/olmconform/reference/internal/kube"
)

// outcome is how far a pass got on the way to a plan. It concerns all Subscriptions alike.
type outcome struct {
	// obstacle is the condition that says why there is no plan, if it has a type.
	obstacle v1alpha1.SubscriptionCondition
	// undecided leaves the last obstacle standing.
	undecided    bool
	recheckAfter time.Duration
	// start gives a new plan its steps.
	start func() error
}

func obstructed(conditionType v1alpha1.SubscriptionConditionType, reason, message string) outcome {
	return outcome{obstacle: v1alpha1.SubscriptionCondition{Type: conditionType, Status: corev1.ConditionTrue, Reason: reason, Message: message}}
}

// isNewConflict reports whether o would be the first that ns hears of a conflict with what is installed.
func (o outcome) isNewConflict(ns *namespace) bool {
	return o.obstacle.Reason == reasonUnsatisfiable && slices.ContainsFunc(ns.subscriptions, func(sub *v1alpha1.Subscription) bool {
		return !sub.Status.GetCondition(o.obstacle.Type).Equals(o.obstacle)
	})
}

func (o outcome) report(sub *v1alpha1.Subscription) {
	if !o.undecided {
		setOneOf(sub, o.obstacle, v1alpha1.SubscriptionResolutionFailed, v1alpha1.SubscriptionBundleUnpacking, v1alpha1.SubscriptionBundleUnpackFailed)
	}
}

// reportProgress says which CSV sub has, which it waits for, and how its plan is doing.
func (ns *namespace) reportProgress(sub *v1alpha1.Subscription) {
	plan, awaited, installed := ns.planOf(sub), ns.awaits(sub), ns.installedBy(sub)
	status := &sub.Status
	wasWaiting := status.CurrentCSV != status.InstalledCSV

	status.InstalledCSV, status.CurrentCSV, status.State = "", "", v1alpha1.SubscriptionStateNone
	if installed != nil {
		status.InstalledCSV, status.CurrentCSV, status.State = installed.Name, installed.Name, v1alpha1.SubscriptionStateAtLatest
	}
	if awaited != nil {
		status.CurrentCSV, status.State = targetOf(awaited, sub), v1alpha1.SubscriptionStateUpgradePending
		if ns.failsForward() && awaited.Status.Phase == v1alpha1.InstallPlanPhaseFailed {
			status.State = v1alpha1.SubscriptionStateFailed
		}
	}

	var condition v1alpha1.SubscriptionCondition
	switch {
	case plan != nil:
		status.InstallPlanRef, status.InstallPlanGeneration = kube.ReferenceTo(plan), plan.Spec.Generation
		status.Install = v1alpha1.NewInstallPlanReference(status.InstallPlanRef)
		condition = conditionOf(plan)
	case status.InstallPlanRef == nil || ns.plan(status.InstallPlanRef.Name) != nil:
	case wasWaiting: // Deleting a plan is how a user asks for a new one.
		status.InstallPlanRef, status.Install = nil, nil
	default:
		condition = v1alpha1.SubscriptionCondition{Type: v1alpha1.SubscriptionInstallPlanMissing, Status: corev1.ConditionTrue, Reason: v1alpha1.ReferencedInstallPlanNotFound}
	}
	setOneOf(sub, condition, v1alpha1.SubscriptionInstallPlanPending, v1alpha1.SubscriptionInstallPlanFailed, v1alpha1.SubscriptionInstallPlanMissing)
}

func conditionOf(plan *v1alpha1.InstallPlan) v1alpha1.SubscriptionCondition {
	condition := v1alpha1.SubscriptionCondition{Status: corev1.ConditionTrue, Message: plan.Status.Message}
	switch phase := phaseOf(plan); phase {
	case v1alpha1.InstallPlanPhaseComplete:
	case v1alpha1.InstallPlanPhaseFailed:
		condition.Type = v1alpha1.SubscriptionInstallPlanFailed
		condition.Reason = cmp.Or(string(plan.Status.GetCondition(v1alpha1.InstallPlanInstalled).Reason), v1alpha1.InstallPlanFailed)
	default:
		condition.Type, condition.Reason = v1alpha1.SubscriptionInstallPlanPending, string(phase)
	}
	return condition
}

// setOneOf sets condition, if it has a type, and removes the rest of its group.
func setOneOf(sub *v1alpha1.Subscription, condition v1alpha1.SubscriptionCondition, group ...v1alpha1.SubscriptionConditionType) {
	sub.Status.RemoveConditions(slices.DeleteFunc(group, func(t v1alpha1.SubscriptionConditionType) bool { return t == condition.Type })...)
	if condition.Type == "" {
		return
	}
	known := sub.Status.GetCondition(condition.Type)
	if condition.LastTransitionTime = known.LastTransitionTime; known.Status != condition.Status {
		condition.LastTransitionTime = new(metav1.Now())
	}
	sub.Status.SetCondition(condition)
}

func isTrue(sub *v1alpha1.Subscription, conditionType v1alpha1.SubscriptionConditionType) bool {
	return sub.Status.GetCondition(conditionType).Status == corev1.ConditionTrue
}
