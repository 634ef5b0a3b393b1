package packageserver

import (
	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// The wire format of packages.operators.coreos.com/v1. Upstream publishes no
// module with these types, apart from the whole of OLM.

type manifestList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata"`
	Items           []manifest `json:"items"`
}

type manifest struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct{}       `json:"spec"`
	Status            manifestStatus `json:"status"`

	// icon is served as a subresource, which keeps lists small.
	icon *v1alpha1.Icon
}

type manifestStatus struct {
	CatalogSource            string           `json:"catalogSource"`
	CatalogSourceDisplayName string           `json:"catalogSourceDisplayName"`
	CatalogSourcePublisher   string           `json:"catalogSourcePublisher"`
	CatalogSourceNamespace   string           `json:"catalogSourceNamespace"`
	Provider                 v1alpha1.AppLink `json:"provider"`
	PackageName              string           `json:"packageName"`
	Deprecation              deprecation      `json:"deprecation,omitzero"`
	Channels                 []channel        `json:"channels"`
	DefaultChannel           string           `json:"defaultChannel"`
}

type deprecation struct {
	Message string `json:"message"`
}

type channel struct {
	Name           string      `json:"name"`
	CurrentCSV     string      `json:"currentCSV"`
	CurrentCSVDesc description `json:"currentCSVDesc"`
	Deprecation    deprecation `json:"deprecation,omitzero"`
	Entries        []entry     `json:"entries"`
}

type entry struct {
	Name        string      `json:"name"`
	Version     string      `json:"version,omitempty"`
	Deprecation deprecation `json:"deprecation,omitzero"`
}

// description summarises a CSV.
type description struct {
	sharedFields
	Annotations   map[string]string         `json:"annotations,omitempty"`
	NativeAPIs    []metav1.GroupVersionKind `json:"nativeApis,omitempty"`
	RelatedImages []string                  `json:"relatedImages,omitempty"`
}

// sharedFields are spelled the same in a description and in a CSV's spec.
type sharedFields struct {
	DisplayName    string                 `json:"displayName,omitempty"`
	Version        string                 `json:"version,omitempty"`
	Provider       v1alpha1.AppLink       `json:"provider"`
	Keywords       []string               `json:"keywords,omitempty"`
	Links          []v1alpha1.AppLink     `json:"links,omitempty"`
	Maintainers    []v1alpha1.Maintainer  `json:"maintainers,omitempty"`
	Maturity       string                 `json:"maturity,omitempty"`
	Description    string                 `json:"description,omitempty"`
	InstallModes   []v1alpha1.InstallMode `json:"installModes,omitempty"`
	CRDs           apis                   `json:"customresourcedefinitions"`
	APIServices    apis                   `json:"apiservicedefinitions"`
	MinKubeVersion string                 `json:"minKubeVersion,omitempty"`
}

type apis struct {
	Owned    []api `json:"owned,omitempty"`
	Required []api `json:"required,omitempty"`
}

// api is a CRD's or API service's description without its bulky descriptors.
type api struct {
	Name        string `json:"name"`
	Group       string `json:"group,omitempty"`
	Version     string `json:"version"`
	Kind        string `json:"kind"`
	DisplayName string `json:"displayName,omitempty"`
	Description string `json:"description,omitempty"`
}

// headCSV is the part of a CSV that a head is made from.
type headCSV struct {
	Metadata metav1.ObjectMeta `json:"metadata"`
	Spec     struct {
		sharedFields
		Icon          []v1alpha1.Icon               `json:"icon"`
		NativeAPIs    []metav1.GroupVersionKind     `json:"nativeAPIs"`
		RelatedImages []v1alpha1.RelatedImage       `json:"relatedImages"`
		Install       v1alpha1.NamedInstallStrategy `json:"install"`
	} `json:"spec"`
}
