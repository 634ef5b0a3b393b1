package catalog

import "encoding/json"

// The schemas of a file-based catalog.
const (
	SchemaPackage      = "olm.package"
	SchemaChannel      = "olm.channel"
	SchemaBundle       = "olm.bundle"
	SchemaDeprecations = "olm.deprecations"
)

// The types of property that a catalog server interprets.
const (
	PropertyPackage         = "olm.package"
	PropertyPackageRequired = "olm.package.required"
	PropertyGVK             = "olm.gvk"
	PropertyGVKRequired     = "olm.gvk.required"
	PropertyBundleObject    = "olm.bundle.object"
	PropertyCSVMetadata     = "olm.csv.metadata"
)

// Documents are the contents of a file-based catalog.
type Documents struct {
	Packages     []PackageDoc
	Channels     []ChannelDoc
	Bundles      []BundleDoc
	Deprecations []DeprecationsDoc
}

// PackageDoc is an olm.package document.
type PackageDoc struct {
	Schema         string `json:"schema"`
	Name           string `json:"name"`
	DefaultChannel string `json:"defaultChannel"`
	Description    string `json:"description,omitempty"`
	Icon           *Icon  `json:"icon,omitempty"`
}

// Icon is a package's picture.
type Icon struct {
	Data      string `json:"base64data"`
	MediaType string `json:"mediatype"`
}

// ChannelDoc is an olm.channel document.
type ChannelDoc struct {
	Schema  string         `json:"schema"`
	Package string         `json:"package"`
	Name    string         `json:"name"`
	Entries []ChannelEntry `json:"entries"`
}

// ChannelEntry places a bundle in a channel, with the edges that lead to it.
type ChannelEntry struct {
	Name      string   `json:"name"`
	Replaces  string   `json:"replaces,omitempty"`
	Skips     []string `json:"skips,omitempty"`
	SkipRange string   `json:"skipRange,omitempty"`
}

// BundleDoc is an olm.bundle document.
type BundleDoc struct {
	Schema        string         `json:"schema"`
	Package       string         `json:"package"`
	Name          string         `json:"name"`
	Image         string         `json:"image"`
	Properties    []Property     `json:"properties"`
	RelatedImages []RelatedImage `json:"relatedImages,omitempty"`
}

// RelatedImage is an image that a bundle's operator uses.
type RelatedImage struct {
	Name  string `json:"name"`
	Image string `json:"image"`
}

// DeprecationsDoc is an olm.deprecations document.
type DeprecationsDoc struct {
	Schema  string             `json:"schema"`
	Package string             `json:"package"`
	Entries []DeprecationEntry `json:"entries"`
}

// DeprecationEntry deprecates the package, or one of its channels or bundles.
type DeprecationEntry struct {
	Reference Reference `json:"reference"`
	Message   string    `json:"message"`
}

// Reference names a document of the same package. A reference to the package has no name.
type Reference struct {
	Schema string `json:"schema"`
	Name   string `json:"name,omitempty"`
}

// Property is a typed fact about a bundle.
type Property struct {
	Type  string          `json:"type"`
	Value json.RawMessage `json:"value"`
}

// GVK is the value of olm.gvk and olm.gvk.required.
type GVK struct {
	Group   string `json:"group"`
	Kind    string `json:"kind"`
	Version string `json:"version"`
}

// PackageVersion is the value of olm.package.
type PackageVersion struct {
	PackageName string `json:"packageName"`
	Version     string `json:"version"`
}

// PackageRange is the value of olm.package.required.
type PackageRange struct {
	PackageName  string `json:"packageName"`
	VersionRange string `json:"versionRange"`
}

// Object is the value of olm.bundle.object: one manifest.
type Object struct {
	Data []byte `json:"data"`
}

// NewProperty makes a property. It panics on a value that JSON cannot hold.
func NewProperty(propertyType string, value any) Property {
	encoded, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return Property{Type: propertyType, Value: encoded}
}
