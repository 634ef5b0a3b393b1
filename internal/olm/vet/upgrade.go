package vet

import (
	"fmt"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/olmconform/olmconform/internal/olm/content"
)

// Upgrade returns a warning for each install mode that an upgrade drops, and for each unfixed bug of
// upstream OLM that it meets. The reference has none of those, so its pass alone would mislead an author.
func Upgrade(from, to *content.Bundle) []string {
	var warnings []string
	add := func(bug, format string, args ...any) {
		prefix := fmt.Sprintf("upstream OLM may not get from %s to %s (%s): ", from.Name, to.Name, bug)
		warnings = append(warnings, prefix+fmt.Sprintf(format, args...))
	}
	for _, mode := range from.CSV.Spec.InstallModes {
		if mode.Supported && !slices.Contains(to.CSV.Spec.InstallModes, mode) {
			const dropped = "%s installed in %s mode cannot upgrade to %s, which does not support that mode"
			warnings = append(warnings, fmt.Sprintf(dropped, from.Name, mode.Type, to.Name))
		}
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
