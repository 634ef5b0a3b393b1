package vet

import (
	"context"
	"slices"
	"strings"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/listtype"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation/field"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
)

// versionSchema treats objects as the API server does for one version of a CRD, with the server's own code.
type versionSchema struct {
	structural *structuralschema.Structural
	openAPI    validation.SchemaValidator
	hasStatus  bool
}

// schemaOf returns nil for a version that is not served, or whose schema the CRD's validation refuses.
func schemaOf(crd *apiextensionsv1.CustomResourceDefinition, name string) *versionSchema {
	i := slices.IndexFunc(crd.Spec.Versions, func(v apiextensionsv1.CustomResourceDefinitionVersion) bool { return v.Name == name })
	if i < 0 {
		return nil
	}
	version := crd.Spec.Versions[i]
	if !version.Served || version.Schema == nil || version.Schema.OpenAPIV3Schema == nil {
		return nil
	}
	var props apiextensions.JSONSchemaProps
	if apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(version.Schema.OpenAPIV3Schema, &props, nil) != nil {
		return nil
	}
	structural, err := structuralschema.NewStructural(&props)
	if err != nil || len(structuralschema.ValidateStructural(nil, structural)) > 0 {
		return nil
	}
	openAPI, _, err := validation.NewSchemaValidator(&props)
	if err != nil {
		return nil
	}
	return &versionSchema{structural, openAPI, version.Subresources != nil && version.Subresources.Status != nil}
}

// prune returns a copy of the object without the fields that the schema lacks, and the paths of those.
func (s *versionSchema) prune(object *unstructured.Unstructured) (*unstructured.Unstructured, []string) {
	object = object.DeepCopy()
	tracked := structuralschema.UnknownFieldPathOptions{TrackUnknownFieldPaths: true}
	unknown := pruning.PruneWithOptions(object.Object, s.structural, true, tracked)
	defaulting.PruneNonNullableNullsWithoutDefaults(object.Object, s.structural)
	return object, unknown
}

// stored returns the object as it is after its creation.
func (s *versionSchema) stored(object *unstructured.Unstructured) *unstructured.Unstructured {
	object, _ = s.prune(object)
	defaulting.Default(object.Object, s.structural)
	if s.hasStatus {
		delete(object.Object, "status")
	}
	return object
}

// validate holds the object, as it is, to the OpenAPI schema alone.
func (s *versionSchema) validate(object *unstructured.Unstructured) error {
	return inOrder(validation.ValidateCustomResource(nil, object.Object, s.openAPI))
}

// admit returns why the object could not be created.
func (s *versionSchema) admit(object *unstructured.Unstructured) error {
	object = s.stored(object)
	if err := s.validate(object); err != nil {
		return err
	}
	rules := cel.NewValidator(s.structural, true, celconfig.PerCallLimit)
	broken, _ := rules.Validate(context.Background(), nil, s.structural, object.Object, nil, celconfig.RuntimeCELCostBudget)
	return inOrder(append(listtype.ValidateListSetsAndMaps(nil, s.structural, object.Object), broken...))
}

// inOrder joins errors that were found by ranging over maps.
func inOrder(errs field.ErrorList) error {
	slices.SortFunc(errs, func(a, b *field.Error) int { return strings.Compare(a.Error(), b.Error()) })
	if len(errs) == 0 {
		return nil
	}
	return errs.ToAggregate()
}
