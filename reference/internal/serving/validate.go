package serving

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/util/sets"
)

// ValidateWebhooks returns why csv's webhooks must not be installed, or nil.
func ValidateWebhooks(csv *v1alpha1.ClusterServiceVersion) error {
	seen := sets.New[string]()
	for _, webhook := range csv.Spec.WebhookDefinitions {
		if seen.Has(webhook.GenerateName) {
			return fmt.Errorf("two webhooks have the generateName %q", webhook.GenerateName)
		}
		seen.Insert(webhook.GenerateName)
		if err := validateWebhook(csv, webhook); err != nil {
			return fmt.Errorf("webhook %q: %w", webhook.GenerateName, err)
		}
	}
	return nil
}

func validateWebhook(csv *v1alpha1.ClusterServiceVersion, webhook v1alpha1.WebhookDescription) error {
	if !hasDeployment(csv, func(name string) bool { return name == webhook.DeploymentName }) {
		return fmt.Errorf("the CSV has no deployment %q", webhook.DeploymentName)
	}
	if webhook.Type == v1alpha1.ConversionWebhook {
		return validateConversion(csv, webhook.ConversionCRDs)
	}
	// A broken webhook must not stop anyone from uninstalling it.
	for _, rule := range webhook.Rules {
		switch {
		case slices.Contains(rule.APIGroups, "*"):
			return errors.New("webhook rules cannot include all groups")
		case slices.Contains(rule.APIGroups, v1alpha1.GroupName):
			return errors.New("webhook rules cannot include the OLM group")
		case slices.Contains(rule.APIGroups, admissionv1.GroupName) && slices.ContainsFunc(rule.Resources, coversWebhooks):
			return errors.New("webhook rules cannot include webhook configurations")
		}
	}
	return nil
}

func coversWebhooks(resource string) bool {
	return strings.HasPrefix(resource, "*") || strings.Contains(strings.ToLower(resource), "webhookconfiguration")
}

// validateConversion keeps a CRD, which has one converter for the whole cluster, from being given two.
func validateConversion(csv *v1alpha1.ClusterServiceVersion, crds []string) error {
	for _, mode := range csv.Spec.InstallModes {
		if mode.Supported && mode.Type != v1alpha1.InstallModeTypeAllNamespaces {
			return fmt.Errorf("a CSV with a conversion webhook must support only AllNamespaces, not %s", mode.Type)
		}
	}
	if len(crds) == 0 {
		return errors.New("conversionCRDs is empty")
	}
	for _, crd := range crds {
		if !csv.OwnsCRD(crd) {
			return fmt.Errorf("the CSV does not own CRD %s", crd)
		}
	}
	return nil
}
