package subscription

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/olmconform/olmconform/reference/internal/kube"
	"github.com/olmconform/olmconform/reference/internal/lists"
	"github.com/olmconform/olmconform/reference/internal/plansteps"
	"github.com/olmconform/olmconform/reference/internal/resolver"
)

const (
	// keptPlans is how many plans a namespace keeps as its history.
	keptPlans = 5
	// maxPlanBytes leaves room, within etcd's default of 1.5 MiB, for a plan's metadata and messages.
	maxPlanBytes = 1400 << 10
)

// planFor returns the plan that every Subscription among targets waits for, if it has all targets.
func (ns *namespace) planFor(targets plansteps.Targets) (plan *v1alpha1.InstallPlan) {
	for _, sub := range ns.subscriptions {
		if _, ok := targets[sub.Spec.Package]; !ok {
			continue
		}
		awaited := ns.awaits(sub)
		if awaited == nil || plan != nil && plan != awaited {
			return nil
		}
		plan = awaited
	}
	if plan == nil || !plansteps.TargetsOf(plan).Include(targets) || isOffer(plan) && !targets.Include(plansteps.TargetsOf(plan)) {
		return nil
	}
	return plan
}

// isOffer reports whether plan has changed nothing and would not by itself.
func isOffer(plan *v1alpha1.InstallPlan) bool {
	phase := plan.Status.Phase
	return phase == v1alpha1.InstallPlanPhaseNone || !plan.Spec.Approved && phase == v1alpha1.InstallPlanPhaseRequiresApproval
}

// isStale reports whether plan offers what is no longer wanted, which a late approval would install, or was left without steps by a crash.
func isStale(plan *v1alpha1.InstallPlan, wanted plansteps.Targets) bool {
	offered := plansteps.TargetsOf(plan)
	return offered != nil && isOffer(plan) && (!wanted.Include(offered) || plan.Status.Phase == v1alpha1.InstallPlanPhaseNone)
}

// isRunning reports whether plan is being applied and has met no obstacle.
func isRunning(plan *v1alpha1.InstallPlan) bool {
	phase := plan.Status.Phase
	return plan.Spec.Approved && plan.Status.Message == "" && len(plan.Status.Plan) > 0 &&
		(phase == v1alpha1.InstallPlanPhaseInstalling || phase == v1alpha1.InstallPlanPhaseRequiresApproval)
}

// newPlan returns the namespace's next plan, without steps. Its name is the same
// for the same state, so a request that is repeated cannot make a second plan.
func (ns *namespace) newPlan(targets plansteps.Targets) *v1alpha1.InstallPlan {
	plan := &v1alpha1.InstallPlan{
		ObjectMeta: metav1.ObjectMeta{Namespace: ns.name, Annotations: targets.Annotations()},
		Spec:       v1alpha1.InstallPlanSpec{Approval: ns.approval(), Approved: ns.approval() == v1alpha1.ApprovalAutomatic},
	}
	for pkg, target := range targets {
		plan.Spec.ClusterServiceVersionNames = append(plan.Spec.ClusterServiceVersionNames, target.CSV)
		plan.Labels = kube.Merge(plan.Labels, kube.PackageComponent(pkg, ns.name))
	}
	slices.Sort(plan.Spec.ClusterServiceVersionNames)

	var latest int
	var owners []types.UID
	if len(ns.plans) > 0 {
		latest = ns.plans[0].Spec.Generation
	}
	for _, sub := range ns.subscriptions {
		kube.AddOwner(plan, sub)
		latest, owners = max(latest, sub.Status.InstallPlanGeneration), append(owners, sub.UID)
	}
	plan.Spec.Generation = latest + 1
	plan.Name = "install-" + kube.Hash(owners, plan.Spec.Generation)[:8]
	return plan
}

// firstStatus returns the status that starts plan, or why there can be none.
func (ns *namespace) firstStatus(plan *v1alpha1.InstallPlan, installs []resolver.Install) (v1alpha1.InstallPlanStatus, *outcome) {
	status := v1alpha1.InstallPlanStatus{Phase: phaseOf(plan)}
	for _, install := range installs {
		// A first install keeps its channel's edge, and so takes over from a CSV that was made by hand.
		install.Replaces = cmp.Or(install.Replaces, install.Bundle.Replaces)
		steps, err := plansteps.For(install, ns.name, ns.bundles[install.Name].ConfigMap)
		hasImage := install.Bundle.BundlePath != ""
		if err != nil && hasImage {
			return status, new(cannotUnpack(err))
		} else if err != nil {
			return status, new(unresolved(err))
		}
		status.Plan = append(status.Plan, steps...)
		status.CatalogSources = lists.Union(status.CatalogSources, install.Source.Name)
		if hasImage {
			status.BundleLookups = append(status.BundleLookups, v1alpha1.BundleLookup{
				Path: install.Bundle.BundlePath, Identifier: install.Name, Replaces: install.Replaces, Properties: install.Properties(),
				CatalogSourceRef: &corev1.ObjectReference{Namespace: install.Source.Namespace, Name: install.Source.Name},
			})
		}
	}
	plansteps.Order(status.Plan)
	if encoded, _ := json.Marshal(status); len(encoded) > maxPlanBytes { // It holds nothing but strings.
		const tooLarge = "an InstallPlan for %d operators would have %d steps in %d KiB, and can hold %d KiB; subscribe to fewer at a time"
		return status, new(cannotPlan(fmt.Errorf(tooLarge, len(installs), len(status.Plan), len(encoded)>>10, maxPlanBytes>>10)))
	}
	return status, nil
}

// surplusPlans returns the oldest plans beyond keptPlans, starting with those that no Subscription refers to.
func (ns *namespace) surplusPlans() []*v1alpha1.InstallPlan {
	if len(ns.plans) <= keptPlans {
		return nil
	}
	inUse := append(lists.Map(ns.subscriptions, ns.planOf), ns.plans[0])
	var referred, others []*v1alpha1.InstallPlan
	for _, plan := range ns.plans {
		if slices.Contains(inUse, plan) {
			referred = append(referred, plan)
		} else {
			others = append(others, plan)
		}
	}
	oldest := append(referred, others...)[keptPlans:]
	return lists.Filter(oldest, func(plan *v1alpha1.InstallPlan) bool { return plan.Status.Phase != v1alpha1.InstallPlanPhaseInstalling })
}

// phaseOf returns plan's phase, or the one that it is about to get.
func phaseOf(plan *v1alpha1.InstallPlan) v1alpha1.InstallPlanPhase {
	switch {
	case plan.Status.Phase != v1alpha1.InstallPlanPhaseNone:
		return plan.Status.Phase
	case plan.Spec.Approved:
		return v1alpha1.InstallPlanPhaseInstalling
	}
	return v1alpha1.InstallPlanPhaseRequiresApproval
}
