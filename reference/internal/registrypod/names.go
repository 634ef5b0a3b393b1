package registrypod

import (
	"strings"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/olmconform/olmconform/reference/internal/kube"
)

// The names below are upstream's wherever those are valid. A catalog's own may have dots, a leading digit and 253 characters.

// LabelOf returns the value by which CatalogLabel and PollLabel name source.
func LabelOf(source *v1alpha1.CatalogSource) string {
	return kube.LabelValue(source.Name)
}

// Selector returns the labels of source's serving pod.
func Selector(source *v1alpha1.CatalogSource) map[string]string {
	return map[string]string{CatalogLabel: LabelOf(source), kube.ManagedLabel: "true"}
}

// NameFor names one of source's objects.
func NameFor(source *v1alpha1.CatalogSource, suffix string) string {
	if len(source.Name+suffix) > validation.DNS1123SubdomainMaxLength {
		return LabelOf(source) + suffix
	}
	return source.Name + suffix
}

// ServiceAccountName names the account that source's pod runs as.
func ServiceAccountName(source *v1alpha1.CatalogSource) string {
	if UsesConfigMap(source) {
		return NameFor(source, "-configmap-server")
	}
	return source.Name
}

func serviceName(source *v1alpha1.CatalogSource) string {
	name := strings.ReplaceAll(source.Name, ".", "-")
	if len(validation.IsDNS1035Label(name)) > 0 {
		return kube.HashedName("catalog-"+name, source.Name)
	}
	return name
}
