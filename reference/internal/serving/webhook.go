package serving

import (
	"cmp"
	"slices"
	"strings"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/olmconform/olmconform/reference/internal/kube"
)

const (
	webhookNameLabel = "olm.webhook-description-generate-name"
	// webhookHashLabel changes whenever a webhook's description does.
	webhookHashLabel = "olm.webhook-description-hash"
)

// Admission returns the configuration of a validating or mutating webhook that watches the selected namespaces.
//
// Its name is the same for every version of the operator in a namespace. So an
// upgrade updates it in place, and a create that is retried makes no second one.
func Admission(namespace string, webhook v1alpha1.WebhookDescription, targets *metav1.LabelSelector, caBundle []byte) client.Object {
	webhook.ContainerPort = cmp.Or(webhook.ContainerPort, defaultPort)

	meta := metav1.ObjectMeta{
		Name: kube.HashedName(webhook.GenerateName, namespace, webhook.GenerateName, webhook.DeploymentName),
		Labels: map[string]string{
			webhookNameLabel: kube.LabelValue(webhook.GenerateName),
			webhookHashLabel: kube.UpstreamHashOf(&webhook),
		},
	}
	if webhook.Type == v1alpha1.MutatingAdmissionWebhook {
		webhooks := []admissionv1.MutatingWebhook{webhook.GetMutatingWebhook(namespace, targets, caBundle)}
		webhooks[0].ClientConfig.Service.Name = ServiceName(webhook.DeploymentName)
		return &admissionv1.MutatingWebhookConfiguration{ObjectMeta: meta, Webhooks: webhooks}
	}
	webhooks := []admissionv1.ValidatingWebhook{webhook.GetValidatingWebhook(namespace, targets, caBundle)}
	webhooks[0].ClientConfig.Service.Name = ServiceName(webhook.DeploymentName)
	return &admissionv1.ValidatingWebhookConfiguration{ObjectMeta: meta, Webhooks: webhooks}
}

// IsAdmission reports whether obj is a configuration that an OLM made for one of a CSV's webhooks.
func IsAdmission(obj client.Object) bool {
	return strings.HasSuffix(kube.GVK(obj).Kind, "WebhookConfiguration") && obj.GetLabels()[webhookNameLabel] != ""
}

// AreForSameWebhook reports whether two configurations of one operator stand for the same webhook.
func AreForSameWebhook(a, b client.Object) bool {
	return kube.GVK(a) == kube.GVK(b) && a.GetLabels()[webhookNameLabel] == b.GetLabels()[webhookNameLabel]
}

// Rule is short for the type's name.
type Rule = admissionv1.RuleWithOperations

// Confine returns rules as far as a CSV may have them.
//
// No namespace selector holds a webhook back from cluster-scoped objects, and
// whoever may rewrite ClusterRoleBindings has every right. So a rule that no plan
// approved reaches namespaced objects only, unless it is about the groups of the CSV's own CRDs.
func Confine(rules []Rule, ownGroups []string, approved []v1alpha1.WebhookDescription) []Rule {
	isForeign := func(group string) bool { return !slices.Contains(ownGroups, group) }
	var confined []Rule
	for _, rule := range rules {
		if !hasRule(approved, rule) && slices.ContainsFunc(rule.APIGroups, isForeign) {
			if ptr.Deref(rule.Scope, "") == admissionv1.ClusterScope {
				continue
			}
			rule.Scope = new(admissionv1.NamespacedScope)
		}
		confined = append(confined, rule)
	}
	return confined
}

func hasRule(webhooks []v1alpha1.WebhookDescription, wanted Rule) bool {
	scoped := func(r Rule) Rule {
		r.Scope = new(ptr.Deref(r.Scope, admissionv1.AllScopes))
		return r
	}
	return slices.ContainsFunc(webhooks, func(webhook v1alpha1.WebhookDescription) bool {
		return slices.ContainsFunc(webhook.Rules, func(r Rule) bool { return equality.Semantic.DeepEqual(scoped(r), scoped(wanted)) })
	})
}

// Conversion returns the setting by which a CRD calls a conversion webhook.
func Conversion(namespace string, webhook v1alpha1.WebhookDescription, caBundle []byte) *apiextensionsv1.CustomResourceConversion {
	service := &apiextensionsv1.ServiceReference{
		Namespace: namespace,
		Name:      ServiceName(webhook.DeploymentName),
		Path:      new(ptr.Deref(webhook.WebhookPath, "/")),
		Port:      new(cmp.Or(webhook.ContainerPort, defaultPort)),
	}
	return &apiextensionsv1.CustomResourceConversion{
		Strategy: apiextensionsv1.WebhookConverter,
		Webhook: &apiextensionsv1.WebhookConversion{
			ClientConfig:             &apiextensionsv1.WebhookClientConfig{Service: service, CABundle: caBundle},
			ConversionReviewVersions: webhook.AdmissionReviewVersions,
		},
	}
}

// Converter returns the generateName of csv's first conversion webhook for the named CRD, or "".
func Converter(csv *v1alpha1.ClusterServiceVersion, crd string) string {
	for _, webhook := range csv.Spec.WebhookDefinitions {
		if webhook.Type == v1alpha1.ConversionWebhook && slices.Contains(webhook.ConversionCRDs, crd) {
			return webhook.GenerateName
		}
	}
	return ""
}

// ConvertsThrough reports whether crd's conversion calls one of csv's Deployments.
func ConvertsThrough(crd *apiextensionsv1.CustomResourceDefinition, csv *v1alpha1.ClusterServiceVersion) bool {
	return hasDeployment(csv, func(name string) bool { return Calls(crd, csv, name) })
}

// Calls reports whether crd's conversion calls the named Deployment of csv.
func Calls(crd *apiextensionsv1.CustomResourceDefinition, csv *v1alpha1.ClusterServiceVersion, deployment string) bool {
	conversion := crd.Spec.Conversion
	if conversion == nil || conversion.Webhook == nil || conversion.Webhook.ClientConfig == nil {
		return false
	}
	service := conversion.Webhook.ClientConfig.Service
	return service != nil && service.Namespace == csv.Namespace && service.Name == ServiceName(deployment)
}

func hasDeployment(csv *v1alpha1.ClusterServiceVersion, matches func(name string) bool) bool {
	return slices.ContainsFunc(csv.Spec.InstallStrategy.StrategySpec.DeploymentSpecs, func(entry v1alpha1.StrategyDeploymentSpec) bool {
		return matches(entry.Name)
	})
}
