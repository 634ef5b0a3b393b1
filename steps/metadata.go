package steps

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/olmconform/olmconform/internal/world"
	"github.com/olmconform/olmconform/internal/world/observe"
)

var metadataSentences = topic{"Owners, labels and conditions", []sentence{
	{"{object} is owned by {object}", `the Deployment "lantern" is owned by "lantern" 1.0.0`, "By an owner reference.", (*scene).owned},
	{"{object} has these (labels|annotations):", "the Deployment \"lantern\" has these labels:\n| olm.owner | lantern.v1.0.0 |",
		"In a key or a value * stands for anything. The value `none` must be absent; an empty one may be.", (*scene).hasMetadata},
	{"{object} has the condition {condition}[ with reason {word}]",
		`the subscription to "lantern" has the condition ResolutionFailed=True with reason ConstraintsNotSatisfiable`, "",
		(*scene).hasCondition},
	{"{object} has no condition {condition}", `the subscription to "lantern" has no condition ResolutionFailed=True`,
		"It is absent, or has another status.", (*scene).lacksCondition},
}}

func (s *scene) owned(ref, owner objectRef) world.Check {
	return each(s, ref, "to be owned by "+owner.text, func(view observe.View, object client.Object) string {
		if slices.ContainsFunc(s.find(view, owner), func(o client.Object) bool { return ownedBy(object, o.GetUID()) }) {
			return ""
		}
		var owners []string
		for _, reference := range object.GetOwnerReferences() {
			owners = append(owners, reference.Kind+" "+reference.Name)
		}
		return fmt.Sprintf("the owners %v", owners)
	})
}

func (s *scene) hasMetadata(ref objectRef, which string, wanted settings) world.Check {
	return each(s, ref, fmt.Sprintf("to have the %s %v", which, wanted), func(_ observe.View, object client.Object) string {
		actual := object.GetLabels()
		if which == "annotations" {
			actual = object.GetAnnotations()
		}
		for _, key := range slices.Sorted(maps.Keys(wanted)) {
			if seen := s.compareMetadata(actual, key, wanted[key]); seen != "" {
				return seen
			}
		}
		return ""
	})
}

func (s *scene) compareMetadata(actual map[string]string, keyPattern, wanted string) string {
	seen := ""
	for key, value := range actual {
		if !globMatches(keyPattern, s.Plain(key)) {
			continue
		}
		if wanted != none && globMatches(wanted, s.asWritten(value)) {
			return ""
		}
		seen = fmt.Sprintf("%s=%q", key, value)
	}
	if seen == "" && wanted != none && wanted != "" {
		return "no " + keyPattern
	}
	return seen
}

// conditionRef is "Type=Status", or "Type" for any status.
type conditionRef string

func (c conditionRef) matches(condition metav1.Condition) bool {
	conditionType, status, _ := strings.Cut(string(c), "=")
	return condition.Type == conditionType && (status == "" || string(condition.Status) == status)
}

func (c *conditionRef) UnmarshalText(text []byte) error {
	*c = conditionRef(text)
	if _, status, given := strings.Cut(string(text), "="); given {
		if err := oneOf(status, "True", "False", "Unknown"); err != nil {
			return fmt.Errorf("the status %s: %w", status, err)
		}
	}
	return nil
}

func (s *scene) hasCondition(ref objectRef, condition conditionRef, reason string) world.Check {
	fits := func(c metav1.Condition) bool { return condition.matches(c) && (reason == "" || c.Reason == reason) }
	wanted := strings.TrimSpace("to have the condition " + string(condition) + " " + reason)
	return each(s, ref, wanted, func(_ observe.View, object client.Object) string {
		conditions := observe.Conditions(object)
		if slices.ContainsFunc(conditions, fits) {
			return ""
		}
		return describeConditions(conditions)
	})
}

func (s *scene) lacksCondition(ref objectRef, unwanted unwantedCondition) world.Check {
	return each(s, ref, "not to have the condition "+string(unwanted.conditionRef), func(_ observe.View, object client.Object) string {
		if conditions := observe.Conditions(object); slices.ContainsFunc(conditions, unwanted.matches) {
			return describeConditions(conditions)
		}
		return ""
	})
}

func describeConditions(conditions []metav1.Condition) string {
	if len(conditions) == 0 {
		return "no conditions"
	}
	var parts []string
	for _, c := range conditions {
		parts = append(parts, strings.TrimSpace(fmt.Sprintf("%s=%s %s %s", c.Type, c.Status, c.Reason, c.Message)))
	}
	return strings.Join(parts, "; ")
}
