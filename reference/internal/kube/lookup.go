package kube

import (
	"cmp"
	"context"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/olmconform/olmconform/reference/internal/lists"
)

// List lists objects of the given kind. They share memory with the cache and must not be changed.
func List[T client.Object](ctx context.Context, reader client.Reader, kind T, opts ...client.ListOption) ([]T, error) {
	gvk := GVK(kind)
	list, err := Scheme.New(gvk.GroupVersion().WithKind(gvk.Kind + "List"))
	if err != nil {
		return nil, err
	}
	if err := reader.List(ctx, list.(client.ObjectList), append(opts, client.UnsafeDisableDeepCopy)...); err != nil {
		return nil, err
	}
	var found []T
	err = meta.EachListItem(list, func(item runtime.Object) error {
		found = append(found, item.(T))
		return nil
	})
	return found, err
}

// Cached returns one object from the cache, or nil if there is none. It shares memory with the cache and must not be changed.
func Cached[T any, P interface {
	*T
	client.Object
}](ctx context.Context, cache client.Reader, namespace, name string) P {
	obj := P(new(T))
	if err := cache.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, obj, client.UnsafeDisableDeepCopy); err != nil {
		logFailedRead(ctx, obj, client.IgnoreNotFound(err))
		return nil
	}
	return obj
}

// ListCached is List on the cache.
func ListCached[T client.Object](ctx context.Context, cache client.Reader, kind T, opts ...client.ListOption) []T {
	found, err := List(ctx, cache, kind, opts...)
	logFailedRead(ctx, kind, err)
	return found
}

// logFailedRead is all that an error of the cache needs. A running cache fails on a missing
// index, which is a bug, or once ctx has ended, when no write can follow and the reconcile is retried.
func logFailedRead(ctx context.Context, kind client.Object, err error) {
	if err != nil && ctx.Err() == nil {
		ctrl.LoggerFrom(ctx).Error(err, "Cannot read the cache", "kind", GVK(kind).Kind)
	}
}

// ListCachedKinds is ListCached for several kinds, in their order.
func ListCachedKinds(ctx context.Context, reader client.Reader, kinds []client.Object, opts ...client.ListOption) []client.Object {
	return lists.FlatMap(kinds, func(kind client.Object) []client.Object { return ListCached(ctx, reader, kind, opts...) })
}

// Keys returns the key of each object.
func Keys[T client.Object](objects []T) []client.ObjectKey {
	return lists.Map(objects, func(obj T) client.ObjectKey { return client.ObjectKeyFromObject(obj) })
}

// Named returns the keys of cluster-scoped objects.
func Named(names ...string) []client.ObjectKey {
	return lists.Map(names, func(name string) client.ObjectKey { return client.ObjectKey{Name: name} })
}

// ByName orders objects by namespace and name.
func ByName[T metav1.Object](a, b T) int {
	return cmp.Or(cmp.Compare(a.GetNamespace(), b.GetNamespace()), cmp.Compare(a.GetName(), b.GetName()))
}

// ActiveNamespace is Cached for a namespace that objects can still be made in.
func ActiveNamespace(ctx context.Context, cache client.Reader, name string) *corev1.Namespace {
	if namespace := Cached[corev1.Namespace](ctx, cache, "", name); namespace != nil && namespace.DeletionTimestamp == nil {
		return namespace
	}
	return nil
}
