package stage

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
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/olmconform/olmconform/internal/bed/cluster"
	"github.com/olmconform/olmconform/internal/olm/content"
	"github.com/olmconform/olmconform/internal/olm/vet"
	"github.com/olmconform/olmconform/internal/world"
	"github.com/olmconform/olmconform/internal/world/observe"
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
func (s *Stage) awaitInstall(ctx context.Context, check world.Check) error {
	largest := map[string]int{}
	for _, b := range s.offer.Bundles {
		largest[b.Package] = max(largest[b.Package], len(b.Objects))
	}
	s.w.Terms = world.Terms{}
	for _, objects := range largest {
		s.w.Terms.Timer += time.Duration(float64(objects) * float64(timePerObject) * s.w.TimeScale)
	}
	s.w.Terms.Timer = min(s.w.Terms.Timer, maxExtraTime)
	return s.w.Await(ctx, check)
}

// AwaitInstalled waits for a bundle of the offer and its dependencies to succeed. It gives up early, with the
// target's own words, if the target refuses them.
func (s *Stage) AwaitInstalled(ctx context.Context, b *content.Bundle) error {
	s.installs = append(s.installs, b)
	err := s.awaitOutcome(ctx)
	if _, failed := errors.AsType[*world.Failure](err); failed {
		return cmp.Or(s.excuse(s.w.View()), err)
	} else if err != nil {
		return err
	}
	if previous := s.earlier(1); previous != nil {
		s.warn(vet.UpgradeRisks(previous, b)...)
	}
	return cmp.Or(s.Adopt(ctx), s.checkDependencyNames())
}

// excuse returns a skip if an install failed for want of something that the run was not given.
func (s *Stage) excuse(view observe.View) error {
	switch unresolved := s.unresolved(view); {
	case unresolved == "":
		return s.missingPrerequisite(view)
	case len(s.offer.LeftOut) > 0:
		b := s.offer.LeftOut[0]
		return NotCheckable("it may depend on %s: %s", b.Name, cmp.Or(b.Missing, "which is not valid"))
	case s.isLone && s.earlier(0).HasRequirements():
		return NotCheckable("it depends on other operators, which --catalog supplies: %s", unresolved)
	}
	return nil
}

// checkDependencyNames refuses a dependency that only the reference can subscribe to.
func (s *Stage) checkDependencyNames() error {
	for _, subscription := range observe.All[*v1alpha1.Subscription](s.w.View()) {
		spec := subscription.Spec
		name := strings.Join([]string{spec.Package, spec.Channel, spec.CatalogSource}, "-")
		if spec.Package != s.earlier(0).Package && len(validation.IsDNS1123Subdomain(name)) > 0 {
			const refused = "upstream OLM fails the plan: it names the Subscription to %s after the channel %q, which no name may hold"
			return fmt.Errorf(refused, spec.Package, spec.Channel)
		}
	}
	return nil
}

func (s *Stage) awaitOutcome(ctx context.Context) error {
	for range maxRefusals {
		err := s.awaitInstall(ctx, func(view observe.View) error {
			if s.refusal(view) != nil {
				return nil //nolint:nilerr // A refusal ends the wait, and is judged below.
			}
			return s.installed(view)
		})
		if err != nil {
			return err
		}
		if s.installed(s.w.View()) == nil {
			break
		}
		if err := s.refusalPasses(ctx); err != nil {
			return err
		}
	}
	return s.awaitInstall(ctx, s.installed)
}

func (s *Stage) refusalPasses(ctx context.Context) error {
	s.w.MarkCause()
	s.w.Terms.Within = refusalGrace
	err := s.w.Await(ctx, s.refusal)
	s.w.Terms, s.w.Took = world.Terms{}, world.Measurement{}
	if failure, refused := errors.AsType[*world.Failure](err); refused {
		failure.Reason = "the target refused it"
	}
	return err
}

// earlier returns the bundle that was awaited so many installs before the latest, or nil.
func (s *Stage) earlier(installs int) *content.Bundle {
	if installs >= len(s.installs) {
		return nil
	}
	return s.installs[len(s.installs)-1-installs]
}

// ownCSVs returns the CSVs that were installed in the scenario's namespace.
func (s *Stage) ownCSVs(view observe.View) []*v1alpha1.ClusterServiceVersion {
	return slices.DeleteFunc(observe.All[*v1alpha1.ClusterServiceVersion](view), func(csv *v1alpha1.ClusterServiceVersion) bool {
		return csv.Namespace != s.w.NamespaceName(world.Home) || csv.IsCopied()
	})
}

// csv returns the current bundle's CSV, or nil.
func (s *Stage) csv(view observe.View) *v1alpha1.ClusterServiceVersion {
	for _, csv := range s.ownCSVs(view) {
		if csv.Name == s.earlier(0).CSV.Name {
			return csv
		}
	}
	return nil
}

func (s *Stage) wanted() string {
	return s.earlier(0).Name + " and its dependencies to succeed"
}

// installed passes once every CSV has succeeded, every plan is done, and the previous version is gone.
func (s *Stage) installed(view observe.View) error {
	var pending []string
	current, previous := s.earlier(0), s.earlier(1)
	for _, csv := range s.ownCSVs(view) {
		if csv.Status.Phase != v1alpha1.CSVPhaseSucceeded || (previous != nil && csv.Name == previous.CSV.Name) {
			pending = append(pending, csv.Name+": "+observe.State(csv)+unmetRequirements(csv))
		}
	}
	for _, plan := range observe.All[*v1alpha1.InstallPlan](view) {
		if plan.Status.Phase == v1alpha1.InstallPlanPhaseInstalling {
			pending = append(pending, "InstallPlan: "+observe.State(plan))
		}
	}
	for _, subscription := range observe.All[*v1alpha1.Subscription](view) {
		if subscription.Spec.Package == current.Package && subscription.Status.InstalledCSV != current.CSV.Name {
			pending = append(pending, "Subscription: "+observe.State(subscription))
		}
	}
	if pending != nil {
		pending = slices.Concat(pending, waitingContainers(view), refusedPods(view))
	}
	if s.csv(view) == nil {
		pending = append(pending, "no CSV "+current.CSV.Name)
	}
	if pending == nil {
		return nil
	}
	return &world.Mismatch{Wanted: s.wanted(), Seen: strings.Join(pending, "\n")}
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
func (s *Stage) refusal(view observe.View) error {
	var seen string
	if unresolved := s.unresolved(view); unresolved != "" {
		seen = "it does not resolve (--catalog supplies dependencies): " + unresolved
	}
	for _, subscription := range observe.All[*v1alpha1.Subscription](view) {
		c := subscription.Status.GetCondition(v1alpha1.SubscriptionBundleUnpackFailed)
		if c.Status == corev1.ConditionTrue && s.csv(view) == nil {
			seen = "the bundle could not be unpacked: " + c.Message
		}
	}
	// Where containers run, one of them may yet make what another waits for.
	if missing := s.missingPrerequisite(view); missing != nil && s.w.Bed.Cluster.Kind() == cluster.Sandbox {
		seen = missing.Error()
	}
	for _, csv := range s.ownCSVs(view) {
		if csv.Status.Phase == v1alpha1.CSVPhaseFailed {
			seen = csv.Name + ": " + observe.State(csv)
		}
	}
	for _, plan := range observe.All[*v1alpha1.InstallPlan](view) {
		// A step that would lose data is retried for a minute, in vain. Other errors may pass.
		if plan.Status.Phase == v1alpha1.InstallPlanPhaseFailed || strings.Contains(plan.Status.Message, "data loss") {
			condition := plan.Status.GetCondition(v1alpha1.InstallPlanInstalled)
			seen = "the InstallPlan failed: " + cmp.Or(condition.Message, plan.Status.Message)
		}
	}
	if seen == "" {
		return nil
	}
	return &world.Mismatch{Wanted: s.wanted(), Seen: seen}
}

// unresolved returns why the target has not chosen the bundle. It leaves out errors that only
// kept it from trying, and complaints about an earlier upgrade, which upstream is slow to withdraw.
func (s *Stage) unresolved(view observe.View) string {
	if s.csv(view) != nil {
		return ""
	}
	for _, subscription := range observe.All[*v1alpha1.Subscription](view) {
		c := subscription.Status.GetCondition(v1alpha1.SubscriptionResolutionFailed)
		stale := s.earlier(2) != nil && strings.Contains(c.Message, s.earlier(2).Name+" ")
		if c.Status == corev1.ConditionTrue && c.Reason == "ConstraintsNotSatisfiable" && !stale {
			return c.Message
		}
	}
	return ""
}
