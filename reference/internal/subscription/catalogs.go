package subscription

import (
	"fmt"
	"strings"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/olmconform/olmconform/internal/registryapi"
	"github.com/olmconform/olmconform/reference/internal/catalogcache"
	"github.com/olmconform/olmconform/reference/internal/kube"
	"github.com/olmconform/olmconform/reference/internal/lists"
)

// catalog returns the visible catalog of that name, or nil.
func (ns *namespace) catalog(key client.ObjectKey) *catalogcache.Catalog {
	for i, catalog := range ns.catalogs {
		if client.ObjectKeyFromObject(catalog.Source) == key {
			return &ns.catalogs[i]
		}
	}
	return nil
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
