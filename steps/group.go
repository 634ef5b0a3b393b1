package steps

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	operatorsv1 "github.com/operator-framework/api/pkg/operators/v1"
	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/olmconform/olmconform/internal/world"
	"github.com/olmconform/olmconform/internal/world/observe"
)

var groupSentences = topic{"OperatorGroups", []sentence{
	{"the OperatorGroup[ {name}][ in {name}] is (created with|changed to):",
		"the OperatorGroup is created with:\n| targets | north, south |",
		"Without this step, a namespace gets a group that targets itself along with its first subscription or CSV.",
		(*scene).configureGroup},
	{"the namespace {name} has no OperatorGroup", `the namespace "home" has no OperatorGroup`,
		"Makes the namespace, and gives it no group by default.", (*scene).leaveUngrouped},
	{"the namespace {name} is labelled {name}", `the namespace "north" is labelled "tier=gold"`, "", (*scene).labelNamespace},
	{"{object} targets[ (all namespaces)][ {names}]", `the OperatorGroup targets "north" and "south"`,
		"Exactly these, by status.namespaces.", (*scene).targets},
	{"the namespace {name} (is|is not) marked as a target of {object}", `the namespace "north" is marked as a target of the OperatorGroup`,
		"By the label olm.operatorgroup.uid/UID.", (*scene).marked},
	{"{bundle} is copied to {names}", `"lantern" 1.0.0 is copied to "north"`,
		"The copy has the original's phase and time of update, the reason Copied and the label olm.copiedFrom; " +
			"it has no olm.targetNamespaces and no Deployment.", (*scene).copied},
	{"copied CSVs are switched (on|off)", `copied CSVs are switched off`,
		"In the cluster's OLMConfig, until the scenario ends. " + needsExclusive, (*scene).switchCopies},
	{"OLMConfig reports that copied CSVs are (on|off)", `OLMConfig reports that copied CSVs are off`, "", (*scene).copiesReported},
}}

const allNamespaces = "all namespaces"

// groupDraft is an OperatorGroup while its settings are applied.
type groupDraft struct {
	*operatorsv1.OperatorGroup
	unique namer
}

var groupSettings = dictionary[groupDraft]{
	{"targets", "north, south", "namespaces, or: all namespaces", always(func(g groupDraft, value string) {
		g.Spec.TargetNamespaces = nil
		for _, alias := range targetAliases(value) {
			g.Spec.TargetNamespaces = append(g.Spec.TargetNamespaces, g.unique(alias))
		}
	})},
	{"selector", "tier=gold", "", always(func(g groupDraft, value string) {
		key, label, _ := strings.Cut(value, "=")
		g.Spec.Selector = unlessAbsent(value, metav1.LabelSelector{MatchLabels: map[string]string{key: g.unique(label)}})
	})},
	{"service account", "installer", "", always(func(g groupDraft, value string) { g.Spec.ServiceAccountName = unlessNone(value) })},
	{"static apis", "yes", "spec.staticProvidedAPIs", func(g groupDraft, value string) error {
		g.Spec.StaticProvidedAPIs = value == "yes"
		return oneOf(value, "yes", "no")
	}},
	{"upgrade strategy", "TechPreviewUnsafeFailForward", "", always(func(g groupDraft, value string) {
		g.Spec.UpgradeStrategy = operatorsv1.UpgradeStrategy(value)
	})},
	{"annotations", "operatorframework.io/bundle-unpack-timeout=2s", "added to those that it has", always(func(g groupDraft, value string) {
		g.Annotations = labels.Merge(g.Annotations, pairs(value))
	})},
}

func targetAliases(value string) []string {
	if value == allNamespaces {
		return nil
	}
	return items(value)
}

// groupTable is a table of OperatorGroup settings.
type groupTable struct{ settings }

func (t *groupTable) UnmarshalTable(table [][]string) error {
	return t.read(table, func(s settings) error {
		return errors.Join(s.only(groupSettings.names()...), groupSettings.apply(groupDraft{&operatorsv1.OperatorGroup{}, plainNames}, s))
	})
}

func (s *scene) configureGroup(ctx context.Context, name, alias, how string, table groupTable) error {
	for _, mentioned := range append(targetAliases(table.settings["targets"]), alias) {
		if _, err := s.OwnNamespace(ctx, mentioned); err != nil {
			return err
		}
	}
	name = cmp.Or(name, defaultName)
	edit := func(group *operatorsv1.OperatorGroup) error {
		return groupSettings.apply(groupDraft{group, s.Unique}, table.settings)
	}
	if how == "changed to" {
		return change(ctx, s, named("OperatorGroup", name, alias), edit)
	}
	group := &operatorsv1.OperatorGroup{ObjectMeta: metav1.ObjectMeta{Namespace: s.NamespaceName(alias), Name: name}}
	s.grouped[group.Namespace] = true
	if err := edit(group); err != nil {
		return err
	}
	return s.Create(ctx, group)
}

// operatorNamespace returns a namespace made ready for a fixture operator.
func (s *scene) operatorNamespace(ctx context.Context, alias string) (string, error) {
	if err := s.publishOperator(ctx); err != nil {
		return "", err
	}
	namespace := s.NamespaceName(alias)
	if s.grouped[namespace] {
		return namespace, nil
	}
	return namespace, s.configureGroup(ctx, "", alias, "created with", groupTable{settings{"targets": cmp.Or(alias, world.Home)}})
}

func (s *scene) leaveUngrouped(ctx context.Context, alias string) error {
	namespace, err := s.OwnNamespace(ctx, alias)
	s.grouped[namespace] = true
	return err
}

func (s *scene) labelNamespace(ctx context.Context, alias, label string) error {
	key, value, _ := strings.Cut(label, "=")
	return s.setNamespaceLabel(ctx, alias, key, s.Unique(value))
}

func (s *scene) setNamespaceLabel(ctx context.Context, alias, key, value string) error {
	if _, err := s.OwnNamespace(ctx, alias); err != nil {
		return err
	}
	return change(ctx, s, named("Namespace", alias, ""), func(namespace *corev1.Namespace) error {
		metav1.SetMetaDataLabel(&namespace.ObjectMeta, key, value)
		return nil
	})
}

func (s *scene) targets(ref objectRef, everywhere string, aliases names) world.Check {
	wanted := slices.Sorted(slices.Values(aliases))
	if everywhere != "" {
		wanted = []string{metav1.NamespaceAll}
	}
	return each(s, ref, fmt.Sprintf("to target %q", wanted), func(_ observe.View, group *operatorsv1.OperatorGroup) string {
		return unless(slices.Equal(slices.Sorted(slices.Values(s.plainAll(group.Status.Namespaces))), wanted), group)
	})
}

func (s *scene) marked(alias, is string, group objectRef) world.Check {
	wanted := fmt.Sprintf("to be one that %s marked as a target of %s", is, group)
	return each(s, named("Namespace", alias, ""), wanted, func(view observe.View, namespace *corev1.Namespace) string {
		groups := s.history(view, group)
		if len(groups) == 0 {
			return "there has been no such group"
		}
		if _, has := namespace.Labels[operatorsv1.OperatorGroupLabelPrefix+string(groups[len(groups)-1].GetUID())]; has == (is == "is") {
			return ""
		}
		return fmt.Sprintf("the labels %v", namespace.Labels)
	})
}

func (s *scene) copied(bundle bundleRef, namespaces names) world.Check {
	original := refer("%s", bundle)
	var checks []world.Check
	for _, namespace := range namespaces {
		checks = append(checks, each(s, original.in(namespace), "to be a faithful copy", func(view observe.View, c *csv) string {
			_, targeted := c.Annotations[operatorsv1.OperatorGroupTargetsAnnotationKey]
			switch {
			case c.Status.Reason != v1alpha1.CSVReasonCopied || c.Labels[v1alpha1.CopiedLabelKey] != s.NamespaceName(""):
				return fmt.Sprintf("%s; copied from %q", observe.State(c), c.Labels[v1alpha1.CopiedLabelKey])
			case targeted:
				return "it gives away the original's olm.targetNamespaces"
			case slices.ContainsFunc(observe.All[*appsv1.Deployment](view), func(d *appsv1.Deployment) bool { return ownedBy(d, c.UID) }):
				return "it has a Deployment"
			case s.inPhase(original, phaseName(c.Status.Phase), "")(view) != nil:
				return "the original is not " + string(c.Status.Phase)
			case !s.find(view, original)[0].(*csv).Status.LastUpdateTime.Equal(c.Status.LastUpdateTime):
				return fmt.Sprintf("its lastUpdateTime %v is not the original's", c.Status.LastUpdateTime)
			}
			return ""
		}))
	}
	return all(checks...)
}

func olmConfig() *operatorsv1.OLMConfig {
	return &operatorsv1.OLMConfig{ObjectMeta: metav1.ObjectMeta{Name: "cluster"}}
}

func (s *scene) switchCopies(ctx context.Context, state string) error {
	current := olmConfig()
	err := s.Client.Get(ctx, client.ObjectKeyFromObject(current), current)
	if apierrors.IsNotFound(err) {
		err = s.Create(ctx, current)
		s.Defer(func(ctx context.Context) error { return s.Client.Delete(ctx, olmConfig()) })
	}
	if err != nil {
		return err
	}
	changed := current.DeepCopy()
	changed.Spec.Features = cmp.Or(changed.Spec.Features, &operatorsv1.Features{})
	changed.Spec.Features.DisableCopiedCSVs = new(state == "off")
	undo := client.MergeFrom(changed.DeepCopy())
	s.Defer(func(ctx context.Context) error { return s.Patch(ctx, current, undo) })
	return s.Patch(ctx, changed, client.MergeFrom(current))
}

func (s *scene) copiesReported(state string) world.Probe {
	wanted := map[string]metav1.ConditionStatus{"off": metav1.ConditionTrue, "on": metav1.ConditionFalse}[state]
	return func(ctx context.Context) error {
		current := olmConfig()
		if err := s.Client.Get(ctx, client.ObjectKeyFromObject(current), current); err != nil {
			return err
		}
		if meta.IsStatusConditionPresentAndEqual(current.Status.Conditions, operatorsv1.DisabledCopiedCSVsConditionType, wanted) {
			return nil
		}
		return mismatch("OLMConfig to have DisabledCopiedCSVs="+string(wanted), "%s", describeConditions(current.Status.Conditions))
	}
}
