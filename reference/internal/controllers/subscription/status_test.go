package subscription

import (
	"fmt"
	"testing"

	operatorsv1 "github.com/operator-framework/api/pkg/operators/v1"
	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	"github.com/stretchr/testify/require"

	"github.com/olmconform/olmconform/reference/internal/plansteps"
)

// history is a namespace in which one Subscription, to package a, lives through events.
type history struct {
	*namespace
	sub *v1alpha1.Subscription
}

func newHistory() history {
	sub := &v1alpha1.Subscription{Spec: &v1alpha1.SubscriptionSpec{Package: "a", InstallPlanApproval: v1alpha1.ApprovalManual}}
	sub.UID = "first"
	return history{&namespace{subscriptions: []*v1alpha1.Subscription{sub}, groups: []*operatorsv1.OperatorGroup{{}}}, sub}
}

func targets(csv string) plansteps.Targets { return plansteps.Targets{"a": {CSV: csv}} }

func (h history) addPlan(csv string, phase v1alpha1.InstallPlanPhase) {
	plan := h.newPlan(targets(csv))
	plan.Status.Phase = phase
	h.plans = append([]*v1alpha1.InstallPlan{plan}, h.plans...)
	h.reportProgress(h.sub)
}

func (h history) addCSV(name, replaces string) *v1alpha1.ClusterServiceVersion {
	csv := &v1alpha1.ClusterServiceVersion{}
	csv.Name, csv.Spec.Replaces = name, replaces
	h.csvs = append(h.csvs, csv)
	h.reportProgress(h.sub)
	return csv
}

func installedAtV1() history {
	h := newHistory()
	h.addPlan("v1", v1alpha1.InstallPlanPhaseComplete)
	h.addCSV("v1", "")
	return h
}

func TestProgress(t *testing.T) {
	const waiting, failed = v1alpha1.InstallPlanPhaseRequiresApproval, v1alpha1.InstallPlanPhaseFailed
	for name, test := range map[string]struct {
		event func(history)
		want  string
	}{
		"installed":           {func(history) {}, "v1>v1 AtLatestKnown plan=true []"},
		"status lost":         {func(h history) { h.sub.Status = v1alpha1.SubscriptionStatus{} }, "v1>v1 AtLatestKnown plan=true []"},
		"subscribed again":    {func(h history) { h.sub.UID, h.sub.Status = "second", v1alpha1.SubscriptionStatus{} }, ">  plan=false []"},
		"CSV deleted":         {func(h history) { h.csvs = nil }, ">  plan=true []"},
		"finished plan gone":  {func(h history) { h.plans = nil }, "v1>v1 AtLatestKnown plan=true [InstallPlanMissing]"},
		"upgrade offered":     {func(h history) { h.addPlan("v2", waiting) }, "v1>v2 UpgradePending plan=true [InstallPlanPending]"},
		"offer deleted":       {func(h history) { h.addPlan("v2", waiting); h.plans = h.plans[1:] }, "v1>v1 AtLatestKnown plan=false []"},
		"upgrade failed":      {func(h history) { h.addPlan("v2", failed) }, "v1>v2 UpgradePending plan=true [InstallPlanFailed]"},
		"both versions exist": {func(h history) { h.addPlan("v2", v1alpha1.InstallPlanPhaseComplete); h.addCSV("v2", "v1") }, "v2>v2 AtLatestKnown plan=true []"},
		"failing forward": {func(h history) {
			h.groups[0].Spec.UpgradeStrategy = operatorsv1.UpgradeStrategyUnsafeFailForward
			h.addPlan("v2", failed)
		}, "v1>v2 UpgradeFailed plan=true [InstallPlanFailed]"},
	} {
		h := installedAtV1()
		test.event(h)
		h.reportProgress(h.sub)
		status := *h.sub.Status.DeepCopy()
		var conditions []v1alpha1.SubscriptionConditionType
		for _, c := range status.Conditions {
			conditions = append(conditions, c.Type)
		}
		got := fmt.Sprintf("%s>%s %s plan=%t %v", status.InstalledCSV, status.CurrentCSV, status.State, status.InstallPlanRef != nil, conditions)
		require.Equal(t, test.want, got, name)

		h.reportProgress(h.sub)
		require.Equal(t, status, h.sub.Status, "%s: a second pass must change nothing", name)
	}
}

func TestPlanIsReusedOnlyForWhatItOffers(t *testing.T) {
	h := installedAtV1()
	require.Nil(t, h.planFor(targets("v1")), "a complete plan is never run again")
	h.addPlan("v2", v1alpha1.InstallPlanPhaseRequiresApproval)
	require.Same(t, h.plans[0], h.planFor(targets("v2")))
	require.Nil(t, h.planFor(targets("v3")))
	require.Nil(t, h.planFor(plansteps.Targets{"a": {CSV: "v2", Catalog: "other"}}))
}

func TestUpgradesGoOneAtATime(t *testing.T) {
	h := installedAtV1()
	require.False(t, h.problem().Subscriptions[0].Held)

	h.addPlan("v2", v1alpha1.InstallPlanPhaseComplete)
	h.addCSV("v2", "v1").Status.Phase = v1alpha1.CSVPhaseFailed
	require.True(t, h.problem().Subscriptions[0].Held)
	require.Len(t, h.problem().Installed, 1, "the version on its way out is no rival")

	h.groups[0].Spec.UpgradeStrategy = operatorsv1.UpgradeStrategyUnsafeFailForward
	require.False(t, h.problem().Subscriptions[0].Held)
}
