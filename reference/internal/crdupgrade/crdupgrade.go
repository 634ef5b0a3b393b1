// Package crdupgrade decides whether a CRD may replace another without harm to its objects.
package crdupgrade

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/client-go/tools/cache"
)

// CRD is short for the type's name.
type CRD = apiextensionsv1.CustomResourceDefinition

// EachObject calls visit with every existing object of a CRD, read as version, until it returns an error.
type EachObject func(version string, visit func(*unstructured.Unstructured) error) error

// Check returns an error if replacing current by next would strand stored data
// or make an existing object invalid.
func Check(current, next *CRD, each EachObject) error {
	for _, stored := range current.Status.StoredVersions {
		if versionOf(next, stored) == nil {
			return fmt.Errorf("risk of data loss: the new CRD drops version %s, in which objects have been stored", stored)
		}
	}
	if UsesWebhook(next) {
		return nil // Only the new operator's webhook can say what existing objects will look like.
	}
	for _, version := range next.Spec.Versions {
		if !version.Served || version.Schema == nil || !apihelpers.HasServedCRDVersion(current, version.Name) {
			continue
		}
		if old, _ := apihelpers.GetSchemaForVersion(current, version.Name); equality.Semantic.DeepEqual(old, version.Schema) {
			continue
		}
		validate, err := validatorFor(version.Schema.OpenAPIV3Schema)
		if err != nil {
			return fmt.Errorf("the schema of version %s is invalid: %w", version.Name, err)
		}
		if err := each(version.Name, validate); err != nil {
			return fmt.Errorf("validating existing objects against the new schema of version %s: %w", version.Name, err)
		}
	}
	return nil
}

// Prunes reports whether an existing object would lose a field if next replaced current.
func Prunes(current, next *CRD, each EachObject) (bool, error) {
	lost := errors.New("a field is lost")
	for _, version := range next.Spec.Versions {
		if version.Schema == nil || !apihelpers.HasServedCRDVersion(current, version.Name) {
			continue
		}
		_, structural, err := structuralOf(version.Schema.OpenAPIV3Schema)
		if err != nil {
			return false, err
		}
		err = each(version.Name, func(obj *unstructured.Unstructured) error {
			if len(pruning.PruneWithOptions(obj.Object, structural, true, schema.UnknownFieldPathOptions{TrackUnknownFieldPaths: true})) > 0 {
				return lost
			}
			return nil
		})
		if errors.Is(err, lost) {
			return true, nil
		} else if err != nil {
			return false, err
		}
	}
	return false, nil
}

func versionOf(crd *CRD, name string) *apiextensionsv1.CustomResourceDefinitionVersion {
	for i := range crd.Spec.Versions {
		if crd.Spec.Versions[i].Name == name {
			return &crd.Spec.Versions[i]
		}
	}
	return nil
}

func structuralOf(props *apiextensionsv1.JSONSchemaProps) (*apiextensions.JSONSchemaProps, *schema.Structural, error) {
	internal := &apiextensions.JSONSchemaProps{}
	if props != nil {
		if err := apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(props, internal, nil); err != nil {
			return nil, nil, err
		}
	}
	structural, err := schema.NewStructural(internal)
	return internal, structural, err
}

// validatorFor judges an object as the API server would read it: pruned, and with defaults.
func validatorFor(props *apiextensionsv1.JSONSchemaProps) (func(*unstructured.Unstructured) error, error) {
	internal, structural, err := structuralOf(props)
	if err != nil {
		return nil, err
	}
	validator, _, err := validation.NewSchemaValidator(internal)
	return func(obj *unstructured.Unstructured) error {
		pruning.Prune(obj.Object, structural, true)
		defaulting.PruneNonNullableNullsWithoutDefaults(obj.Object, structural)
		defaulting.Default(obj.Object, structural)
		problems := validation.ValidateCustomResource(nil, obj.Object, validator)
		if len(problems) == 0 {
			return nil
		}
		// The first in a fixed order, so that the plan's message holds still.
		first := slices.MinFunc(problems, func(a, b *field.Error) int { return cmp.Compare(a.Error(), b.Error()) })
		return fmt.Errorf("it is too restrictive for %s %s: %w", obj.GetKind(), cache.MetaObjectToName(obj), first)
	}, err
}
