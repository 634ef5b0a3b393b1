package check

import (
	"fmt"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/olmconform/olmconform/internal/olm/content"
)

// beyondUpstream returns a warning for each way in which an upgrade meets an unfixed bug of upstream
// OLM. The reference has none of them, so its pass alone would mislead an author.
func beyondUpstream(from, to *content.Bundle) []string {
	var warnings []string
	add := func(bug, format string, args ...any) {
		warnings = append(warnings, fmt.Sprintf("upstream OLM may not get from %s to %s (%s): ", from.Name, to.Name, bug)+fmt.Sprintf(format, args...))
	}
	for _, old := range from.CSV.Spec.InstallStrategy.StrategySpec.DeploymentSpecs {
		for _, current := range to.CSV.Spec.InstallStrategy.StrategySpec.DeploymentSpecs {
			if old.Name == current.Name && !equality.Semantic.DeepEqual(old.Spec.Selector, current.Spec.Selector) {
				add("gh-952", "the Deployment %s changes its selector", old.Name)
			}
		}
	}
	for _, object := range to.OfKind(content.KindCRD) {
		var crd apiextensionsv1.CustomResourceDefinition
		if object.Document.Decode(&crd) != nil {
			continue
		}
		for _, owned := range from.CSV.Spec.CustomResourceDefinitions.Owned {
			served := func(v apiextensionsv1.CustomResourceDefinitionVersion) bool {
				return v.Name == owned.Version && v.Served
			}
			if owned.Name == crd.Name && !slices.ContainsFunc(crd.Spec.Versions, served) {
				add("gh-3388", "the CRD %s stops serving %s, which the old CSV owns", crd.Name, owned.Version)
			}
		}
	}
	return warnings
}
