package kube

import (
	"context"
	"slices"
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
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/olmconform/olmconform/reference/internal/lists"
)

// managedOnly lists the kinds of which a cluster holds many that are no concern
// of OLM's. The cache sees them only when they carry ManagedLabel.
var managedOnly = []client.Object{
	&corev1.ConfigMap{}, &corev1.Secret{}, &corev1.Pod{}, &corev1.Service{},
	&appsv1.Deployment{}, &batchv1.Job{}, &networkingv1.NetworkPolicy{},
	&admissionv1.ValidatingWebhookConfiguration{}, &admissionv1.MutatingWebhookConfiguration{},
}

// reachesCache reports whether a watch will bring obj.
func reachesCache(obj client.Object) bool {
	kind := GVK(obj)
	return obj.GetLabels()[ManagedLabel] == "true" || !slices.ContainsFunc(managedOnly, func(o client.Object) bool { return GVK(o) == kind })
}

// cacheOptions returns caches that never resync and that keep only what reconcilers read.
// Cached CRDs have no schemas, so their versions must never be written back.
func cacheOptions(cfg *rest.Config, writes *writeLog) (cache.Options, error) {
	dyn, err := dynamic.NewForConfig(cfg)
	if err != nil {
		return cache.Options{}, err
	}
	byObject := map[client.Object]cache.ByObject{}
	for _, obj := range managedOnly {
		byObject[obj] = cache.ByObject{Label: labels.SelectorFromSet(labels.Set{ManagedLabel: "true"})}
	}
	newInformer := func(
		lw toolscache.ListerWatcher, obj runtime.Object, _ time.Duration, by toolscache.Indexers,
	) toolscache.SharedIndexInformer {
		kind := GVK(obj)
		if travelsUntyped(obj) {
			resource, _ := meta.UnsafeGuessKindToResource(kind)
			lw, obj = untypedListWatch(dyn.Resource(resource)), &unstructured.Unstructured{}
		}
		informer := toolscache.NewSharedIndexInformer(lw, obj, 0, by)
		writes.follow(kind.GroupKind(), informer.GetStore())
		return informer
	}
	return cache.Options{SyncPeriod: new(time.Duration(0)), ByObject: byObject, DefaultTransform: trim, NewInformer: newInformer}, nil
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
		decoded, err := typed(obj)
		if csv, ok := decoded.(*v1alpha1.ClusterServiceVersion); ok && IsCopy(csv) {
			return trimCopy(csv), err
		}
		return decoded, err
	case *appsv1.Deployment:
		// Withdraw needs to know what the controller has set.
		obj.ManagedFields = lists.Filter(obj.ManagedFields, isPlainWrite)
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
