package existing

import (
	"context"
	"fmt"
	"path"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
	watchtools "k8s.io/client-go/tools/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// awaitTimeout allows for pulling a large image to a slow node.
const awaitTimeout = 5 * time.Minute

// condition says what is still missing, or nothing once the wait is over. The object is nil while
// it does not exist.
type condition func(*unstructured.Unstructured) (pending string)

// await watches one object until a condition holds.
func (c *Cluster) await(ctx context.Context, object client.Object, until condition) error {
	ctx, cancel := context.WithTimeoutCause(ctx, awaitTimeout, fmt.Errorf("gave up after %s", awaitTimeout))
	defer cancel()

	kind := object.GetObjectKind().GroupVersionKind()
	mapping, err := c.objects.RESTMapper().RESTMapping(kind.GroupKind(), kind.Version)
	if err != nil {
		return err
	}
	resource := c.dynamic.Resource(mapping.Resource).Namespace(object.GetNamespace())
	only := fields.OneTermEqualSelector("metadata.name", object.GetName()).String()
	source := &cache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
			options.FieldSelector = only
			return resource.List(ctx, options)
		},
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			options.FieldSelector = only
			return resource.Watch(ctx, options)
		},
	}

	pending := "it could not be read"
	holds := func(current *unstructured.Unstructured) (bool, error) {
		pending = until(current)
		return pending == "", nil
	}
	_, err = watchtools.UntilWithSync(ctx, source, &unstructured.Unstructured{},
		func(listed cache.Store) (bool, error) {
			if len(listed.List()) > 0 {
				return false, nil // It arrives as an event.
			}
			return holds(nil)
		},
		func(event watch.Event) (bool, error) {
			if event.Type == watch.Deleted {
				return holds(nil)
			}
			return holds(event.Object.(*unstructured.Unstructured))
		})
	if err != nil {
		if ctx.Err() != nil {
			err = context.Cause(ctx)
		}
		return fmt.Errorf("waiting for %s: %s: %w", describe(object), pending, err)
	}
	return nil
}

// describe names an object as "Kind namespace/name".
func describe(object client.Object) string {
	return object.GetObjectKind().GroupVersionKind().Kind + " " + path.Join(object.GetNamespace(), object.GetName())
}
