package kube

import (
	"context"
	"errors"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/olmconform/olmconform/reference/internal/lists"
)

// Index lets client.MatchingFields{name: key} find cached objects of the given kind by any of their keys.
func Index[T client.Object](mgr ctrl.Manager, kind T, name string, keys func(T) []string) error {
	return mgr.GetFieldIndexer().IndexField(context.Background(), kind, name, func(obj client.Object) []string {
		return keys(obj.(T))
	})
}

// IndexEach is Index for several kinds.
func IndexEach(mgr ctrl.Manager, kinds []client.Object, name string, keys func(client.Object) []string) error {
	return errors.Join(lists.Map(kinds, func(kind client.Object) error { return Index(mgr, kind, name, keys) })...)
}

// Find lists objects of the given kind. They share memory with the cache and must not be changed.
func Find[T client.Object](ctx context.Context, reader client.Reader, kind T, opts ...client.ListOption) ([]T, error) {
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

// Peek returns one object, or nil if there is none. It shares memory with the cache and must not be changed.
func Peek[T any, P interface {
	*T
	client.Object
}](ctx context.Context, reader client.Reader, namespace, name string) (P, error) {
	obj := P(new(T))
	if err := reader.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, obj, client.UnsafeDisableDeepCopy); err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	return obj, nil
}

// Matches is Find for event handlers, which cannot return an error. A running
// cache fails only on a missing index, so the error is logged.
func Matches[T client.Object](ctx context.Context, reader client.Reader, kind T, opts ...client.ListOption) []T {
	found, err := Find(ctx, reader, kind, opts...)
	if err != nil && ctx.Err() == nil {
		ctrl.LoggerFrom(ctx).Error(err, "Cannot find what an event concerns", "kind", GVK(kind).Kind)
	}
	return found
}

// MatchesEach is Matches for several kinds, in their order.
func MatchesEach(ctx context.Context, reader client.Reader, kinds []client.Object, opts ...client.ListOption) []client.Object {
	return lists.FlatMap(kinds, func(kind client.Object) []client.Object { return Matches(ctx, reader, kind, opts...) })
}

// Keys returns the key of each object.
func Keys[T client.Object](objects []T) []client.ObjectKey {
	return lists.Map(objects, func(obj T) client.ObjectKey { return client.ObjectKeyFromObject(obj) })
}

// Named returns the keys of cluster-scoped objects.
func Named(names ...string) []client.ObjectKey {
	return lists.Map(names, func(name string) client.ObjectKey { return client.ObjectKey{Name: name} })
}
