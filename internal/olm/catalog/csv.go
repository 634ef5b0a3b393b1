package catalog

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	"github.com/operator-framework/operator-registry/alpha/property"
)

// PropertyPackageRequired is the type of the property whose value is a PackageRange.
const PropertyPackageRequired = property.TypePackageRequired

// PackageRange is a package that a bundle requires.
type PackageRange = property.PackageRequired

// CSV is the part of a ClusterServiceVersion that a catalog is built from. A catalog serves CSVs
// that the full type would refuse, and so leaves them for OLM to judge.
type CSV struct {
	Metadata struct {
		Name        string            `json:"name"`
		Annotations map[string]string `json:"annotations"`
	} `json:"metadata"`
	Spec struct {
		Version     string   `json:"version"`
		Replaces    string   `json:"replaces"`
		Skips       []string `json:"skips"`
		CRDs        apiLists `json:"customresourcedefinitions"`
		APIServices apiLists `json:"apiservicedefinitions"`
	} `json:"spec"`
}

type apiLists struct {
	Owned    []API `json:"owned"`
	Required []API `json:"required"`
}

// API is a CRD or an API service that a CSV owns or requires.
type API struct {
	property.GVK
	Name string `json:"name"`
}

// CRD is the part of a CustomResourceDefinition, v1 or v1beta1, that names its APIs.
type CRD struct {
	Spec struct {
		Group string `json:"group"`
		Names struct {
			Kind   string `json:"kind"`
			Plural string `json:"plural"`
		} `json:"names"`
		Version  string `json:"version"`
		Versions []struct {
			Name string `json:"name"`
		} `json:"versions"`
	} `json:"spec"`
}

// APIs returns one API for each version of the CRD.
func (c CRD) APIs() []API {
	gvk := property.GVK{Group: c.Spec.Group, Kind: c.Spec.Names.Kind, Version: c.Spec.Version}
	api := API{GVK: gvk, Name: c.Spec.Names.Plural + "." + c.Spec.Group}
	if len(c.Spec.Versions) == 0 {
		return []API{api}
	}
	var apis []API
	for _, version := range c.Spec.Versions {
		api.Version = version.Name
		apis = append(apis, api)
	}
	return apis
}

// Entry returns the upgrade edges that the CSV declares.
func (c CSV) Entry() ChannelEntry {
	return ChannelEntry{
		Name: c.Metadata.Name, Replaces: c.Spec.Replaces, Skips: c.Spec.Skips,
		SkipRange: c.Metadata.Annotations[v1alpha1.SkipRangeAnnotationKey],
	}
}

// OwnedCRDs returns the CRDs that the CSV owns.
func (c CSV) OwnedCRDs() []API { return withGroups(c.Spec.CRDs.Owned) }

// Requirements returns a property for each CRD and API service that the CSV requires.
func (c CSV) Requirements() []property.Property {
	var required []property.Property
	for _, api := range append(withGroups(c.Spec.CRDs.Required), c.Spec.APIServices.Required...) {
		required = append(required, property.MustBuildGVKRequired(api.Group, api.Version, api.Kind))
	}
	return required
}

func withGroups(crds []API) []API {
	crds = slices.Clone(crds)
	for i := range crds {
		_, crds[i].Group, _ = strings.Cut(crds[i].Name, ".")
	}
	return crds
}

// Properties returns the CSV's package and version, the APIs that it and its bundle's CRDs provide,
// and whatever its olm.properties annotation declares.
func (c CSV) Properties(packageName string, crds []CRD) ([]property.Property, error) {
	var properties []property.Property
	if declared, ok := c.Metadata.Annotations["olm.properties"]; ok {
		if err := json.Unmarshal([]byte(declared), &properties); err != nil {
			return nil, fmt.Errorf("%s: annotation olm.properties: %w", c.Metadata.Name, err)
		}
	}
	if !slices.ContainsFunc(properties, func(p property.Property) bool { return p.Type == property.TypePackage }) {
		properties = append(properties, property.MustBuildPackage(packageName, cmp.Or(c.Spec.Version, "0.0.0")))
	}
	provided := slices.Clone(c.Spec.APIServices.Owned)
	for _, crd := range crds {
		provided = append(provided, crd.APIs()...)
	}
	for _, api := range provided {
		properties = append(properties, property.MustBuild(&api.GVK))
	}
	return properties, nil
}
