package check

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	corev1 "k8s.io/api/core/v1"

	"github.com/olmconform/olmconform/internal/world"
	"github.com/olmconform/olmconform/internal/world/observe"
	"github.com/olmconform/olmconform/internal/world/stage"
)

// refusalGrace is how long a refusal must stand before it is believed. Implementations report
// passing ones while catalogs and caches catch up.
const refusalGrace = 5 * time.Second

// maxRefusals is how often a target may refuse and relent before it simply has to finish.
const maxRefusals = 3

// timePerObject is added to the usual patience, which suits fixtures of a few objects.
const (
	timePerObject = 2 * time.Second
	maxExtraTime  = 10 * time.Minute
)

// awaitInstall waits for as long as the offer's size warrants. Of each package, one bundle is installed.
func (t *trial) awaitInstall(ctx context.Context, check world.Check) error {
	largest := map[string]int{}
	for _, b := range t.offer.Bundles {
		largest[b.Package] = max(largest[b.Package], len(b.Objects))
	}
	t.w.Terms = world.Terms{}
	for _, objects := range largest {
		t.w.Terms.Timer += time.Duration(float64(objects) * float64(timePerObject) * t.w.TimeScale)
	}
	t.w.Terms.Timer = min(t.w.Terms.Timer, maxExtraTime)
	return t.w.Await(ctx, check)
}

// isInstalled waits for the bundle and its dependencies to succeed. It gives up early, with the
// target's own words, if the target refuses them.
func (t *trial) isInstalled(ctx context.Context) error {
	for range maxRefusals {
		err := t.awaitInstall(ctx, func(view observe.View) error {
			if t.refusal(view) != nil {
				return nil //nolint:nilerr // A refusal ends the wait, and is judged below.
			}
			return t.installed(view)
		})
		if err != nil {
			return err
		}
		if t.installed(t.w.View()) == nil {
			break
		}
		if err := t.refusalPasses(ctx); err != nil {
			return err
		}
	}
	if err := t.awaitInstall(ctx, t.installed); err != nil {
		return err
	}
	if t.previous != nil {
		t.warn(beyondUpstream(t.previous, t.current)...)
	}
	return t.stage.Adopt(ctx)
}

func (t *trial) refusalPasses(ctx context.Context) error {
	t.w.MarkCause()
	t.w.Terms.Within = refusalGrace
	err := t.w.Await(ctx, t.refusal)
	t.w.Terms, t.w.Took = world.Terms{}, world.Measurement{}
	failure, refused := errors.AsType[*world.Failure](err)
	if !refused {
		return err
	}
	if len(t.offer.LeftOut) > 0 && t.resolutionFailure(t.w.View()) != "" {
		b := t.offer.LeftOut[0]
		return stage.NotCheckable("it may depend on %s: %s", b.Name, cmp.Or(b.Missing, "which is not valid"))
	}
	failure.Reason = "the target refused it"
	return failure
}

// ownCSVs returns the CSVs that were installed in the scenario's namespace.
func (t *trial) ownCSVs(view observe.View) []*v1alpha1.ClusterServiceVersion {
	return slices.DeleteFunc(observe.All[*v1alpha1.ClusterServiceVersion](view), func(csv *v1alpha1.ClusterServiceVersion) bool {
		return csv.Namespace != t.home() || csv.IsCopied()
	})
}

// csv returns the current bundle's CSV, or nil.
func (t *trial) csv(view observe.View) *v1alpha1.ClusterServiceVersion {
	for _, csv := range t.ownCSVs(view) {
		if csv.Name == t.current.CSV.Name {
			return csv
		}
	}
	return nil
}

func (t *trial) wanted() string {
	return t.current.Name + " and its dependencies to succeed"
}

// installed passes once every CSV has succeeded, every plan is done, and the previous version is gone.
func (t *trial) installed(view observe.View) error {
	var pending []string
	for _, csv := range t.ownCSVs(view) {
		if csv.Status.Phase != v1alpha1.CSVPhaseSucceeded || (t.previous != nil && csv.Name == t.previous.CSV.Name) {
			pending = append(pending, csv.Name+": "+observe.State(csv)+unmetRequirements(csv))
		}
	}
	for _, plan := range observe.All[*v1alpha1.InstallPlan](view) {
		if plan.Status.Phase == v1alpha1.InstallPlanPhaseInstalling {
			pending = append(pending, "InstallPlan: "+observe.State(plan))
		}
	}
	for _, subscription := range observe.All[*v1alpha1.Subscription](view) {
		if subscription.Name == checked && subscription.Status.InstalledCSV != t.current.CSV.Name {
			pending = append(pending, "Subscription: "+observe.State(subscription))
		}
	}
	if pending != nil {
		pending = append(pending, waitingContainers(view)...)
	}
	if t.csv(view) == nil {
		pending = append(pending, "no CSV "+t.current.CSV.Name)
	}
	if pending == nil {
		return nil
	}
	return &world.Mismatch{Wanted: t.wanted(), Seen: strings.Join(pending, "\n")}
}

// waitingContainers says what keeps pods from running, such as a Secret that nothing has made.
func waitingContainers(view observe.View) []string {
	var reasons []string
	for _, pod := range observe.All[*corev1.Pod](view) {
		for _, container := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
			if waiting := container.State.Waiting; waiting != nil && waiting.Message != "" {
				reasons = append(reasons, fmt.Sprintf("Pod %s: %s: %s", pod.Name, waiting.Reason, waiting.Message))
			}
		}
	}
	return slices.Compact(reasons)
}

func unmetRequirements(csv *v1alpha1.ClusterServiceVersion) string {
	var text strings.Builder
	for _, requirement := range csv.Status.RequirementStatus {
		if requirement.Status != v1alpha1.RequirementStatusReasonPresent {
			fmt.Fprintf(&text, "; %s %s is %s", requirement.Kind, requirement.Name, requirement.Status)
		}
	}
	return text.String()
}

// refusal returns the target's own words if it has declined to resolve, apply or run the bundle.
func (t *trial) refusal(view observe.View) error {
	seen := t.resolutionFailure(view)
	for _, csv := range t.ownCSVs(view) {
		if csv.Status.Phase == v1alpha1.CSVPhaseFailed {
			seen = csv.Name + ": " + observe.State(csv)
		}
	}
	for _, plan := range observe.All[*v1alpha1.InstallPlan](view) {
		// A step that would lose data is retried for a minute, in vain. Other errors may pass.
		if plan.Status.Phase == v1alpha1.InstallPlanPhaseFailed || strings.Contains(plan.Status.Message, "data loss") {
			seen = "the InstallPlan failed: " + cmp.Or(plan.Status.GetCondition(v1alpha1.InstallPlanInstalled).Message, plan.Status.Message)
		}
	}
	if seen == "" {
		return nil
	}
	return &world.Mismatch{Wanted: t.wanted(), Seen: seen}
}

// resolutionFailure returns why the target has not chosen the bundle. It leaves out errors that only
// kept it from trying, and complaints about an earlier upgrade, which upstream is slow to withdraw.
func (t *trial) resolutionFailure(view observe.View) string {
	if t.csv(view) != nil {
		return ""
	}
	for _, subscription := range observe.All[*v1alpha1.Subscription](view) {
		c := subscription.Status.GetCondition(v1alpha1.SubscriptionResolutionFailed)
		stale := len(t.released) > 2 && strings.Contains(c.Message, t.released[len(t.released)-3].Name+" ")
		if c.Status == corev1.ConditionTrue && c.Reason == "ConstraintsNotSatisfiable" && !stale {
			return "it does not resolve (--catalog supplies dependencies): " + c.Message
		}
		if c := subscription.Status.GetCondition(v1alpha1.SubscriptionBundleUnpackFailed); c.Status == corev1.ConditionTrue {
			return "the bundle could not be unpacked: " + c.Message
		}
	}
	return ""
}
