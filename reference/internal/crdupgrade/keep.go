package crdupgrade

import (
	"cmp"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/utils/ptr"
)

// Unserved returns the versions that other serves and crd does not.
func Unserved(crd, other *CRD) (names []string) {
	for _, version := range other.Spec.Versions {
		if own := versionOf(crd, version.Name); version.Served && (own == nil || !own.Served) {
			names = append(names, version.Name)
		}
	}
	return names
}

// KeepVersions makes crd serve every version that other serves, and stores objects as before.
func KeepVersions(crd, other *CRD) {
	for _, name := range Unserved(crd, other) {
		if own := versionOf(crd, name); own != nil {
			own.Served = true
			continue
		}
		kept := versionOf(other, name).DeepCopy()
		kept.Storage = false
		crd.Spec.Versions = append(crd.Spec.Versions, *kept)
	}
}

// KeepFields gives each version of crd the fields and subresources that it has in other, where it lacks them.
func KeepFields(crd, other *CRD) {
	for _, theirs := range other.DeepCopy().Spec.Versions {
		own := versionOf(crd, theirs.Name)
		if own == nil {
			continue
		}
		if own.Schema != nil && theirs.Schema != nil {
			keepFields(own.Schema.OpenAPIV3Schema, theirs.Schema.OpenAPIV3Schema)
		}
		if theirs.Subresources != nil {
			own.Subresources = cmp.Or(own.Subresources, theirs.Subresources)
			own.Subresources.Status = cmp.Or(own.Subresources.Status, theirs.Subresources.Status)
			own.Subresources.Scale = cmp.Or(own.Subresources.Scale, theirs.Subresources.Scale)
		}
	}
}

func keepFields(own, theirs *apiextensionsv1.JSONSchemaProps) {
	// A field of another type cannot be both. Check finds the objects that this would break.
	if own == nil || theirs == nil || own.Type != theirs.Type && theirs.Type != "" {
		return
	}
	if own.Items != nil && theirs.Items != nil {
		keepFields(own.Items.Schema, theirs.Items.Schema)
	}
	// A schema has either named fields or a map's values, never both.
	if own.AdditionalProperties != nil {
		keepFields(own.AdditionalProperties.Schema, ptr.Deref(theirs.AdditionalProperties, apiextensionsv1.JSONSchemaPropsOrBool{}).Schema)
		return
	}
	if ptr.Deref(theirs.XPreserveUnknownFields, false) || theirs.AdditionalProperties != nil {
		own.XPreserveUnknownFields = new(true)
	}
	for name, field := range theirs.Properties {
		if kept, ok := own.Properties[name]; ok {
			keepFields(&kept, &field)
			field = kept
		}
		if own.Properties == nil {
			own.Properties = map[string]apiextensionsv1.JSONSchemaProps{}
		}
		own.Properties[name] = field
	}
}
