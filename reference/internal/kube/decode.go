package kube

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// The schemas of OLM's kinds admit values that their Go types refuse, such as the quantity "1e1.5". One such object
// would stop a typed watch or list for everyone. So those kinds travel untyped, and each object is decoded on its own.

const (
	// UnreadableNote is the annotation that says, in memory only, what of a spec was left out. No server would store this key.
	UnreadableNote = "unreadable fields"
	// finestField is how deep a field that is left out may lie: spec.config.resources. Down to there, schemas bound the work.
	finestField = 3
)

var (
	quantityFields = []string{"limits", "requests", "sizeLimit", "divisor", "memoryTarget"}
	// hugeExponent matches quantities whose digits would take hours to work out.
	hugeExponent = regexp.MustCompile(`[eE][+-]?0*[1-9]\d{2}`)
)

// Unreadable returns what of obj's spec could not be decoded and is therefore blank, or nil.
func Unreadable(obj metav1.Object) error {
	if note := obj.GetAnnotations()[UnreadableNote]; note != "" {
		return errors.New(note)
	}
	return nil
}

// travelsUntyped reports whether obj is of one of OLM's Go types.
func travelsUntyped(obj runtime.Object) bool {
	switch obj.(type) {
	case runtime.Unstructured, *metav1.PartialObjectMetadata, *metav1.PartialObjectMetadataList:
		return false
	}
	return GVK(obj).Group == v1alpha1.GroupName
}

// Decode gives obj the fields of untyped, or says why they do not fit its type.
func Decode(untyped map[string]any, obj runtime.Object) error {
	if hasHugeQuantity(untyped, false) {
		return errors.New("a quantity has an exponent of more than two digits")
	}
	reflect.ValueOf(obj).Elem().SetZero()
	return runtime.DefaultUnstructuredConverter.FromUnstructured(untyped, obj)
}

func hasHugeQuantity(value any, isQuantity bool) bool {
	switch value := value.(type) {
	case string:
		return isQuantity && hugeExponent.MatchString(value)
	case []any:
		return slices.ContainsFunc(value, func(item any) bool { return hasHugeQuantity(item, false) })
	case map[string]any:
		for key, field := range value {
			if hasHugeQuantity(field, isQuantity || slices.Contains(quantityFields, key)) {
				return true
			}
		}
	}
	return false
}

// decodeLeniently is Decode that leaves out the fields that do not fit. A status is OLM's to write again; of the rest it leaves a note.
func decodeLeniently(u *unstructured.Unstructured, obj client.Object) error {
	// UpdateStrategy's decoder panics when registryPoll is absent.
	if poll, _, _ := unstructured.NestedFieldNoCopy(u.Object, "spec", "updateStrategy", "registryPoll"); poll == nil {
		unstructured.RemoveNestedField(u.Object, "spec", "updateStrategy")
	}
	if Decode(u.Object, obj) == nil {
		return nil
	}
	problems := slices.DeleteFunc(dropMisfits(u.Object, nil, obj), func(problem string) bool { return strings.HasPrefix(problem, "status") })
	err := Decode(u.Object, obj)
	if len(problems) > 0 {
		AddAnnotations(obj, map[string]string{UnreadableNote: fmt.Sprintf("%.500s", strings.Join(problems, "; "))})
	}
	return err
}

// dropMisfits deletes from fields, which lie at path, those that scratch's type refuses, and names each with the cause.
func dropMisfits(fields map[string]any, path []string, scratch client.Object) (problems []string) {
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		at, alone := append(slices.Clone(path), key), fields[key]
		for _, parent := range slices.Backward(at) {
			alone = map[string]any{parent: alone}
		}
		err := Decode(alone.(map[string]any), scratch)
		if err == nil {
			continue
		}
		// UpdateStrategy decodes itself, and only as a whole.
		if inner, isMap := fields[key].(map[string]any); isMap && len(at) < finestField && key != "updateStrategy" {
			if found := dropMisfits(inner, at, scratch); found != nil {
				problems = append(problems, found...)
				continue
			}
		}
		delete(fields, key)
		problems = append(problems, fmt.Sprintf("%s cannot be read: %v", strings.Join(at, "."), err))
	}
	return problems
}

// leniently makes a request that leaves its reply in obj.
func leniently(obj client.Object, request func(client.Object) error) error {
	if !travelsUntyped(obj) {
		return request(obj)
	}
	untyped := Untyped(obj)
	unstructured.RemoveNestedField(untyped.Object, "metadata", "annotations", UnreadableNote)
	if err := request(untyped); err != nil {
		return err
	}
	return decodeLeniently(untyped, obj)
}

// lenientReader reads OLM's kinds as the cache does.
type lenientReader struct{ server client.Reader }

func (r lenientReader) Get(ctx context.Context, key client.ObjectKey, obj client.Object, opts ...client.GetOption) error {
	return leniently(obj, func(obj client.Object) error { return r.server.Get(ctx, key, obj, opts...) })
}

func (r lenientReader) List(ctx context.Context, list client.ObjectList, opts ...client.ListOption) error {
	if !travelsUntyped(list) {
		return r.server.List(ctx, list, opts...)
	}
	untyped := &unstructured.UnstructuredList{}
	untyped.SetGroupVersionKind(GVK(list))
	if err := r.server.List(ctx, untyped, opts...); err != nil {
		return err
	}
	items := make([]runtime.Object, len(untyped.Items))
	for i := range untyped.Items {
		var err error
		if items[i], err = typed(&untyped.Items[i]); err != nil {
			return err
		}
	}
	return meta.SetList(list, items)
}

func typed(u *unstructured.Unstructured) (runtime.Object, error) {
	obj, err := Scheme.New(u.GroupVersionKind())
	if err != nil {
		return nil, err
	}
	return obj, decodeLeniently(u, obj.(client.Object))
}
