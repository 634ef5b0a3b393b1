package content

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strings"
	"testing/fstest"

	"github.com/blang/semver/v4"
	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	"github.com/operator-framework/operator-registry/alpha/property"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/olmconform/olmconform/internal/olm/catalog"
	"github.com/olmconform/olmconform/internal/olm/manifest"
)

// KindCRD is the kind of a CustomResourceDefinition.
const KindCRD = "CustomResourceDefinition"

// Bundle is one version of an operator.
type Bundle struct {
	Package, Name string
	Version       semver.Version
	// Properties are what a resolver is told, requirements included.
	Properties []property.Property
	// Image is where a catalog says that the bundle is.
	Image string
	// Manifests is nil if the bundle's content cannot be had. Missing then says why.
	*Manifests
	Missing string
	// unreleased is set for a bundle that lies beside a catalog template which does not list it yet.
	unreleased bool
}

// Manifests are the content of a bundle.
type Manifests struct {
	Objects []Object
	// CSV is nil if the bundle has none that OLM could read.
	CSV *v1alpha1.ClusterServiceVersion
	// Files are those of the bundle's image. Without them, the bundle is served inline.
	Files fstest.MapFS
	// Faults keep the bundle from being installed. Warnings do not.
	Faults, Warnings []string
	// Trailing are the objects that follow another in a file of a bundle's folder.
	Trailing []Object

	// dir is the bundle's folder, and unreadable the error of a file in it that is not YAML or JSON.
	dir        string
	unreadable error
	// mended is set if an object is no longer as its file has it.
	mended bool

	// What the CSV, the metadata folder and a release-config.yaml declare.
	declared       catalog.CSV
	packageName    string
	channels       []string
	defaultChannel string
	properties     []property.Property
	releases       []release
}

// Object is a Kubernetes object, and where it was read.
type Object struct {
	*unstructured.Unstructured
	Document manifest.Document
}

// Installable reports whether there is content, free of faults, to install.
func (b *Bundle) Installable() bool { return b.Manifests != nil && len(b.Faults) == 0 }

// installModes are in the order of preference: the fewer namespaces an install reaches, the better.
var installModes = []v1alpha1.InstallModeType{
	v1alpha1.InstallModeTypeOwnNamespace, v1alpha1.InstallModeTypeSingleNamespace,
	v1alpha1.InstallModeTypeMultiNamespace, v1alpha1.InstallModeTypeAllNamespaces,
}

// InstallModes returns those that the CSV supports, the narrowest first.
func (m *Manifests) InstallModes() []v1alpha1.InstallModeType {
	return slices.DeleteFunc(slices.Clone(installModes), func(mode v1alpha1.InstallModeType) bool {
		return !slices.Contains(m.CSV.Spec.InstallModes, v1alpha1.InstallMode{Type: mode, Supported: true})
	})
}

// IsNamedBy reports whether the entry replaces or skips the bundle.
func (b *Bundle) IsNamedBy(entry catalog.ChannelEntry) bool {
	return entry.Replaces == b.Name || slices.Contains(entry.Skips, b.Name)
}

// IsInRangeOf reports whether the entry's skipRange covers the bundle's version.
func (b *Bundle) IsInRangeOf(entry catalog.ChannelEntry) bool {
	covers, err := semver.ParseRange(entry.SkipRange)
	return entry.SkipRange != "" && err == nil && covers(b.Version)
}

// OfKind returns the objects of one kind.
func (m *Manifests) OfKind(kind string) []Object { return ofKind(m.Objects, kind) }

func ofKind(objects []Object, kind string) []Object {
	var found []Object
	for _, object := range objects {
		if object.GetKind() == kind {
			found = append(found, object)
		}
	}
	return found
}

// objectsAmong returns the documents that are Kubernetes objects.
func objectsAmong(documents []manifest.Document) []Object {
	var objects []Object
	for _, document := range documents {
		if object := new(unstructured.Unstructured); object.UnmarshalJSON(document.JSON) == nil {
			objects = append(objects, Object{object, document})
		}
	}
	return objects
}

func newManifests(objects []Object) *Manifests {
	m := &Manifests{Objects: objects}
	m.mendAPIVersions()
	csvs := m.OfKind(v1alpha1.ClusterServiceVersionKind)
	if len(csvs) != 1 {
		m.fault(fmt.Errorf("a bundle needs exactly one ClusterServiceVersion, and this one has %d", len(csvs)))
		return m
	}
	var csv v1alpha1.ClusterServiceVersion
	document := csvs[0].Document
	// The plain type goes first because its errors have the exact line.
	if m.fault(document.Decode(&m.declared)) || m.fault(document.Decode(&csv)) {
		return m
	}
	m.CSV = &csv
	defined := map[catalog.API]bool{}
	for _, crd := range m.crds() {
		for _, api := range crd.APIs() {
			defined[api] = true
		}
	}
	for _, api := range m.declared.OwnedCRDs() {
		if !defined[api] {
			crd := fmt.Sprintf("%s (kind %s, version %s)", api.Name, api.Kind, api.Version)
			m.fault(document.Errorf("the CSV owns the CRD %s, which the bundle lacks", crd))
		}
	}
	return m
}

// fault records err if there is one, and reports whether there was.
func (m *Manifests) fault(err error) bool {
	if err != nil {
		m.Faults = append(m.Faults, err.Error())
	}
	return err != nil
}

// crds leaves out any that cannot be decoded, which validation reports.
func (m *Manifests) crds() []catalog.CRD {
	var crds []catalog.CRD
	for _, object := range m.OfKind(KindCRD) {
		var crd catalog.CRD
		if object.Document.Decode(&crd) == nil {
			crds = append(crds, crd)
		}
	}
	return crds
}

// bundle derives what a catalog says of a bundle from its content, as "opm render" does. A bundle
// without a usable CSV is called fallback.
func (m *Manifests) bundle(packageName, fallback string) *Bundle {
	name := cmp.Or(m.declared.Metadata.Name, fallback)
	stem, _, _ := strings.Cut(name, ".")
	b := &Bundle{Package: cmp.Or(packageName, m.packageName, stem, "unnamed"), Name: name, Manifests: m}
	if m.CSV != nil {
		b.Version = m.CSV.Spec.Version.Version
	} else if version, err := semver.ParseTolerant(cmp.Or(m.declared.Spec.Version, path.Base(m.dir))); err == nil {
		b.Version = version
	}
	declared := m.declared
	declared.Spec.Version = b.Version.String()
	properties, err := declared.Properties(b.Package, m.crds())
	if m.fault(err) {
		properties = append(properties, property.MustBuildPackage(b.Package, b.Version.String()))
	}
	b.Properties = distinct(slices.Concat(properties, declared.Requirements(), m.properties))
	return b
}

// entry returns the upgrade edges that the bundle declares: in its release-config.yaml, or else in its CSV.
func (b *Bundle) entry() catalog.ChannelEntry {
	for _, r := range b.releases {
		if entry := r.entry(b); namesAnEdge(entry) || entry.SkipRange != "" {
			return entry
		}
	}
	entry := b.declared.Entry()
	entry.Name = b.Name
	return entry
}

func namesAnEdge(entry catalog.ChannelEntry) bool {
	return entry.Replaces != "" || len(entry.Skips) > 0
}

// Borrow gives a bundle that a catalog only names the content of the same bundle from elsewhere.
func (b *Bundle) Borrow(twin *Bundle) {
	b.Manifests = twin.Manifests
	// Of a bundle that only a template names, nothing is known but its package.
	if twin.Manifests != nil && len(b.Properties) == 1 && twin.Name == b.Name {
		b.Properties, b.Version = twin.Properties, twin.Version
	}
}

// distinct drops properties that repeat another, however they are spelled.
func distinct(properties []property.Property) []property.Property {
	var kept []property.Property
	seen := map[string]bool{}
	for _, p := range properties {
		var value any
		_ = json.Unmarshal(p.Value, &value) // A property without a value is the catalog's to refuse.
		if key := fmt.Sprint(p.Type, " ", value); !seen[key] {
			kept, seen[key] = append(kept, p), true
		}
	}
	return kept
}

// withFiles gives objects from another layout the files of a bundle image.
func (m *Manifests) withFiles() *Manifests {
	m.Files = fstest.MapFS{annotationsFile: {Data: []byte("annotations: {}\n")}}
	addObjects(m.Files, m.Objects)
	return m
}
