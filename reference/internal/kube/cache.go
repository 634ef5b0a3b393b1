package kube

import (
	"context"
	"time"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	toolscache "k8s.io/client-go/tools/cache"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// managedOnly lists the kinds of which a cluster holds many that are no concern
// of OLM's. The cache sees them only when they carry ManagedLabel.
var managedOnly = []client.Object{
	&corev1.ConfigMap{}, &corev1.Secret{}, &corev1.Pod{}, &corev1.Service{},
	&appsv1.Deployment{}, &batchv1.Job{}, &networkingv1.NetworkPolicy{},
	&admissionv1.ValidatingWebhookConfiguration{}, &admissionv1.MutatingWebhookConfiguration{},
}

// CacheOptions returns caches that never resync and that keep only what reconcilers read.
// Cached CRDs have no schemas, so they must be patched and never updated.
func CacheOptions(cfg *rest.Config) (cache.Options, error) {
	dyn, err := dynamic.NewForConfig(cfg)
	if err != nil {
		return cache.Options{}, err
	}
	byObject := map[client.Object]cache.ByObject{}
	for _, obj := range managedOnly {
		byObject[obj] = cache.ByObject{Label: labels.SelectorFromSet(labels.Set{ManagedLabel: "true"})}
	}
	return cache.Options{
		SyncPeriod:       new(time.Duration(0)),
		ByObject:         byObject,
		DefaultTransform: trim,
		NewInformer: func(lw toolscache.ListerWatcher, obj runtime.Object, resync time.Duration, indexers toolscache.Indexers) toolscache.SharedIndexInformer {
			// The schemas of these kinds admit objects that their Go types cannot decode,
			// and one such object would stop a typed watch for the whole cluster.
			switch obj.(type) {
			case *v1alpha1.CatalogSource, *v1alpha1.ClusterServiceVersion:
				resource, _ := meta.UnsafeGuessKindToResource(GVK(obj))
				lw, obj = untypedListWatch(dyn.Resource(resource)), &unstructured.Unstructured{}
			}
			return toolscache.NewSharedIndexInformer(lw, obj, resync, indexers)
		},
	}, nil
}

func untypedListWatch(resource dynamic.ResourceInterface) *toolscache.ListWatch {
	return &toolscache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, opts metav1.ListOptions) (runtime.Object, error) {
			return resource.List(ctx, opts)
		},
		WatchFuncWithContext: func(ctx context.Context, opts metav1.ListOptions) (watch.Interface, error) {
			return resource.Watch(ctx, opts)
		},
	}
}

// trim turns an object from a watch into what the cache keeps of it.
func trim(in any) (any, error) {
	switch obj := in.(type) {
	case *unstructured.Unstructured:
		unstructured.RemoveNestedField(obj.Object, "metadata", "managedFields")
		if obj.GroupVersionKind().Group == v1alpha1.GroupName {
			decoded, err := decodeLeniently(obj)
			if csv, ok := decoded.(*v1alpha1.ClusterServiceVersion); ok && IsCopy(csv) {
				return trimCopy(csv), err
			}
			return decoded, err
		}
	case *apiextensionsv1.CustomResourceDefinition:
		obj.ManagedFields = nil
		delete(obj.Annotations, corev1.LastAppliedConfigAnnotation)
		for i := range obj.Spec.Versions {
			obj.Spec.Versions[i].Schema = nil
		}
	case metav1.Object:
		obj.SetManagedFields(nil)
	}
	return in, nil
}

// decodeLeniently gives an object its Go type. A spec that does not fit the
// type is left empty, which the object's reconciler reports as invalid.
func decodeLeniently(u *unstructured.Unstructured) (runtime.Object, error) {
	// UpdateStrategy's decoder panics when registryPoll is absent.
	if poll, _, _ := unstructured.NestedFieldNoCopy(u.Object, "spec", "updateStrategy", "registryPoll"); poll == nil {
		unstructured.RemoveNestedField(u.Object, "spec", "updateStrategy")
	}
	obj, err := Scheme.New(u.GroupVersionKind())
	if err != nil {
		return nil, err
	}
	withoutSpec := obj.DeepCopyObject()
	if err = runtime.DefaultUnstructuredConverter.FromUnstructured(u.Object, obj); err == nil {
		return obj, nil
	}
	ctrl.Log.Error(err, "Ignoring a spec that cannot be decoded", "kind", u.GetKind(), "object", client.ObjectKeyFromObject(u))
	delete(u.Object, "spec")
	return withoutSpec, runtime.DefaultUnstructuredConverter.FromUnstructured(u.Object, withoutSpec)
}
