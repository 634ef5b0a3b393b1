package subscription

import (
	"context"
	"fmt"
	"slices"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/olmconform/olmconform/reference/internal/kube"
	"github.com/olmconform/olmconform/reference/internal/lists"
	"github.com/olmconform/olmconform/reference/internal/plansteps"
)

// keptPlans is how many plans a namespace keeps as its history.
const keptPlans = 5

// advance makes sure that ns has one plan for what it lacks, and none on offer for what it does not.
func (r *reconciler) advance(ctx context.Context, ns *namespace) (outcome, error) {
	if len(ns.subscriptions) == 0 || ns.isStoppedByFailure() {
		return outcome{}, nil
	}
	installs, stopped := r.resolve(ctx, ns)
	if stopped != nil {
		if !ns.isLive && stopped.isNewConflict(ns) {
			return outcome{}, errUnconfirmed
		}
		return *stopped, nil
	}
	targets := plansteps.NewTargets(installs)
	plan := ns.planFor(targets)
	if err := r.withdraw(ctx, ns, targets, plan); err != nil || len(installs) == 0 {
		return outcome{}, err
	}
	if plan != nil && plan.Status.Phase == v1alpha1.InstallPlanPhaseFailed {
		return outcome{}, nil
	}
	// An existing plan is unpacked too, in case its catalog was made again and took the ConfigMap with it.
	unpacked, stopped, err := r.unpack(ctx, ns, installs, plan != nil)
	if stopped != nil {
		return *stopped, err
	}
	if plan != nil && plan.Status.Phase != v1alpha1.InstallPlanPhaseNone {
		return outcome{}, r.release(ctx, ns, plan)
	}
	if !ns.isLive {
		return outcome{}, errUnconfirmed
	}
	status, stopped := statusOf(ns, installs, unpacked)
	if stopped != nil {
		return *stopped, nil
	}
	if plan == nil {
		plan = ns.newPlan(targets)
		if err := r.client.Create(ctx, plan); err != nil {
			return cannotPlan(fmt.Errorf("cannot create an InstallPlan: %w", err))
		}
		ns.plans = slices.Insert(ns.plans, 0, plan)
		ctrl.LoggerFrom(ctx).Info("Planned", "plan", plan.Name, "csvs", plan.Spec.ClusterServiceVersionNames, "approval", plan.Spec.Approval)
	}
	return outcome{start: func() error {
		started := plan.DeepCopy()
		started.Status, started.Status.Phase = status, phaseOf(plan)
		err := client.IgnoreNotFound(r.client.UpdateStatus(ctx, plan, started))
		if err != nil && !kube.IsRace(err) {
			r.client.Warn(plan, "EnsureInstallPlanFailed", "Plan", err.Error())
		}
		return err
	}}, nil
}

func cannotPlan(err error) (outcome, error) {
	if kube.IsRace(err) {
		return outcome{undecided: true}, err
	}
	return obstructed(v1alpha1.SubscriptionBundleUnpackFailed, "EnsureInstallPlanFailed", err.Error()), err
}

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
	return plan.Status.Phase == v1alpha1.InstallPlanPhaseNone || !plan.Spec.Approved && plan.Status.Phase == v1alpha1.InstallPlanPhaseRequiresApproval
}

// withdraw deletes offers of what is no longer wanted, lest a late approval install
// it, and plans that a crash left without steps. It spares current.
func (r *reconciler) withdraw(ctx context.Context, ns *namespace, wanted plansteps.Targets, current *v1alpha1.InstallPlan) error {
	for _, plan := range slices.Clone(ns.plans) {
		offered := plansteps.TargetsOf(plan)
		if plan == current || offered == nil || !isOffer(plan) || wanted.Include(offered) && plan.Status.Phase != v1alpha1.InstallPlanPhaseNone {
			continue
		}
		if !ns.isLive {
			return errUnconfirmed
		}
		if err := r.client.Delete(ctx, plan, client.Preconditions{ResourceVersion: &plan.ResourceVersion}); client.IgnoreNotFound(err) != nil {
			return err
		}
		ns.plans = slices.DeleteFunc(ns.plans, func(other *v1alpha1.InstallPlan) bool { return other == plan })
	}
	return nil
}

// release approves a waiting plan once no Subscription asks for manual approval any more.
func (r *reconciler) release(ctx context.Context, ns *namespace, plan *v1alpha1.InstallPlan) error {
	if plan.Spec.Approved || ns.approval() == v1alpha1.ApprovalManual {
		return nil
	}
	if !ns.isLive {
		return errUnconfirmed
	}
	approved := plan.DeepCopy()
	approved.Spec.Approval, approved.Spec.Approved = v1alpha1.ApprovalAutomatic, true
	return r.client.PatchChange(ctx, plan, approved)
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

// prune deletes the oldest plans beyond keptPlans, starting with those that no Subscription refers to.
func (r *reconciler) prune(ctx context.Context, ns *namespace) error {
	if len(ns.plans) <= keptPlans {
		return nil
	}
	var referred, others []*v1alpha1.InstallPlan
	for i, plan := range ns.plans {
		if i == 0 || slices.ContainsFunc(ns.subscriptions, func(sub *v1alpha1.Subscription) bool { return ns.planOf(sub) == plan }) {
			referred = append(referred, plan)
		} else {
			others = append(others, plan)
		}
	}
	oldest := append(referred, others...)[keptPlans:]
	return kube.Remove(ctx, r.client, lists.Filter(oldest, func(plan *v1alpha1.InstallPlan) bool { return plan.Status.Phase != v1alpha1.InstallPlanPhaseInstalling })...)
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
