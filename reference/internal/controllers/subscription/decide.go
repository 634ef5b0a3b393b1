package subscription

import (
	"slices"
	"time"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/olmconform/olmconform/reference/internal/kube"
	"github.com/olmconform/olmconform/reference/internal/plansteps"
	"github.com/olmconform/olmconform/reference/internal/resolver"
	"github.com/olmconform/olmconform/reference/internal/unpack"
)

// An action is one of the types below.
type action any

type (
	resolve struct{ problem resolver.Problem }
	// fetchBundles has its requests by CSV name.
	fetchBundles struct{ requests map[string]unpack.Request }
	withdrawPlan struct{ plan *v1alpha1.InstallPlan }
	approvePlan  struct{ before, after *v1alpha1.InstallPlan }
	// startPlan gives a plan its steps, after creating it if it has no UID.
	startPlan struct {
		plan   *v1alpha1.InstallPlan
		status v1alpha1.InstallPlanStatus
	}
)

// decision is the next action or, if there is none, how the pass ends.
type decision struct {
	action action

	statuses []statusChange
	// surplus are the plans that are too old to keep.
	surplus      []*v1alpha1.InstallPlan
	recheckAfter time.Duration
	// isProvisional says that the pass could not tell what the namespace needs.
	isProvisional bool
}

type statusChange struct{ before, after *v1alpha1.Subscription }

// decide makes sure that ns has one plan for what it lacks, and none on offer for what it does not.
// It changes nothing, and depends on nothing but ns.
func (ns *namespace) decide() decision {
	if !ns.hasAdvanced && slices.ContainsFunc(ns.plans, isRunning) {
		return decision{isProvisional: true} // What a plan has half done is no ground for decisions.
	}
	next, out := ns.nextAction()
	if next != nil {
		return decision{action: next}
	}
	d := decision{surplus: ns.surplusPlans(), isProvisional: out.undecided}
	d.recheckAfter = sooner(out.recheckAfter, ns.untilNextOutageReport())
	if ns.answer != nil {
		d.recheckAfter = sooner(d.recheckAfter, ns.answer.validFor)
	}
	for _, before := range ns.subscriptions {
		if after := ns.reported(before, out); !equality.Semantic.DeepEqual(before.Status, after.Status) {
			d.statuses = append(d.statuses, statusChange{before, after})
		}
	}
	return d
}

// nextAction returns the next step on the way to a plan, or else where that way ends.
func (ns *namespace) nextAction() (action, outcome) {
	switch {
	case ns.failure != nil:
		return nil, afterFailure(ns.failed, ns.failure)
	case ns.hasAdvanced, len(ns.subscriptions) == 0, ns.isStoppedByFailure():
		return nil, outcome{}
	case ns.answer == nil:
		problem, stopped := ns.problem()
		if stopped != nil {
			return nil, *stopped
		}
		return resolve{problem}, outcome{}
	case ns.answer.isPending:
		return nil, outcome{undecided: true}
	case ns.answer.err != nil:
		return nil, unresolved(ns.answer.err)
	}
	installs := ns.answer.installs
	if !slices.ContainsFunc(installs, func(install resolver.Install) bool { return install.Subscribed }) {
		installs = nil // Only a Subscription starts a plan. A dependency that an admin removed is not forced back.
	}
	targets := plansteps.NewTargets(installs)
	plan := ns.planFor(targets)
	for _, other := range ns.plans {
		if other != plan && isStale(other, targets) {
			return withdrawPlan{other}, outcome{}
		}
	}
	if len(installs) == 0 || plan != nil && plan.Status.Phase == v1alpha1.InstallPlanPhaseFailed {
		return nil, outcome{}
	}
	return ns.nextForPlan(installs, plan)
}

// nextForPlan takes plan, which is nil if it has yet to be made, as far as it may go without a user.
func (ns *namespace) nextForPlan(installs []resolver.Install, plan *v1alpha1.InstallPlan) (action, outcome) {
	// An existing plan is unpacked too, in case its catalog was made again and took the ConfigMap with it.
	if ns.bundles == nil {
		requests, err := ns.bundleRequests(installs, plan)
		if err != nil {
			return nil, cannotUnpack(err)
		}
		if len(requests) > 0 {
			return fetchBundles{requests}, outcome{}
		}
	}
	if out := ns.unpackOutcome(installs); out.obstacle.Type != "" {
		return nil, out
	}
	switch {
	case plan == nil:
		plan = ns.newPlan(plansteps.NewTargets(installs))
	case plan.Status.Phase == v1alpha1.InstallPlanPhaseNone:
	case plan.Spec.Approved || ns.approval() == v1alpha1.ApprovalManual:
		return nil, outcome{}
	default: // No Subscription asks for manual approval any more.
		approved := plan.DeepCopy()
		approved.Spec.Approval, approved.Spec.Approved = v1alpha1.ApprovalAutomatic, true
		return approvePlan{plan, approved}, outcome{}
	}
	status, stopped := ns.firstStatus(plan, installs)
	if stopped != nil {
		return nil, *stopped
	}
	return startPlan{plan, status}, outcome{}
}

func afterFailure(failed action, err error) outcome {
	if kube.IsRace(err) {
		return outcome{undecided: true}
	}
	if _, wasFetching := failed.(fetchBundles); wasFetching {
		return cannotUnpack(err)
	}
	return cannotPlan(err)
}

// sooner returns the shorter of two waits, of which those that are not positive do not count.
func sooner(a, b time.Duration) time.Duration {
	if a <= 0 || b <= 0 {
		return max(a, b, 0)
	}
	return min(a, b)
}
