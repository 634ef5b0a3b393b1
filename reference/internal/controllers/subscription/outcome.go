package subscription

import (
	"errors"
	"time"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	corev1 "k8s.io/api/core/v1"

	"github.com/olmconform/olmconform/reference/internal/resolver"
)

// The conditions that say why there is no plan.
const (
	resolutionFailed = v1alpha1.SubscriptionResolutionFailed
	unpacking        = v1alpha1.SubscriptionBundleUnpacking
	unpackFailed     = v1alpha1.SubscriptionBundleUnpackFailed
)

// outcome is how far a pass got on the way to a plan. It concerns all Subscriptions alike.
type outcome struct {
	// obstacle is the condition that says why there is no plan, if it has a type.
	obstacle v1alpha1.SubscriptionCondition
	// undecided leaves the last obstacle standing.
	undecided    bool
	recheckAfter time.Duration
}

func holding(conditionType v1alpha1.SubscriptionConditionType, reason, message string) v1alpha1.SubscriptionCondition {
	return v1alpha1.SubscriptionCondition{Type: conditionType, Status: corev1.ConditionTrue, Reason: reason, Message: message}
}

func unresolved(err error) outcome {
	reason := "ErrorPreventedResolution"
	if _, ok := errors.AsType[*resolver.Unsatisfiable](err); ok {
		reason = "ConstraintsNotSatisfiable"
	}
	return outcome{obstacle: holding(resolutionFailed, reason, err.Error())}
}

func cannotUnpack(err error) outcome {
	return outcome{obstacle: holding(unpackFailed, "ErrorPreventedUnpacking", err.Error())}
}

// cannotPlan uses the condition that upstream does, although no unpacking has failed.
func cannotPlan(err error) outcome {
	return outcome{obstacle: holding(unpackFailed, "EnsureInstallPlanFailed", err.Error())}
}
