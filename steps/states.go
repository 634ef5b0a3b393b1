package steps

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/olmconform/olmconform/internal/spec/phrase"
)

// The words that a status can hold. Their APIs declare them as constants, which cannot be listed.
var (
	phases = map[string][]string{
		"ClusterServiceVersion": strings.Fields("Pending InstallReady Installing Succeeded Failed Unknown Replacing Deleting"),
		"InstallPlan":           strings.Fields("Planning RequiresApproval Installing Complete Failed"),
	}
	reasons = map[string][]string{
		"ClusterServiceVersion": strings.Fields(`RequirementsUnknown RequirementsNotMet AllRequirementsMet OwnerConflict
			InstallComponentFailed InstallComponentFailedNoRetry InvalidInstallStrategy InstallWaiting InstallSucceeded
			InstallCheckFailed ComponentUnhealthy BeingReplaced Replaced NeedsReinstall NeedsCertRotation APIServiceResourceIssue
			APIServiceResourcesNeedReinstall APIServiceInstallFailed Copied InvalidInstallModes NoTargetNamespaces
			UnsupportedOperatorGroup NoOperatorGroup TooManyOperatorGroups InterOperatorGroupOwnerConflict
			CannotModifyStaticOperatorGroupProvidedAPIs DetectedClusterChange InvalidWebhookDescription
			OperatorConditionNotUpgradeable WaitingOnCleanup`),
		"InstallPlan": strings.Fields("PlanUnknown InstallCheckFailed DependenciesConflict InstallComponentFailed"),
	}
	// conditionTypes lacks the kinds whose conditions anyone may name.
	conditionTypes = map[string][]string{
		"Subscription": strings.Fields(`CatalogSourcesUnhealthy InstallPlanMissing InstallPlanPending InstallPlanFailed ResolutionFailed
			BundleUnpacking BundleUnpackFailed Deprecated PackageDeprecated ChannelDeprecated BundleDeprecated`),
		"InstallPlan":           {"Resolved", "Installed"},
		"OperatorGroup":         {"OperatorGroupServiceAccount", "MultipleOperatorGroup"},
		"ClusterServiceVersion": nil,
		"Deployment":            {"Available", "Progressing", "ReplicaFailure"},
		"Job":                   {"Suspended", "Complete", "Failed", "FailureTarget", "SuccessCriteriaMet"},
		"APIService":            {"Available"},
		"CustomResourceDefinition": strings.Fields(`Established NamesAccepted NonStructuralSchema Terminating
			KubernetesAPIApprovalPolicyConformant`),
	}
	usualConditionTypes = map[string][]string{
		"OperatorCondition": {"Upgradeable"},
		"Pod":               {"Ready", "ContainersReady", "Initialized", "PodScheduled", "DisruptionTarget"},
	}
)

// statusWord is a parameter that is right or wrong for the kind of the sentence's object. A wrong one
// must be refused: an assertion that it never showed would pass whatever happened.
type statusWord interface {
	check(kind string) error
}

// phaseName is a phase of a CSV or a plan.
type phaseName string

func (p phaseName) check(kind string) error { return known(kind, "phase", string(p), phases[kind]) }

// stateName is a phase or a reason.
type stateName string

func (s stateName) check(kind string) error {
	return known(kind, "phase or reason", string(s), slices.Concat(phases[kind], reasons[kind]))
}

// An implementation may add conditions of its own, so only a near miss is refused.
func (c conditionRef) check(kind string) error {
	conditionType, _, _ := strings.Cut(string(c), "=")
	usual := slices.Concat(conditionTypes[kind], usualConditionTypes[kind])
	if phrase.Misspelt(conditionType, usual) == "" {
		return nil
	}
	return known(kind, "condition", conditionType, usual)
}

// unwantedCondition is a condition that must be absent.
type unwantedCondition struct{ conditionRef }

func (c unwantedCondition) check(kind string) error {
	conditionType, _, _ := strings.Cut(string(c.conditionRef), "=")
	if types, closed := conditionTypes[kind]; closed {
		return known(kind, "condition", conditionType, types)
	}
	return c.conditionRef.check(kind)
}

func known(kind, what, word string, words []string) error {
	if slices.Contains(words, word) {
		return nil
	}
	hint := "it has none"
	if meant := cmp.Or(phrase.Misspelt(word, words), phrase.Nearest(word, words)); meant != "" {
		hint = fmt.Sprintf("did you mean %q?", meant)
	} else if len(words) > 0 {
		hint = "it has: " + strings.Join(words, ", ")
	}
	return fmt.Errorf("the kind %s has no %s %q; %s", kind, what, word, hint)
}

func lintStatusWords(arguments []any) error {
	var kind string
	for _, argument := range arguments {
		switch argument := argument.(type) {
		case objectRef:
			kind = argument.kind
		case statusWord:
			if err := argument.check(kind); err != nil {
				return err
			}
		}
	}
	return nil
}
