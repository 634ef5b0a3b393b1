package stage

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/discovery"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/olmconform/olmconform/internal/bed/cluster"
	"github.com/olmconform/olmconform/internal/olm/content"
	"github.com/olmconform/olmconform/internal/world"
	"github.com/olmconform/olmconform/internal/world/observe"
)

// strict refuses a field that the kind lacks, as kubectl does.
const strict = client.FieldValidation(metav1.FieldValidationStrict)

// Apply creates users' own objects, or merges them into those of the same name. Whatever namespace they name, they go
// into the given one of the scenario's, so a Namespace among them is passed over.
func Apply(ctx context.Context, w *world.World, objects []content.Object, alias string) error {
	namespace, err := w.OwnNamespace(ctx, alias)
	if err != nil {
		return err
	}
	isCRD := func(object content.Object) bool { return object.GetKind() == content.KindCRD }
	isLeftOut := func(object content.Object) bool {
		return isCRD(object) || object.GetAPIVersion() == "v1" && object.GetKind() == "Namespace"
	}
	crds := slices.DeleteFunc(slices.Clone(objects), func(object content.Object) bool { return !isCRD(object) })
	for _, object := range slices.Concat(crds, slices.DeleteFunc(slices.Clone(objects), isLeftOut)) {
		if err := applyOne(ctx, w, object, namespace); err != nil {
			return object.Document.Errorf("%w", err)
		}
	}
	return nil
}

// placed returns a copy of the object in the namespace, unless its kind has none.
func placed(w *world.World, object content.Object, namespace string) (*unstructured.Unstructured, error) {
	own := object.DeepCopy()
	namespaced, err := w.Client.IsObjectNamespaced(own)
	if own.SetNamespace(""); namespaced {
		own.SetNamespace(namespace)
	}
	// A file that was exported from another cluster has these.
	for _, field := range []string{"uid", "resourceVersion", "generation", "creationTimestamp", "managedFields", "selfLink"} {
		unstructured.RemoveNestedField(own.Object, "metadata", field)
	}
	return own, err
}

// current returns the object of that kind and name, or nil.
func current(ctx context.Context, w *world.World, object *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	live := &unstructured.Unstructured{}
	live.SetGroupVersionKind(object.GroupVersionKind())
	if err := w.Client.Get(ctx, client.ObjectKeyFromObject(object), live); err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	return live, nil
}

func applyOne(ctx context.Context, w *world.World, object content.Object, namespace string) error {
	wanted, err := placed(w, object, namespace)
	if err != nil {
		return err
	}
	live, err := current(ctx, w, wanted)
	switch {
	case err != nil:
	case live == nil:
		err = create(ctx, w, wanted)
	case observe.Mentions(live, w.Token):
		patch, _ := wanted.MarshalJSON() // It came from JSON.
		err = w.Client.Patch(ctx, wanted, client.RawPatch(types.MergePatchType, patch), strict)
	case wanted.GetKind() == content.KindCRD, holds(live.Object, wanted.Object):
		const leftAlone = "the cluster already has the %s %s, which was left as it is"
		w.Warnings = append(w.Warnings, fmt.Sprintf(leftAlone, live.GetKind(), live.GetName()))
		return nil
	default:
		return NotCheckable("the cluster already has the %s %s, which applying would change", live.GetKind(), live.GetName())
	}
	if err != nil {
		return err
	}
	return catchUp(ctx, w, wanted)
}

func create(ctx context.Context, w *world.World, object *unstructured.Unstructured) error {
	object.SetOwnerReferences(nil)
	object.SetLabels(labels.Merge(object.GetLabels(), labels.Set{cluster.RunLabel: w.ID, scenarioLabel: w.Token}))
	if err := w.Client.Create(ctx, object, strict); err != nil {
		return err
	}
	// CRDs go with the scenario's own, and Kubernetes' kinds with their namespace. A custom object goes first, while
	// its operator can still let go of it.
	isCustom := !observe.Scheme.Recognizes(object.GroupVersionKind())
	if object.GetKind() != content.KindCRD && (isCustom || object.GetNamespace() == "") {
		w.Defer(func(ctx context.Context) error { return discard(ctx, w, []*unstructured.Unstructured{object}) })
	}
	return nil
}

// catchUp returns once the journal shows the object as it was written, and discovery has what it defines.
func catchUp(ctx context.Context, w *world.World, object *unstructured.Unstructured) error {
	known, _ := observe.Scheme.New(object.GroupVersionKind())
	typed, isKnown := known.(client.Object)
	if !isKnown || !slices.Contains(observe.Kinds(), object.GetKind()) {
		return nil
	}
	// The world waits for its own writes, and an empty patch is one.
	typed.SetNamespace(object.GetNamespace())
	typed.SetName(object.GetName())
	if err := w.Patch(ctx, typed, client.RawPatch(types.MergePatchType, []byte("{}"))); err != nil {
		return err
	}
	crd, isCRD := typed.(*apiextensionsv1.CustomResourceDefinition)
	if !isCRD {
		return nil
	}
	var kinds []schema.GroupVersionKind
	for _, version := range crd.Spec.Versions {
		if version.Served {
			kinds = append(kinds, schema.GroupVersionKind{Group: crd.Spec.Group, Version: version.Name, Kind: crd.Spec.Names.Kind})
		}
	}
	api, err := discovery.NewDiscoveryClientForConfig(w.Bed.Cluster.RESTConfig())
	if err != nil {
		return err
	}
	return awaitServed(ctx, w, api, kinds)
}

// Delete starts the deletion of the scenario's objects that have these kinds and names.
func Delete(ctx context.Context, w *world.World, objects []content.Object, alias string) error {
	namespace, err := w.OwnNamespace(ctx, alias)
	if err != nil {
		return err
	}
	for _, object := range objects {
		named, err := placed(w, object, namespace)
		if err == nil {
			err = w.Client.Get(ctx, client.ObjectKeyFromObject(named), named)
		}
		if err == nil && !observe.Mentions(named, w.Token) {
			err = fmt.Errorf("the %s %s is not the scenario's own", named.GetKind(), named.GetName())
		}
		if err == nil {
			err = w.Client.Delete(ctx, named)
		}
		if err != nil {
			return object.Document.Errorf("%w", err)
		}
	}
	return nil
}

// Has returns a probe that each object exists with at least the given fields, or that none does.
func Has(w *world.World, objects []content.Object, alias string, present bool) world.Probe {
	return func(ctx context.Context) error {
		for _, object := range objects {
			wanted, err := placed(w, object, w.NamespaceName(alias))
			if err != nil {
				return err
			}
			live, err := current(ctx, w, wanted)
			if err != nil {
				return err
			}
			if has := live != nil && holds(live.Object, wanted.Object); has != present {
				state := map[bool]string{true: "to be as given", false: "not to be as given"}[present]
				expectation := fmt.Sprintf("the %s %s %s", wanted.GetKind(), wanted.GetName(), state)
				return &world.Mismatch{Wanted: expectation, Seen: excerpt(live, wanted)}
			}
		}
		return nil
	}
}

// excerpt shows what an object has in the places that were asked about.
func excerpt(live, wanted *unstructured.Unstructured) string {
	if live == nil {
		return "it does not exist"
	}
	if live.GetKind() == "Secret" {
		return "it exists, and a Secret's content is not shown"
	}
	text, _ := yaml.Marshal(common(wanted.Object, live.Object)) // It came from JSON.
	return string(text)
}

const (
	// finalizerGrace is how long an operator has to let go of an object that is deleted.
	finalizerGrace  = 20 * time.Second
	discardInterval = 100 * time.Millisecond
)

// discard deletes objects, and returns once they are gone or have lost their finalizers.
func discard(ctx context.Context, w *world.World, objects []*unstructured.Unstructured) error {
	var errs []error
	for _, object := range objects {
		errs = append(errs, client.IgnoreNotFound(w.Client.Delete(ctx, object.DeepCopy())))
	}
	grace := finalizerGrace
	if w.Bed.Cluster.Kind() == cluster.Sandbox {
		grace = 0 // No operator runs there.
	}
	waiting, cancel := context.WithTimeout(ctx, grace)
	defer cancel()
	noFinalizers := client.RawPatch(types.MergePatchType, []byte(`{"metadata": {"finalizers": null}}`))
	for _, object := range objects {
		err := wait.PollUntilContextCancel(waiting, discardInterval, true, func(context.Context) (bool, error) {
			return apierrors.IsNotFound(w.Client.Get(ctx, client.ObjectKeyFromObject(object), object.DeepCopy())), nil
		})
		if err != nil {
			errs = append(errs, client.IgnoreNotFound(w.Client.Patch(ctx, object.DeepCopy(), noFinalizers)))
		}
	}
	return errors.Join(errs...)
}
