package subscription

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	registryapi "github.com/operator-framework/operator-registry/pkg/api"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/olmconform/olmconform/reference/internal/catalogcache"
	"github.com/olmconform/olmconform/reference/internal/kube"
	"github.com/olmconform/olmconform/reference/internal/lists"
)

// outcome is how far a pass got on the way to a plan. It concerns all Subscriptions alike.
type outcome struct {
	// obstacle is the condition that says why there is no plan, if it has a type.
	obstacle v1alpha1.SubscriptionCondition
	// undecided leaves the last obstacle standing.
	undecided    bool
	recheckAfter time.Duration
	// start gives a new plan its steps.
	start func() error
}

func obstructed(conditionType v1alpha1.SubscriptionConditionType, reason, message string) outcome {
	return outcome{obstacle: v1alpha1.SubscriptionCondition{Type: conditionType, Status: corev1.ConditionTrue, Reason: reason, Message: message}}
}

// isNewConflict reports whether o would be the first that ns hears of a conflict with what is installed.
func (o outcome) isNewConflict(ns *namespace) bool {
	return o.obstacle.Reason == reasonUnsatisfiable && slices.ContainsFunc(ns.subscriptions, func(sub *v1alpha1.Subscription) bool {
		return !sub.Status.GetCondition(o.obstacle.Type).Equals(o.obstacle)
	})
}

func (o outcome) report(sub *v1alpha1.Subscription) {
	if !o.undecided {
		setOneOf(sub, o.obstacle, v1alpha1.SubscriptionResolutionFailed, v1alpha1.SubscriptionBundleUnpacking, v1alpha1.SubscriptionBundleUnpackFailed)
	}
}

// reportProgress says which CSV sub has, which it waits for, and how its plan is doing.
func (ns *namespace) reportProgress(sub *v1alpha1.Subscription) {
	plan, awaited, installed := ns.planOf(sub), ns.awaits(sub), ns.installedBy(sub)
	status := &sub.Status
	wasWaiting := status.CurrentCSV != status.InstalledCSV

	status.InstalledCSV, status.CurrentCSV, status.State = "", "", v1alpha1.SubscriptionStateNone
	if installed != nil {
		status.InstalledCSV, status.CurrentCSV, status.State = installed.Name, installed.Name, v1alpha1.SubscriptionStateAtLatest
	}
	if awaited != nil {
		status.CurrentCSV, status.State = targetOf(awaited, sub), v1alpha1.SubscriptionStateUpgradePending
		if ns.failsForward() && awaited.Status.Phase == v1alpha1.InstallPlanPhaseFailed {
			status.State = v1alpha1.SubscriptionStateFailed
		}
	}

	var condition v1alpha1.SubscriptionCondition
	switch {
	case plan != nil:
		status.InstallPlanRef, status.InstallPlanGeneration = kube.ReferenceTo(plan), plan.Spec.Generation
		status.Install = v1alpha1.NewInstallPlanReference(status.InstallPlanRef)
		condition = conditionOf(plan)
	case status.InstallPlanRef == nil || ns.plan(status.InstallPlanRef.Name) != nil:
	case wasWaiting: // Deleting a plan is how a user asks for a new one.
		status.InstallPlanRef, status.Install = nil, nil
	default:
		condition = v1alpha1.SubscriptionCondition{Type: v1alpha1.SubscriptionInstallPlanMissing, Status: corev1.ConditionTrue, Reason: v1alpha1.ReferencedInstallPlanNotFound}
	}
	setOneOf(sub, condition, v1alpha1.SubscriptionInstallPlanPending, v1alpha1.SubscriptionInstallPlanFailed, v1alpha1.SubscriptionInstallPlanMissing)
}

func conditionOf(plan *v1alpha1.InstallPlan) v1alpha1.SubscriptionCondition {
	condition := v1alpha1.SubscriptionCondition{Status: corev1.ConditionTrue, Message: plan.Status.Message}
	switch phase := phaseOf(plan); phase {
	case v1alpha1.InstallPlanPhaseComplete:
	case v1alpha1.InstallPlanPhaseFailed:
		condition.Type = v1alpha1.SubscriptionInstallPlanFailed
		condition.Reason = cmp.Or(string(plan.Status.GetCondition(v1alpha1.InstallPlanInstalled).Reason), v1alpha1.InstallPlanFailed)
	default:
		condition.Type, condition.Reason = v1alpha1.SubscriptionInstallPlanPending, string(phase)
	}
	return condition
}

// setOneOf sets condition, if it has a type, and removes the rest of its group.
func setOneOf(sub *v1alpha1.Subscription, condition v1alpha1.SubscriptionCondition, group ...v1alpha1.SubscriptionConditionType) {
	sub.Status.RemoveConditions(slices.DeleteFunc(group, func(t v1alpha1.SubscriptionConditionType) bool { return t == condition.Type })...)
	if condition.Type == "" {
		return
	}
	known := sub.Status.GetCondition(condition.Type)
	if condition.LastTransitionTime = known.LastTransitionTime; known.Status != condition.Status {
		condition.LastTransitionTime = new(metav1.Now())
	}
	sub.Status.SetCondition(condition)
}

func isTrue(sub *v1alpha1.Subscription, conditionType v1alpha1.SubscriptionConditionType) bool {
	return sub.Status.GetCondition(conditionType).Status == corev1.ConditionTrue
}

// reportCatalogs says which catalogs sub can see, and whether they answer.
func (ns *namespace) reportCatalogs(sub *v1alpha1.Subscription) {
	var healths []v1alpha1.SubscriptionCatalogHealth
	var unhealthy []string
	for _, catalog := range ns.catalogs {
		health := ns.healthOf(catalog, sub.Status.CatalogHealth)
		if healths = append(healths, health); !health.Healthy {
			unhealthy = append(unhealthy, client.ObjectKeyFromObject(catalog.Source).String())
		}
	}
	sub.Status.CatalogHealth = healths

	condition := v1alpha1.SubscriptionCondition{Type: v1alpha1.SubscriptionCatalogSourcesUnhealthy, Status: corev1.ConditionTrue, Reason: v1alpha1.UnhealthyCatalogSourceFound}
	switch {
	case len(healths) == 0:
		condition.Reason, condition.Message = v1alpha1.NoCatalogSourcesFound, "the namespace can see no catalog"
	case ns.catalog(sourceOf(sub)) == nil:
		condition.Message = fmt.Sprintf("targeted catalogsource %s missing", sourceOf(sub))
	case len(unhealthy) > 0:
		condition.Message = "unhealthy catalogsources: " + strings.Join(unhealthy, ", ")
	default:
		condition.Status, condition.Reason, condition.Message = corev1.ConditionFalse, v1alpha1.AllCatalogSourcesHealthy, "all available catalogsources are healthy"
	}
	setOneOf(sub, condition)
}

// healthOf keeps the known verdict, with its time, while it holds or the catalog has only just gone.
func (ns *namespace) healthOf(catalog catalogcache.Catalog, known []v1alpha1.SubscriptionCatalogHealth) v1alpha1.SubscriptionCatalogHealth {
	reason := catalog.Source.Status.Reason
	isBroken := reason == v1alpha1.CatalogSourceSpecInvalidError || reason == v1alpha1.CatalogSourceConfigMapError
	isAway := catalog.Err != nil && ns.patienceLeft(catalog) <= 0
	health := v1alpha1.SubscriptionCatalogHealth{CatalogSourceRef: kube.ReferenceTo(catalog.Source), Healthy: !isBroken && !isAway, LastUpdated: new(metav1.NewTime(ns.now))}
	for _, was := range known {
		isSame := was.CatalogSourceRef != nil && was.CatalogSourceRef.UID == catalog.Source.UID
		if isSame && (was.Healthy == health.Healthy || !was.Healthy && catalog.Err != nil) {
			return was
		}
	}
	return health
}

// reportDeprecations passes on what sub's catalog says of its package, channel and installed bundle.
func (ns *namespace) reportDeprecations(sub *v1alpha1.Subscription) {
	catalog := ns.catalog(sourceOf(sub))
	if catalog == nil || catalog.Content == nil {
		return
	}
	var messages []string
	report := func(conditionType v1alpha1.SubscriptionConditionType, message string) {
		var condition v1alpha1.SubscriptionCondition
		if message != "" {
			condition = v1alpha1.SubscriptionCondition{Type: conditionType, Status: corev1.ConditionTrue, Message: message}
			messages = append(messages, message)
		}
		setOneOf(sub, condition, conditionType)
	}
	pkg := catalog.Content.Packages[sub.Spec.Package]
	channel := lists.Find(pkg.GetChannels(), func(c *registryapi.Channel) bool { return c.Name == sub.Spec.Channel })
	bundle := lists.Find(catalog.Content.Bundles[sub.Spec.Package], func(b *registryapi.Bundle) bool { return b.CsvName == sub.Status.InstalledCSV })

	report(v1alpha1.SubscriptionPackageDeprecated, notice("olm.package", pkg.GetName(), pkg.GetDeprecation()))
	report(v1alpha1.SubscriptionChannelDeprecated, notice("olm.channel", channel.GetName(), channel.GetDeprecation()))
	report(v1alpha1.SubscriptionBundleDeprecated, notice("olm.bundle", bundle.GetCsvName(), bundle.GetDeprecation()))
	report(v1alpha1.SubscriptionDeprecated, strings.Join(messages, "; "))
}

func notice(schema, name string, deprecation *registryapi.Deprecation) string {
	if deprecation == nil {
		return ""
	}
	return fmt.Sprintf("%s/%s: %s", schema, name, deprecation.Message)
}
