package catalog

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/blang/semver/v4"
	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	registryapi "github.com/operator-framework/operator-registry/pkg/api"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/olmconform/olmconform/internal/olm/manifest"
)

// Bundle is one version of a package.
type Bundle struct {
	BundleDoc
	Version semver.Version
	// API is the bundle as it is served, without the fields that depend on a channel.
	API *registryapi.Bundle
}

func (p *Package) addBundle(doc BundleDoc) error {
	if doc.Name == "" || p.Bundles[doc.Name] != nil {
		return fmt.Errorf("bundle name %q is empty or used twice", doc.Name)
	}
	b := &Bundle{BundleDoc: doc, API: &registryapi.Bundle{CsvName: doc.Name, PackageName: p.Name, BundlePath: doc.Image}}
	var metadata json.RawMessage
	for _, property := range doc.Properties {
		if property.Type == PropertyCSVMetadata {
			metadata = property.Value
		} else if err := b.addProperty(property); err != nil {
			return fmt.Errorf("bundle %q: property %s: %w", doc.Name, property.Type, err)
		}
	}
	switch {
	case b.API.Version == "":
		return fmt.Errorf("bundle %q has no %s property", doc.Name, PropertyPackage)
	case doc.Image == "" && b.API.CsvJson == "":
		return fmt.Errorf("bundle %q has neither an image nor a ClusterServiceVersion among its objects", doc.Name)
	case b.API.CsvJson == "" && metadata != nil:
		if err := b.addDisplayCSV(p, metadata); err != nil {
			return fmt.Errorf("bundle %q: property %s: %w", doc.Name, PropertyCSVMetadata, err)
		}
	}
	p.Bundles[doc.Name] = b
	return nil
}

func (b *Bundle) addProperty(property Property) error {
	if property.Type == PropertyBundleObject {
		return b.addObject(property.Value)
	}
	var compact bytes.Buffer
	if err := json.Compact(&compact, property.Value); err != nil {
		return fmt.Errorf("it needs a value: %w", err)
	}
	b.API.Properties = append(b.API.Properties, &registryapi.Property{Type: property.Type, Value: compact.String()})
	var gvk GVK
	switch property.Type {
	case PropertyPackage:
		return b.setVersion(property.Value)
	case PropertyPackageRequired:
		var required PackageRange
		err := json.Unmarshal(property.Value, &required)
		b.addDependency(NewProperty(PropertyPackage, PackageVersion{required.PackageName, required.VersionRange}))
		return err
	case PropertyGVK:
		err := json.Unmarshal(property.Value, &gvk)
		b.API.ProvidedApis = append(b.API.ProvidedApis, gvk.message())
		return err
	case PropertyGVKRequired:
		err := json.Unmarshal(property.Value, &gvk)
		b.require(gvk)
		return err
	}
	return nil
}

func (b *Bundle) setVersion(value json.RawMessage) error {
	var declared PackageVersion
	err := json.Unmarshal(value, &declared)
	if err != nil {
		return err
	}
	if b.API.Version != "" || declared.PackageName != b.Package {
		return errors.New("there must be exactly one, and it must name the bundle's package")
	}
	if b.Version, err = semver.Parse(declared.Version); err != nil {
		return fmt.Errorf("version %q: %w", declared.Version, err)
	}
	b.API.Version = declared.Version
	return nil
}

func (b *Bundle) require(gvk GVK) {
	b.API.RequiredApis = append(b.API.RequiredApis, gvk.message())
	b.addDependency(NewProperty(PropertyGVK, gvk))
}

func (b *Bundle) addDependency(on Property) {
	b.API.Dependencies = append(b.API.Dependencies, &registryapi.Dependency{Type: on.Type, Value: string(on.Value)})
}

func (g GVK) message() *registryapi.GroupVersionKind {
	return &registryapi.GroupVersionKind{Group: g.Group, Version: g.Version, Kind: g.Kind}
}

func (b *Bundle) addObject(value json.RawMessage) error {
	var object Object
	if err := json.Unmarshal(value, &object); err != nil {
		return err
	}
	documents, err := manifest.Parse("data", object.Data)
	for _, document := range documents {
		var meta metav1.TypeMeta
		if err := document.Decode(&meta); err != nil {
			return err
		}
		text := string(document.JSON)
		b.API.Object = append(b.API.Object, text)
		if meta.Kind == v1alpha1.ClusterServiceVersionKind {
			b.API.CsvJson = text
		}
	}
	return err
}

// addDisplayCSV makes the CSV that a package server shows for a bundle whose manifests are only in
// its image. It cannot be installed.
func (b *Bundle) addDisplayCSV(p *Package, metadata json.RawMessage) error {
	// The property has the fields of a CSV's spec, but for these.
	var fields struct {
		v1alpha1.ClusterServiceVersionSpec
		CRDs v1alpha1.CustomResourceDefinitions `json:"crdDescriptions"`
	}
	if err := json.Unmarshal(metadata, &fields); err != nil {
		return err
	}
	csv := v1alpha1.ClusterServiceVersion{
		TypeMeta:   metav1.TypeMeta{APIVersion: v1alpha1.ClusterServiceVersionAPIVersion, Kind: v1alpha1.ClusterServiceVersionKind},
		ObjectMeta: metav1.ObjectMeta{Name: b.Name, Annotations: fields.Annotations, Labels: fields.Labels},
		Spec:       fields.ClusterServiceVersionSpec,
	}
	spec := &csv.Spec
	spec.Annotations, spec.Labels = nil, nil
	spec.CustomResourceDefinitions = fields.CRDs
	spec.InstallStrategy.StrategyName = v1alpha1.InstallStrategyNameDeployment
	spec.Version.Version = b.Version
	spec.Description = cmp.Or(spec.Description, p.Description)
	if p.Icon != nil {
		spec.Icon = []v1alpha1.Icon{v1alpha1.Icon(*p.Icon)}
	}
	for _, image := range b.RelatedImages {
		spec.RelatedImages = append(spec.RelatedImages, v1alpha1.RelatedImage{Name: image.Name, Image: image.Image})
	}
	encoded, err := json.Marshal(&csv)
	b.API.CsvJson = string(encoded)
	if len(b.API.Object) == 0 {
		b.API.Object = []string{b.API.CsvJson}
	}
	return err
}
