package resolver

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/blang/semver/v4"
	"github.com/operator-framework/api/pkg/constraints"
	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	registryapi "github.com/operator-framework/operator-registry/pkg/api"
)

// PropertiesAnnotation keeps a bundle's properties on its CSV, so that the
// installed operator constrains resolution after its catalog has gone.
const PropertiesAnnotation = "operatorframework.io/properties"

// The property types that resolution understands, beside olm.constraint.
const (
	typePackage         = "olm.package"
	typeAPI             = "olm.gvk"
	typeLabel           = "olm.label"
	typeDeprecated      = "olm.deprecated"
	typeRequiredPackage = "olm.package.required"
	typeRequiredAPI     = "olm.gvk.required"
	typeRequiredLabel   = "olm.label.required"
)

// Operator is an entry of a catalog's channel, or a CSV that is installed.
type Operator struct {
	Name    string
	Package string
	// Bundle is nil for an installed operator.
	Bundle *registryapi.Bundle

	catalog      *Catalog
	version      *semver.Version
	properties   []property
	apis         []api
	labels       []string
	requirements []requirement
	// defect says why a catalog's entry may not be installed.
	defect string
}

type api = constraints.GVKConstraint

type property struct {
	Type  string          `json:"type"`
	Value json.RawMessage `json:"value"`
}

type propertyList struct {
	Properties []property `json:"properties,omitempty"`
}

// propertyValue has the fields of all property types that are not APIs or constraints.
type propertyValue struct {
	PackageName  string `json:"packageName,omitempty"`
	Version      string `json:"version,omitempty"`
	VersionRange string `json:"versionRange,omitempty"`
	Label        string `json:"label,omitempty"`
}

// Properties returns the value of PropertiesAnnotation for the operator's CSV.
func (o *Operator) Properties() string {
	return string(mustMarshal(propertyList{o.properties}))
}

// fromBundle reads a channel entry. Registries state the same facts in up to
// three places, depending on their age, and all are honoured.
func fromBundle(bundle *registryapi.Bundle, catalog *Catalog) *Operator {
	o := &Operator{Name: bundle.CsvName, Package: bundle.PackageName, Bundle: bundle, catalog: catalog}
	if version, err := semver.ParseTolerant(bundle.Version); err == nil {
		o.version = &version
	}
	for _, p := range bundle.Properties {
		o.add(p.Type, json.RawMessage(p.Value))
	}
	for _, d := range bundle.Dependencies {
		o.addDependency(d)
	}
	for _, gvk := range bundle.ProvidedApis {
		o.add(typeAPI, mustMarshal(api{Group: gvk.Group, Version: gvk.Version, Kind: gvk.Kind}))
	}
	for _, gvk := range bundle.RequiredApis {
		o.add(typeRequiredAPI, mustMarshal(api{Group: gvk.Group, Version: gvk.Version, Kind: gvk.Kind}))
	}
	if !slices.Contains(packagesIn(o.properties), o.Package) {
		o.add(typePackage, mustMarshal(propertyValue{PackageName: o.Package, Version: bundle.Version}))
	}
	return o
}

// PackagesOf returns the package that csv was installed from. A CSV that was made by hand
// has none, and one whose bundle declared another name than its catalog has both.
func PackagesOf(csv *v1alpha1.ClusterServiceVersion) []string {
	var list propertyList
	_ = json.Unmarshal([]byte(csv.Annotations[PropertiesAnnotation]), &list) // What cannot be read names no package.
	return packagesIn(list.Properties)
}

func packagesIn(properties []property) (names []string) {
	for _, p := range properties {
		var v propertyValue
		if p.Type == typePackage && json.Unmarshal(p.Value, &v) == nil {
			names = append(names, v.PackageName)
		}
	}
	return names
}

// fromCSV reads an installed operator: from its bundle's properties or, for a
// CSV made by hand, from the APIs that it declares.
func fromCSV(csv *v1alpha1.ClusterServiceVersion) *Operator {
	o := &Operator{Name: csv.Name, version: &csv.Spec.Version.Version}
	var list propertyList
	if json.Unmarshal([]byte(csv.Annotations[PropertiesAnnotation]), &list) == nil {
		for _, p := range list.Properties {
			o.add(p.Type, p.Value)
		}
	} else {
		crds, services := csv.Spec.CustomResourceDefinitions, csv.Spec.APIServiceDefinitions
		o.addDeclaredAPIs(typeAPI, crds.Owned, services.Owned)
		o.addDeclaredAPIs(typeRequiredAPI, crds.Required, services.Required)
	}
	o.defect = "" // What already runs may stay.
	return o
}

func (o *Operator) addDeclaredAPIs(propertyType string, crds []v1alpha1.CRDDescription, services []v1alpha1.APIServiceDescription) {
	for _, crd := range crds {
		_, group, _ := strings.Cut(crd.Name, ".")
		o.add(propertyType, mustMarshal(api{Group: group, Version: crd.Version, Kind: crd.Kind}))
	}
	for _, service := range services {
		o.add(propertyType, mustMarshal(api{Group: service.Group, Version: service.Version, Kind: service.Kind}))
	}
}

// addDependency translates the form that requirements have in dependencies.yaml.
func (o *Operator) addDependency(d *registryapi.Dependency) {
	value := json.RawMessage(d.Value)
	switch d.Type {
	case typeAPI:
		o.add(typeRequiredAPI, value)
	case typeLabel:
		o.add(typeRequiredLabel, value)
	case constraints.OLMConstraintType:
		o.add(d.Type, value)
	case typePackage:
		var v propertyValue
		if json.Unmarshal(value, &v) == nil {
			value = mustMarshal(propertyValue{PackageName: v.PackageName, VersionRange: v.Version})
		}
		o.add(typeRequiredPackage, value)
	}
}

// add records a property unless it repeats an earlier one.
func (o *Operator) add(propertyType string, value json.RawMessage) {
	known := len(o.apis) + len(o.requirements)
	if err := o.interpret(propertyType, value); err != nil {
		o.defect = fmt.Sprintf("%s has an invalid %s property: %v", o.Name, propertyType, err)
		return
	}
	repeatable := propertyType == typeAPI || isRequirement(propertyType)
	if repeatable && known == len(o.apis)+len(o.requirements) || !json.Valid(value) {
		return
	}
	o.properties = append(o.properties, property{propertyType, value})
}

func (o *Operator) interpret(propertyType string, value json.RawMessage) error {
	switch {
	case isRequirement(propertyType):
		r, err := parseRequirement(propertyType, value)
		if err == nil && !slices.ContainsFunc(o.requirements, func(other requirement) bool { return other.text == r.text }) {
			o.requirements = append(o.requirements, r)
		}
		return err
	case propertyType == typeAPI:
		var provided api
		err := json.Unmarshal(value, &provided)
		if err == nil && !slices.Contains(o.apis, provided) {
			o.apis = append(o.apis, provided)
		}
		return err
	case propertyType == typePackage, propertyType == typeLabel:
		var v propertyValue
		err := json.Unmarshal(value, &v)
		o.Package = cmp.Or(o.Package, v.PackageName)
		if v.Label != "" {
			o.labels = append(o.labels, v.Label)
		}
		return err
	case propertyType == typeDeprecated:
		o.defect = o.Name + " is deprecated"
	}
	return nil
}

// mustMarshal encodes values whose types cannot fail to encode.
func mustMarshal(value any) json.RawMessage {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return data
}
