package steps

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/olmconform/olmconform/internal/world"
	"github.com/olmconform/olmconform/internal/world/observe"
)

var planSentences = topic{"Install plans", []sentence{
	{"{object} (awaits approval|needs no approval)", `the install plan for "lantern" 1.1.0 awaits approval`,
		"It is manual, unapproved and in RequiresApproval; or automatic and approved.", (*scene).approval},
	{"the namespace {name} has a quota of {number} (InstallPlans|ClusterServiceVersions)",
		`the namespace "home" has a quota of 0 InstallPlans`,
		"A ResourceQuota, for a namespace that has none of that kind yet. A later step may raise it.", (*scene).setQuota},
	{"{object} is approved", `the install plan for "lantern" 1.1.0 is approved`, "Approves a plan, once it awaits that.", (*scene).approve},
	{"{object} lists exactly {bundles}", `the install plan for "app" 1.0.0 lists exactly "app" 1.0.0 and "lib" 2.0.0`,
		"Each once, in any order.", (*scene).planLists},
	{"{object} has the steps:", "the install plan for \"lantern\" 1.0.0 has the steps:\n| ServiceAccount | lantern | Created |",
		"One step, among others, for each kind and name. The status may be a choice: `Created or Present`.", (*scene).planSteps},
	{"{object} explains why it cannot go on", `the install plan for "lantern" 2.0.0 explains why it cannot go on`,
		"It has tried and is not complete, and its status has a message.", (*scene).planExplains},
}}

type installPlan = v1alpha1.InstallPlan

func (s *scene) approval(ref objectRef, state string) world.Check {
	return each(s, ref, "to be one that "+state, func(_ observe.View, plan *installPlan) string {
		if state == "needs no approval" {
			return unless(plan.Spec.Approval == v1alpha1.ApprovalAutomatic && plan.Spec.Approved, plan)
		}
		unapproved := plan.Spec.Approval == v1alpha1.ApprovalManual && !plan.Spec.Approved
		return unless(unapproved && plan.Status.Phase == v1alpha1.InstallPlanPhaseRequiresApproval, plan)
	})
}

func (s *scene) approve(ctx context.Context, ref objectRef) error {
	if err := s.Await(ctx, s.approval(ref, "awaits approval")); err != nil {
		return err
	}
	s.MarkCause()
	return change(ctx, s, ref, func(plan *installPlan) error {
		plan.Spec.Approved = true
		return nil
	})
}

func (s *scene) planLists(ref objectRef, bundles bundleRefs) world.Check {
	var wanted []string
	for _, bundle := range bundles {
		wanted = append(wanted, s.csvName(bundle))
	}
	slices.Sort(wanted)
	return each(s, ref, fmt.Sprintf("to list exactly %v", wanted), func(_ observe.View, plan *installPlan) string {
		return unless(slices.Equal(slices.Sorted(slices.Values(plan.Spec.ClusterServiceVersionNames)), wanted), plan)
	})
}

// wantedSteps is a table of kinds, names and statuses.
type wantedSteps [][]string

func (w *wantedSteps) UnmarshalTable(table [][]string) error {
	for _, row := range table {
		if len(row) != 3 {
			return errors.New("the table needs three columns: a kind, a name and a status")
		}
		*w = append(*w, row)
	}
	return nil
}

func (s *scene) planSteps(ref objectRef, wanted wantedSteps) world.Check {
	return each(s, ref, fmt.Sprintf("to have the steps %v", wanted), func(_ observe.View, plan *installPlan) string {
		var actual []string
		for _, step := range plan.Status.Plan {
			if step != nil && slices.Contains(plan.Spec.ClusterServiceVersionNames, step.Resolving) {
				actual = append(actual, fmt.Sprintf("%s %s %s", step.Resource.Kind, s.asWritten(step.Resource.Name), step.Status))
			}
		}
		for _, row := range wanted {
			fitting := 0
			for status := range strings.SplitSeq(row[2], " or ") {
				pattern := row[0] + " " + row[1] + " " + status
				fitting += len(slices.DeleteFunc(slices.Clone(actual), func(step string) bool { return !globMatches(pattern, step) }))
			}
			if fitting != 1 {
				return "the steps " + strings.Join(actual, ", ")
			}
		}
		return ""
	})
}

func (s *scene) planExplains(ref objectRef) world.Check {
	return each(s, ref, "to explain why it cannot go on", func(_ observe.View, plan *installPlan) string {
		stuck := plan.Status.Phase == v1alpha1.InstallPlanPhaseInstalling || plan.Status.Phase == v1alpha1.InstallPlanPhaseFailed
		return unless(stuck && plan.Status.Message != "", plan)
	})
}

func (s *scene) setQuota(ctx context.Context, alias string, most int, kinds string) error {
	namespace, err := s.OwnNamespace(ctx, alias)
	if err != nil {
		return err
	}
	plural := strings.ToLower(kinds)
	limited := corev1.ResourceName("count/" + plural + "." + v1alpha1.GroupName)
	count := func(n int) corev1.ResourceList {
		return corev1.ResourceList{limited: *resource.NewQuantity(int64(n), resource.DecimalSI)}
	}
	quota := &corev1.ResourceQuota{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: plural}}
	_, err = controllerutil.CreateOrPatch(ctx, s.Client, quota, func() error {
		s.Label(quota)
		quota.Spec.Hard = count(most)
		return nil
	})
	if err != nil {
		return err
	}
	// The API server goes by the status, and the sandbox has no controller that fills it in.
	counted := quota.DeepCopy()
	counted.Status = corev1.ResourceQuotaStatus{Hard: count(most), Used: count(0)}
	if err := s.Client.Status().Patch(ctx, counted, client.MergeFrom(quota)); err != nil {
		return err
	}
	return s.Poll(ctx, func(ctx context.Context) error {
		err := s.Client.Create(ctx, quotaProbe(kinds, namespace), client.DryRunAll)
		if most == 0 && apierrors.IsForbidden(err) || most > 0 && err == nil {
			return nil
		}
		return errors.Join(errors.New("the API server does not go by the quota yet"), err)
	})
}

// quotaProbe returns the least that the API server takes for an object of that kind.
func quotaProbe(kinds, namespace string) client.Object {
	name := metav1.ObjectMeta{Namespace: namespace, Name: "probe"}
	if kinds == "InstallPlans" {
		return &installPlan{ObjectMeta: name, Spec: v1alpha1.InstallPlanSpec{ClusterServiceVersionNames: []string{}}}
	}
	probe := &v1alpha1.ClusterServiceVersion{ObjectMeta: name}
	probe.Spec.InstallStrategy.StrategySpec.DeploymentSpecs = []v1alpha1.StrategyDeploymentSpec{}
	return probe
}
