package subscription

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	registryapi "github.com/operator-framework/operator-registry/pkg/api"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/olmconform/olmconform/reference/internal/catalogcache"
	"github.com/olmconform/olmconform/reference/internal/kube"
	"github.com/olmconform/olmconform/reference/internal/lists"
)

// csvMissing holds from when a Subscription's CSV is deleted until it is back. Meanwhile status.currentCSV names it.
const csvMissing v1alpha1.SubscriptionConditionType = "InstalledCSVMissing"

// reported returns a Subscription with the status that it should have.
func (ns *namespace) reported(before *v1alpha1.Subscription, out outcome) *v1alpha1.Subscription {
	sub := before.DeepCopy()
	ns.reportProgress(sub)
	ns.reportCatalogs(sub)
	ns.reportDeprecations(sub)
	if !out.undecided {
		ns.setOneOf(sub, out.obstacle, resolutionFailed, unpacking, unpackFailed)
	}
	return sub
}

// reportProgress says which CSV sub has, which it waits for, and how its plan is doing.
func (ns *namespace) reportProgress(sub *v1alpha1.Subscription) {
	plan, awaited, installed, lost := ns.planOf(sub), ns.awaits(sub), ns.installed[sub.Name], ns.lostBy(sub)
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
	var missing v1alpha1.SubscriptionCondition
	if lost != "" {
		status.CurrentCSV, status.State = lost, cmp.Or(status.State, v1alpha1.SubscriptionStateUpgradePending)
		missing = holding(csvMissing, "Deleted", "the operator's CSV was deleted; "+lost+" or a later version is to take its place")
	}
	ns.setOneOf(sub, missing, csvMissing)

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
		condition = holding(v1alpha1.SubscriptionInstallPlanMissing, v1alpha1.ReferencedInstallPlanNotFound, "")
	}
	ns.setOneOf(sub, condition,
		v1alpha1.SubscriptionInstallPlanPending, v1alpha1.SubscriptionInstallPlanFailed, v1alpha1.SubscriptionInstallPlanMissing)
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
func (ns *namespace) setOneOf(
	sub *v1alpha1.Subscription, condition v1alpha1.SubscriptionCondition, group ...v1alpha1.SubscriptionConditionType,
) {
	others := lists.Filter(group, func(t v1alpha1.SubscriptionConditionType) bool { return t != condition.Type })
	sub.Status.RemoveConditions(others...)
	if condition.Type == "" {
		return
	}
	known := sub.Status.GetCondition(condition.Type)
	if condition.LastTransitionTime = known.LastTransitionTime; known.Status != condition.Status {
		condition.LastTransitionTime = new(metav1.NewTime(ns.now))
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
		health := ns.healthOf(catalog, sub)
		if healths = append(healths, health); !health.Healthy {
			unhealthy = append(unhealthy, client.ObjectKeyFromObject(catalog.Source).String())
		}
	}
	sub.Status.CatalogHealth = healths

	condition := holding(v1alpha1.SubscriptionCatalogSourcesUnhealthy, v1alpha1.UnhealthyCatalogSourceFound, "")
	switch {
	case len(healths) == 0:
		condition.Reason, condition.Message = v1alpha1.NoCatalogSourcesFound, "the namespace can see no catalog"
	case catalogNamed(ns.catalogs, sourceOf(sub)) == nil:
		condition.Message = fmt.Sprintf("targeted catalogsource %s missing", sourceOf(sub))
	case len(unhealthy) > 0:
		condition.Message = "unhealthy catalogsources: " + strings.Join(unhealthy, ", ")
	default:
		condition.Status, condition.Reason = corev1.ConditionFalse, v1alpha1.AllCatalogSourcesHealthy
		condition.Message = "all available catalogsources are healthy"
	}
	ns.setOneOf(sub, condition)
}

// healthOf keeps the known verdict, with its time, while it holds or the catalog has only just gone.
func (ns *namespace) healthOf(catalog catalogcache.Catalog, sub *v1alpha1.Subscription) v1alpha1.SubscriptionCatalogHealth {
	reason := catalog.Source.Status.Reason
	isBroken := reason == v1alpha1.CatalogSourceSpecInvalidError || reason == v1alpha1.CatalogSourceConfigMapError
	isAway := catalog.Err != nil && ns.graceLeft(catalog) <= 0
	health := v1alpha1.SubscriptionCatalogHealth{
		CatalogSourceRef: kube.ReferenceTo(catalog.Source), Healthy: !isBroken && !isAway, LastUpdated: new(metav1.NewTime(ns.now)),
	}
	for _, was := range sub.Status.CatalogHealth {
		isSame := was.CatalogSourceRef != nil && was.CatalogSourceRef.UID == catalog.Source.UID
		if isSame && (was.Healthy == health.Healthy || !was.Healthy && catalog.Err != nil) {
			return was
		}
	}
	return health
}

// reportDeprecations passes on what sub's catalog says of its package, channel and installed bundle.
func (ns *namespace) reportDeprecations(sub *v1alpha1.Subscription) {
	catalog := catalogNamed(ns.catalogs, sourceOf(sub))
	if catalog == nil || catalog.Content == nil {
		return
	}
	var messages []string
	report := func(conditionType v1alpha1.SubscriptionConditionType, message string) {
		var condition v1alpha1.SubscriptionCondition
		if message != "" {
			condition = holding(conditionType, "", message)
			messages = append(messages, message)
		}
		ns.setOneOf(sub, condition, conditionType)
	}
	pkg := catalog.Content.Packages[sub.Spec.Package]
	followed, bundles := cmp.Or(sub.Spec.Channel, pkg.GetDefaultChannelName()), catalog.Content.Bundles[sub.Spec.Package]
	channel := lists.Find(pkg.GetChannels(), func(c *registryapi.Channel) bool { return c.Name == followed })
	bundle := lists.Find(bundles, func(b *registryapi.Bundle) bool { return b.CsvName == sub.Status.InstalledCSV })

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
