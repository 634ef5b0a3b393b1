package csv

import (
	"time"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/olmconform/olmconform/reference/internal/deployment"
)

const (
	pending      = v1alpha1.CSVPhasePending
	installReady = v1alpha1.CSVPhaseInstallReady
	installing   = v1alpha1.CSVPhaseInstalling
	succeeded    = v1alpha1.CSVPhaseSucceeded
	failed       = v1alpha1.CSVPhaseFailed
	replacing    = v1alpha1.CSVPhaseReplacing
	deleting     = v1alpha1.CSVPhaseDeleting

	// installTimeout is how long a CSV may be Installing.
	installTimeout = 5 * time.Minute
	slowestRecheck = time.Minute
	gracePeriod    = 2 * time.Second
)

// state is one entry of a CSV's history.
type state struct {
	phase   v1alpha1.ClusterServiceVersionPhase
	reason  v1alpha1.ConditionReason
	message string
}

var (
	unchecked       = state{pending, v1alpha1.CSVReasonRequirementsUnknown, "requirements not yet checked"}
	requirementsMet = state{installReady, v1alpha1.CSVReasonRequirementsMet, "all requirements found, attempting install"}
	installed       = state{succeeded, v1alpha1.CSVReasonInstallSuccessful, "install strategy completed with no errors"}
)

// rollout is what came of applying a CSV's components.
type rollout struct {
	// health is that of the worst component.
	health deployment.Health
	// changed says that a Deployment got a new revision, and rotated that a certificate was replaced.
	changed, rotated bool
}

// progress returns the states through which a CSV that is not held moves next.
// Those that would last no time are recorded with the last one, in one write.
func progress(status v1alpha1.ClusterServiceVersionStatus, r rollout, now time.Time) []state {
	waiting := state{installing, v1alpha1.CSVReasonWaiting, r.health.Message}
	timedOut := state{failed, v1alpha1.CSVReasonInstallCheckFailed, "install timeout: " + r.health.Message}

	switch {
	case r.health.State == deployment.Ready && (status.Phase == succeeded || status.Phase == installing):
		return []state{installed}
	case r.health.State == deployment.Ready:
		return append(leadIn(status, r), state{installing, v1alpha1.CSVReasonWaiting, "checking components"}, installed)
	case r.health.State == deployment.Stalled:
		return []state{{failed, v1alpha1.CSVReasonInstallCheckFailed, r.health.Message}}
	case r.health.State == deployment.Unavailable && status.Phase == succeeded:
		return []state{{failed, v1alpha1.CSVReasonComponentUnhealthy, r.health.Message}}
	case r.changed:
		// A new revision gets the whole time-out again.
		return append(leadIn(status, r), waiting)
	case status.Reason == v1alpha1.CSVReasonInstallCheckFailed:
		// Installing the same thing again would not help; a change or a recovery will.
		return nil
	case status.Phase != installing:
		return append(leadIn(status, r), waiting)
	case now.Before(deadline(status)):
		return []state{waiting}
	default:
		return []state{timedOut}
	}
}

// leadIn returns the states between the present one and Installing.
func leadIn(status v1alpha1.ClusterServiceVersionStatus, r rollout) []state {
	switch {
	case r.rotated:
		return []state{{pending, v1alpha1.CSVReasonNeedsCertRotation, "a serving certificate has to be replaced"}, requirementsMet}
	case status.Phase == v1alpha1.CSVPhaseNone, status.Phase == pending:
		return []state{requirementsMet}
	case status.Phase == installing:
		return []state{{installReady, v1alpha1.CSVReasonWaiting, "a deployment has changed"}}
	case status.Phase == succeeded:
		return []state{{installReady, v1alpha1.CSVReasonComponentUnhealthy, "a deployment has changed"}}
	default:
		return []state{{pending, v1alpha1.CSVReasonNeedsReinstall, "installing again"}, requirementsMet}
	}
}

// deadline returns when a CSV that is Installing times out.
func deadline(status v1alpha1.ClusterServiceVersionStatus) time.Time {
	if status.LastTransitionTime == nil {
		return time.Time{}
	}
	return status.LastTransitionTime.Add(installTimeout)
}

// nextVisit returns how soon to look at a CSV again even if no event comes, or 0 for never.
func nextVisit(status v1alpha1.ClusterServiceVersionStatus, recheck bool, now time.Time) time.Duration {
	switch {
	case recheck && status.LastUpdateTime != nil:
		// The longer it has waited, the less often.
		return min(max(now.Sub(status.LastUpdateTime.Time)/10, time.Second), slowestRecheck)
	case status.Phase == installing:
		return max(deadline(status).Sub(now), time.Second)
	case status.CertsRotateAt != nil && status.CertsRotateAt.After(now):
		return status.CertsRotateAt.Sub(now)
	default:
		return 0
	}
}

// grace returns how much longer to keep from reporting a new CSV as Pending. Its
// plan is still creating what it requires, and each arrival would cost a write.
func grace(csv *clusterServiceVersion, next []state, now time.Time) time.Duration {
	age := now.Sub(csv.CreationTimestamp.Time)
	if csv.Status.Phase != v1alpha1.CSVPhaseNone || len(next) != 1 || next[0].phase != pending || age < 0 {
		return 0
	}
	return max(gracePeriod-age, 0)
}

// record moves csv through the states. One that it is already in changes nothing.
func record(csv *clusterServiceVersion, states []state, now time.Time) {
	for _, next := range states {
		if csv.Status.Phase == v1alpha1.CSVPhaseNone {
			csv.SetPhase(unchecked.phase, unchecked.reason, unchecked.message, &metav1.Time{Time: now})
		}
		if next != (state{csv.Status.Phase, csv.Status.Reason, csv.Status.Message}) {
			csv.SetPhase(next.phase, next.reason, next.message, &metav1.Time{Time: now})
		}
	}
}
