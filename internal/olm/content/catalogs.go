package content

import (
	"fmt"
	"io/fs"

	"github.com/operator-framework/operator-registry/alpha/declcfg"
	"github.com/operator-framework/operator-registry/alpha/property"

	"github.com/olmconform/olmconform/internal/olm/catalog"
	"github.com/olmconform/olmconform/internal/olm/manifest"
)

// loadFileBased loads the file-based catalog in a folder or in one file.
func loadFileBased(tree fs.FS, start string) (*Source, error) {
	var documents declcfg.DeclarativeConfig
	var err error
	if start == "." {
		documents, err = catalog.ReadFS(tree)
	} else {
		err = catalog.AddFile(&documents, tree, start)
	}
	if err != nil {
		return nil, err
	}
	return fromCatalog(catalog.New(documents)), nil
}

func fromConfigMap(data map[string]string) *Source {
	source := fromCatalog(catalog.FromConfigMap(data))
	for _, b := range source.Bundles {
		for _, crd := range b.OfKind(KindCRD) {
			if crd.GetAPIVersion() == "apiextensions.k8s.io/v1" {
				b.Warnings = append(b.Warnings, fmt.Sprintf(
					"upstream OLM's ConfigMap server reads the CRD %s as v1beta1, and so drops the fields that only v1 has", crd.GetName()))
			}
		}
	}
	return source
}

func fromCatalog(c *catalog.Catalog, fault error) *Source {
	if fault != nil {
		return &Source{Fault: fault}
	}
	source := &Source{Catalog: c}
	for _, p := range catalog.Sorted(c.Packages) {
		for _, b := range catalog.Sorted(p.Bundles) {
			source.Bundles = append(source.Bundles, fromCatalogBundle(b))
		}
	}
	return source
}

func fromCatalogBundle(listed *catalog.Bundle) *Bundle {
	b := &Bundle{Package: listed.Package.Name, Name: listed.Name, Version: listed.Version, Image: listed.Image}
	forDisplay := false
	for _, p := range listed.Properties {
		switch p.Type {
		case property.TypeBundleObject:
		case property.TypeCSVMetadata:
			forDisplay = true
		default:
			b.Properties = append(b.Properties, p)
		}
	}
	var documents []manifest.Document
	for i, text := range listed.API.Object {
		documents = append(documents, manifest.Document{File: fmt.Sprintf("%s, object %d", b.Name, i+1), Line: 1, JSON: []byte(text)})
	}
	m := newManifests(objectsAmong(documents))
	switch {
	case b.Image == "":
		b.Manifests = m
	case len(listed.Objects) > 0 && !forDisplay && (len(m.Objects) > 1 || len(m.Faults) == 0):
		b.Manifests = m.withFiles()
	default:
		// Beside an image, a catalog may hold the CSV alone, or only what describes it.
		b.Missing = fmt.Sprintf("its manifests are only in the image %s, which was not pulled", b.Image)
	}
	return b
}
