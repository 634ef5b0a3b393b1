package csv

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	operatorsv1 "github.com/operator-framework/api/pkg/operators/v1"
	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	operatorsv2 "github.com/operator-framework/api/pkg/operators/v2"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/olmconform/olmconform/reference/internal/grant"
	"github.com/olmconform/olmconform/reference/internal/kube"
	"github.com/olmconform/olmconform/reference/internal/membership"
	"github.com/olmconform/olmconform/reference/internal/requirement"
	"github.com/olmconform/olmconform/reference/internal/serving"
)

// facts are what decides whether a CSV may be installed.
type facts struct {
	csv *clusterServiceVersion
	lineage
	// group is the namespace's OperatorGroup, if it has exactly one.
	group        *operatorsv1.OperatorGroup
	refusal      *membership.Refusal
	requirements requirement.Report
	// handingOver says that a successor's plan is still running. What that plan has yet to take over
	// is owned by this CSV alone, and would be deleted with it.
	handingOver bool
	// record is what a plan gave to the CSV. awaitsRecord says that it is about to be written,
	// and that meanwhile the CSV's webhooks and APIs would be taken for those of one made by hand.
	record       grant.Record
	awaitsRecord bool
}

// hold returns the state in which a CSV must stay instead of being installed,
// or nil. It is asked on every reconcile, so a CSV recovers as soon as the cause is gone.
func hold(f facts) *state {
	return cmp.Or(replaced(f), blocked(f))
}

func blocked(f facts) *state {
	for _, rule := range []func(facts) *state{malformed, notMember, unmet, invalidWebhooks, ownerConflict, awaitingPredecessor, awaitingPlan} {
		if held := rule(f); held != nil {
			return held
		}
	}
	return nil
}

func replaced(f facts) *state {
	status := f.csv.Status
	// The oldest goes first, or the chain to it would break.
	isSpent := len(f.ancestors) == 0 && slices.ContainsFunc(f.descendants, hasSucceeded) && !f.handingOver
	if status.Phase == deleting || (status.Phase == replacing && isSpent) {
		return &state{deleting, v1alpha1.CSVReasonReplaced, "has been replaced by a newer ClusterServiceVersion that has installed"}
	}
	if len(f.descendants) == 0 {
		return nil
	}
	failForward := status.Phase == failed && f.group != nil && f.group.UpgradeStrategy() == operatorsv1.UpgradeStrategyUnsafeFailForward
	// The successor's plan runs first, and may take away what this version requires.
	undercut := f.requirements.Outdated || (hasSucceeded(f.csv) && len(f.requirements.Unmet()) > 0)
	if status.Phase == succeeded || status.Phase == replacing || failForward || undercut || hasStarted(f.descendants[0]) {
		return &state{replacing, v1alpha1.CSVReasonBeingReplaced, "being replaced by csv: " + f.descendants[0].Name}
	}
	return nil
}

func malformed(f facts) *state {
	if err := kube.Unreadable(f.csv); err != nil {
		return &state{failed, v1alpha1.CSVReasonInvalidStrategy, err.Error()}
	}
	if name := f.csv.Spec.InstallStrategy.StrategyName; name != v1alpha1.InstallStrategyNameDeployment {
		return &state{failed, v1alpha1.CSVReasonInvalidStrategy, fmt.Sprintf("the install strategy %q is unknown", name)}
	}
	names := sets.New[string]()
	for _, entry := range f.csv.Spec.InstallStrategy.StrategySpec.DeploymentSpecs {
		if entry.Name == "" || names.Has(entry.Name) {
			return &state{failed, v1alpha1.CSVReasonInvalidStrategy, fmt.Sprintf("the deployment name %q is empty or repeated", entry.Name)}
		}
		names.Insert(entry.Name)
	}
	return nil
}

// awaitsGroup reports whether the group's controller has yet to write the targets or to claim the CSV's APIs.
// Nothing can be said of the CSV for that moment.
func (f facts) awaitsGroup() bool {
	return f.group != nil && (!membership.IsResolved(f.group) || f.refusal == nil && !membership.Claims(f.group, f.csv))
}

func notMember(f facts) *state {
	if f.refusal != nil {
		return &state{failed, f.refusal.Reason, f.refusal.Message}
	}
	return nil
}

func unmet(f facts) *state {
	missing := f.requirements.Unmet()
	if len(missing) == 0 {
		return nil
	}
	held := &state{pending, v1alpha1.CSVReasonRequirementsNotMet, "requirements not met: " + strings.Join(missing, ", ")}
	if f.csv.Status.Phase == succeeded {
		held.phase = failed
	}
	return held
}

func invalidWebhooks(f facts) *state {
	if err := serving.ValidateWebhooks(f.csv); err != nil {
		return &state{failed, v1alpha1.CSVReasonInvalidWebhookDescription, err.Error()}
	}
	return nil
}

func ownerConflict(f facts) *state {
	for _, other := range f.strangers {
		for _, crd := range f.csv.Spec.CustomResourceDefinitions.Owned {
			if other.OwnsCRD(crd.Name) && outranks(other, f.csv) {
				return &state{failed, v1alpha1.CSVReasonOwnerConflict, fmt.Sprintf("csv %s already owns CRD %s", other.Name, crd.Name)}
			}
		}
	}
	return nil
}

// awaitingPredecessor keeps two versions from managing one Deployment at once.
func awaitingPredecessor(f facts) *state {
	if !f.isUpgradeAhead() {
		return nil
	}
	if previous := f.ancestors[0]; previous.Status.Phase != replacing && previous.Status.Phase != deleting {
		message := fmt.Sprintf("waiting for csv %s to succeed before replacing it", previous.Name)
		return &state{pending, v1alpha1.CSVReasonRequirementsUnknown, message}
	}
	return nil
}

func awaitingPlan(f facts) *state {
	if f.awaitsRecord {
		return &state{pending, v1alpha1.CSVReasonRequirementsUnknown, "waiting for the record of what it was granted"}
	}
	return nil
}

// isStillInCharge reports whether a CSV that is being replaced would otherwise be running.
func (f facts) isStillInCharge() bool {
	isLastToHaveRun := hasSucceeded(f.csv) && !slices.ContainsFunc(f.descendants, hasStarted)
	return f.csv.Status.Phase == replacing && isLastToHaveRun && !f.awaitsGroup() && blocked(f) == nil
}

func (f facts) isUpgradeAhead() bool {
	return len(f.ancestors) > 0 && !hasStarted(f.csv)
}

// upgradeObjection returns why the operator that condition speaks for must not be upgraded now, or "".
// An administrator's override wins over the operator's own word.
func upgradeObjection(condition *operatorsv2.OperatorCondition) string {
	if override := meta.FindStatusCondition(condition.Spec.Overrides, operatorsv2.Upgradeable); override != nil {
		if override.Status == metav1.ConditionTrue {
			return ""
		}
		return "an override says that the operator is not upgradeable: " + override.Message
	}
	if err := kube.Unreadable(condition); err != nil {
		return "the OperatorCondition may object to the upgrade: " + err.Error()
	}
	// The spec, not its mirror in the status, which may be behind.
	own := meta.FindStatusCondition(condition.Spec.Conditions, operatorsv2.Upgradeable)
	if own != nil && own.Status == metav1.ConditionFalse {
		return "the operator is not upgradeable: " + own.Message
	}
	return ""
}
