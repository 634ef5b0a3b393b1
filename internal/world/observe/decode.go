package observe

import (
	"fmt"
	"maps"
	"reflect"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// undecodableAnnotation tells a reader of the evidence why the journal's copy of an object lacks a field.
const undecodableAnnotation = "olmconform.io/undecodable"

// watchable reads OLM's kinds untyped. Their CRDs admit values that their Go types refuse, and one
// such object anywhere in the cluster would stop a typed watch.
func watchable(object client.Object) client.Object {
	kind := groupVersionKind(object)
	if kind.Group != v1alpha1.GroupName {
		return object
	}
	untyped := &unstructured.Unstructured{}
	untyped.SetGroupVersionKind(kind)
	return untyped
}

// typed gives what watchable returned its Go type, less any field that the type refuses.
func typed(object client.Object) client.Object {
	untyped, ok := object.(*unstructured.Unstructured)
	if !ok {
		return object
	}
	kind := untyped.GroupVersionKind()
	whole, refusal := decode(kind, untyped.Object)
	if refusal == nil {
		return whole
	}
	content := untyped.DeepCopy().Object
	prune(content, func() bool {
		_, err := decode(kind, content)
		return err == nil
	})
	rest, _ := decode(kind, content)
	rest.SetAnnotations(labels.Merge(rest.GetAnnotations(), labels.Set{undecodableAnnotation: refusal.Error()}))
	return rest
}

func decode(kind schema.GroupVersionKind, content map[string]any) (object client.Object, err error) {
	defer func() {
		// A CatalogSource's decoder panics on "updateStrategy: {}".
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%v", cause)
		}
	}()
	object = reflect.New(Scheme.AllKnownTypes()[kind]).Interface().(client.Object)
	encoded, err := json.Marshal(content)
	if err != nil {
		return nil, err
	}
	return object, json.Unmarshal(encoded, object)
}

// prune empties a part of an object, and puts back each field with which the whole still decodes.
func prune(part map[string]any, decodes func() bool) {
	fields := maps.Clone(part)
	clear(part)
	for name, value := range fields {
		if part[name] = value; decodes() {
			continue
		}
		if inner, ok := value.(map[string]any); ok {
			prune(inner, decodes)
		}
		if !decodes() {
			delete(part, name)
		}
	}
}

// IsUndecodable reports whether the journal's copy of an object lacks a field that its Go type refused.
func IsUndecodable(object client.Object) bool {
	return object.GetAnnotations()[undecodableAnnotation] != ""
}
