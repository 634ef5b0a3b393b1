package steps

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"

	operatorsv1 "github.com/operator-framework/api/pkg/operators/v1"
	operatorsv2 "github.com/operator-framework/api/pkg/operators/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/olmconform/olmconform/fixtures"
	"github.com/olmconform/olmconform/internal/world"
	"github.com/olmconform/olmconform/internal/world/observe"
)

var operatorSentences = topic{"Operators and their conditions", []sentence{
	{"the Operator {name} is created by hand", `the Operator "mine.home" is created by hand`, "", (*scene).createOperator},
	{"{object} (is|is no longer) labelled for the Operator {name}", `"lantern" 1.0.0 is labelled for the Operator "mine.home"`,
		"Adds or removes the component label.", (*scene).labelComponent},
	{"the Operator {name} (lists|does not list) {object}", `the Operator "lantern.home" lists the Deployment "lantern"`,
		"The object must exist either way; a listed one has the component label.", (*scene).listsComponent},
	{"the Operator {name} has no components", `the Operator "lantern.home" has no components`, "", (*scene).noComponents},
	{"the Operator {name} selects its components by label", `the Operator "lantern.home" selects its components by label`,
		"The selector is the component label with the operator Exists.", (*scene).selectsByLabel},
	{"the Operator {name} shows {bundle} as {word}[ with reason {word}]", `the Operator "lantern.home" shows "lantern" 1.0.0 as Succeeded`,
		"The CSV's entry has a true condition of that type, with the CSV's reason and message and both timestamps. " +
			"No condition of any entry lacks a type or a status.", (*scene).showsPhase},
	{"{bundle} (reports|is overridden to) Upgradeable=(True|False)", `"lantern" 1.0.0 reports Upgradeable=False`,
		"Writes its OperatorCondition, as the operator or an administrator would.", (*scene).setUpgradeable},
	{"OLM confirms that {bundle} is Upgradeable=(True|False)", `OLM confirms that "lantern" 1.0.0 is Upgradeable=False`,
		"In the OperatorCondition's status, for its present generation.", (*scene).confirmsUpgradeable},
}}

const componentPrefix = "operators.coreos.com/"

type operator = operatorsv1.Operator

// operatorName makes both parts of "package.namespace" unique.
func (s *scene) operatorName(name string) string {
	parts := strings.Split(name, ".")
	parts[0] = s.packageName(parts[0])
	for i := 1; i < len(parts); i++ {
		parts[i] = s.Unique(parts[i])
	}
	return strings.Join(parts, ".")
}

func (s *scene) createOperator(ctx context.Context, name string) error {
	return s.Create(ctx, &operator{ObjectMeta: metav1.ObjectMeta{Name: s.operatorName(name)}})
}

func (s *scene) labelComponent(ctx context.Context, ref objectRef, is, name string) error {
	return change(ctx, s, ref, func(object client.Object) error {
		key := componentPrefix + s.operatorName(name)
		changed := labels.Merge(object.GetLabels(), labels.Set{key: ""})
		if is != "is" {
			delete(changed, key)
		}
		object.SetLabels(changed)
		return nil
	})
}

func componentsOf(o *operator) []operatorsv1.RichReference {
	if o.Status.Components == nil {
		return nil
	}
	isEmpty := func(r operatorsv1.RichReference) bool { return r.ObjectReference == nil }
	return slices.DeleteFunc(slices.Clone(o.Status.Components.Refs), isEmpty)
}

func entryFor(o *operator, object client.Object) (operatorsv1.RichReference, bool) {
	for _, entry := range componentsOf(o) {
		if entry.Kind == observe.Kind(object) && entry.Namespace == object.GetNamespace() && entry.Name == object.GetName() {
			return entry, true
		}
	}
	return operatorsv1.RichReference{}, false
}

func describeComponents(o *operator) string {
	var entries []string
	for _, entry := range componentsOf(o) {
		entries = append(entries, entry.Kind+" "+entry.Name)
	}
	return fmt.Sprintf("the components %v", entries)
}

func (s *scene) listsComponent(name, lists string, ref objectRef) world.Check {
	wanted := fmt.Sprintf("to be one that %s %s", lists, ref)
	return each(s, named("Operator", name, ""), wanted, func(view observe.View, o *operator) string {
		objects := s.find(view, ref)
		if len(objects) == 0 {
			return "there is no such " + ref.kind
		}
		_, listed := entryFor(o, objects[0])
		if listed != (lists == "lists") {
			return describeComponents(o)
		}
		if listed {
			return s.compareMetadata(objects[0].GetLabels(), componentPrefix+name, "*")
		}
		return ""
	})
}

func (s *scene) noComponents(name string) world.Check {
	return each(s, named("Operator", name, ""), "to have no components", func(_ observe.View, o *operator) string {
		if len(componentsOf(o)) > 0 {
			return describeComponents(o)
		}
		return ""
	})
}

func (s *scene) selectsByLabel(name string) world.Check {
	wanted := withLabel(componentPrefix + s.operatorName(name))
	return each(s, named("Operator", name, ""), "to select "+metav1.FormatLabelSelector(wanted), func(_ observe.View, o *operator) string {
		switch components := o.Status.Components; {
		case components == nil:
			return "no status.components"
		case !reflect.DeepEqual(components.LabelSelector, wanted):
			return "the selector " + metav1.FormatLabelSelector(components.LabelSelector)
		}
		return ""
	})
}

func (s *scene) showsPhase(name string, bundle bundleRef, phase, reason string) world.Check {
	ref := refer("%s", bundle)
	wanted := fmt.Sprintf("to show %s as %s", bundle, phase)
	shown := each(s, named("Operator", name, ""), wanted, func(view observe.View, o *operator) string {
		for _, entry := range componentsOf(o) {
			if slices.ContainsFunc(entry.Conditions, func(c operatorsv1.Condition) bool { return c.Type == "" || c.Status == "" }) {
				return fmt.Sprintf("the %s %s has a condition without a type or a status", entry.Kind, entry.Name)
			}
		}
		c := s.find(view, ref)[0].(*csv)
		entry, listed := entryFor(o, c)
		if !listed {
			return describeComponents(o)
		}
		if slices.ContainsFunc(entry.Conditions, func(shown operatorsv1.Condition) bool { return reflects(shown, c) }) {
			return ""
		}
		return fmt.Sprintf("the CSV's entry has the conditions %+v", entry.Conditions)
	})
	return all(s.inPhase(ref, phaseName(phase), reason), shown)
}

func reflects(shown operatorsv1.Condition, c *csv) bool {
	return string(shown.Type) == string(c.Status.Phase) && shown.Status == corev1.ConditionTrue &&
		shown.Reason == string(c.Status.Reason) && shown.Message == c.Status.Message &&
		!shown.LastUpdateTime.IsZero() && !shown.LastTransitionTime.IsZero()
}

func conditionOf(bundle bundleRef) objectRef {
	return named("OperatorCondition", fixtures.CSVName(bundle.pkg, bundle.version.String()), "")
}

func (s *scene) setUpgradeable(ctx context.Context, bundle bundleRef, who, status string) error {
	return change(ctx, s, conditionOf(bundle), func(condition *operatorsv2.OperatorCondition) error {
		list := &condition.Spec.Conditions
		if who != "reports" {
			list = &condition.Spec.Overrides
		}
		meta.SetStatusCondition(list, metav1.Condition{
			Type: operatorsv2.Upgradeable, Status: metav1.ConditionStatus(status), Reason: "Scenario", Message: "Set by a scenario.",
		})
		return nil
	})
}

func (s *scene) confirmsUpgradeable(bundle bundleRef, status string) world.Check {
	wanted := "to confirm Upgradeable=" + status
	return each(s, conditionOf(bundle), wanted, func(_ observe.View, condition *operatorsv2.OperatorCondition) string {
		found := meta.FindStatusCondition(condition.Status.Conditions, operatorsv2.Upgradeable)
		if found != nil && string(found.Status) == status && found.ObservedGeneration == condition.Generation {
			return ""
		}
		return fmt.Sprintf("in generation %d, the status %+v", condition.Generation, condition.Status.Conditions)
	})
}
