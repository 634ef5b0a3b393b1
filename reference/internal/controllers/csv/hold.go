package csv

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	operatorsv1 "github.com/operator-framework/api/pkg/operators/v1"
	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/olmconform/olmconform/reference/internal/controllers/operatorgroup"
	"github.com/olmconform/olmconform/reference/internal/requirement"
	"github.com/olmconform/olmconform/reference/internal/serving"
)

// facts are what decides whether a CSV may be installed.
type facts struct {
	csv *clusterServiceVersion
	lineage
	// group is the namespace's OperatorGroup, if it has exactly one.
	group        *operatorsv1.OperatorGroup
	refusal      *operatorgroup.Refusal
	requirements requirement.Report
	// handingOver says that a successor's plan is still running. What that plan has yet to take over
	// is owned by this CSV alone, and would be deleted with it.
	handingOver bool
}

// unchanged holds a CSV where it is, for the moment that another reconciler needs.
var unchanged = &state{}

// hold returns the state in which a CSV must stay instead of being installed,
// or nil. It is asked on every reconcile, so a CSV recovers as soon as the cause is gone.
func hold(f facts) *state {
	return cmp.Or(replaced(f), blocked(f))
}

func blocked(f facts) *state {
	for _, rule := range []func(facts) *state{malformed, notMember, unmet, invalidWebhooks, ownerConflict, awaitingPredecessor} {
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
	if name := f.csv.Spec.InstallStrategy.StrategyName; name != v1alpha1.InstallStrategyNameDeployment {
		return &state{failed, v1alpha1.CSVReasonInvalidStrategy, fmt.Sprintf("the spec cannot be read, or its install strategy %q is unknown", name)}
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

func notMember(f facts) *state {
	switch {
	case f.group != nil && !operatorgroup.IsResolved(f.group):
		return unchanged
	case f.refusal != nil:
		return &state{failed, f.refusal.Reason, f.refusal.Message}
	case !operatorgroup.Claims(f.group, f.csv):
		return unchanged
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
		return &state{pending, v1alpha1.CSVReasonRequirementsUnknown, fmt.Sprintf("waiting for csv %s to succeed before replacing it", previous.Name)}
	}
	return nil
}

// isStillInCharge reports whether a CSV that is being replaced would otherwise be running.
func (f facts) isStillInCharge() bool {
	return f.csv.Status.Phase == replacing && hasSucceeded(f.csv) && !slices.ContainsFunc(f.descendants, hasStarted) && blocked(f) == nil
}

func (f facts) isUpgradeAhead() bool {
	return len(f.ancestors) > 0 && !hasStarted(f.csv)
}
