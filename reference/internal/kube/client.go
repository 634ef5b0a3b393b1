package kube

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"reflect"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	expiring "k8s.io/apimachinery/pkg/util/cache"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"
	"k8s.io/client-go/tools/events"
	"k8s.io/client-go/transport"
	"k8s.io/utils/lru"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// ErrStale says that the cache has not caught up with the API server. A
// reconciler returns it to be run again, and it is not logged.
var ErrStale = apierrors.NewConflict(schema.GroupResource{}, "", errors.New("the cache is behind"))

// usualCacheLag is for how long a new object that the cache lacks is more likely late than deleted.
const usualCacheLag = time.Second

// Client reads from the cache, and adds writes that happen only on change.
type Client struct {
	client.Client
	// Live reads from the API server, for decisions that a stale cache must not make.
	Live client.Reader
	// Events records Kubernetes Events.
	Events events.EventRecorder

	mgr ctrl.Manager
	// superseded maps a UID to the resource version that the last write replaced.
	// Another write from that version is sure to conflict, so it is not sent.
	superseded *lru.Cache
	// created holds what Ensure has just made, so that a late cache does not have it sent again.
	created *expiring.Expiring
}

// As returns a client that writes with the rights of a ServiceAccount, or c
// itself when name is empty. It still reads typed objects from the cache.
func (c Client) As(namespace, name string) (Client, error) {
	if name == "" {
		return c, nil
	}
	as := transport.ImpersonationConfig{UserName: serviceaccount.MakeUsername(namespace, name)}
	scoped, err := client.New(c.mgr.GetConfig(), client.Options{
		HTTPClient: &http.Client{Transport: transport.NewImpersonatingRoundTripper(as, c.mgr.GetHTTPClient().Transport)},
		Scheme:     Scheme,
		Mapper:     c.RESTMapper(),
		Cache:      &client.CacheOptions{Reader: c.mgr.GetCache()},
		FieldOwner: Name,
	})
	c.Client = scoped
	return c, err
}

// IsSuperseded reports whether this client has already replaced that version of obj.
func (c Client) IsSuperseded(obj client.Object) bool {
	version, _ := c.superseded.Get(obj.GetUID())
	return version == obj.GetResourceVersion()
}

// Ensure makes the object that obj names exist, carry ManagedLabel and satisfy
// mutate, and leaves the result in obj. Pass obj with only its name and namespace.
//
// mutate edits obj, which is blank or the cluster's copy, and may run twice.
// Nothing is written when it changes nothing, so it must keep what the API
// server defaults.
func (c Client) Ensure(ctx context.Context, obj client.Object, mutate func() error) error {
	key := client.ObjectKeyFromObject(obj)
	change := func() error {
		err := mutate()
		AddLabels(obj, map[string]string{ManagedLabel: "true"})
		return err
	}
	err := c.Get(ctx, key, obj)
	id := GVK(obj).Kind + " " + key.String()
	if _, isNew := c.created.Get(id); isNew && apierrors.IsNotFound(err) {
		err = c.Live.Get(ctx, key, obj)
	}
	if apierrors.IsNotFound(err) {
		if err := change(); err != nil {
			return err
		}
		if err = c.Create(ctx, obj); err == nil {
			c.created.Set(id, nil, usualCacheLag)
		}
		if !apierrors.IsAlreadyExists(err) {
			return logWrite(ctx, "create", obj, err)
		}
		// The cache is behind, or the object lacks the label by which the cache selects.
		reflect.ValueOf(obj).Elem().SetZero()
		err = c.Live.Get(ctx, key, obj)
	}
	if err != nil {
		return err
	}
	before := obj.DeepCopyObject().(client.Object)
	if err := change(); err != nil {
		return err
	}
	return c.writeChange(ctx, "update", before, obj, func() error { return c.Update(ctx, obj) })
}

// UpdateStatus writes after's status if after differs from before, the copy that was read.
func (c Client) UpdateStatus(ctx context.Context, before, after client.Object) error {
	return c.writeChange(ctx, "update the status of", before, after, func() error { return c.Status().Update(ctx, after) })
}

// PatchChange writes the difference between before, the copy that was read, and
// after. It conflicts if the object has changed since.
func (c Client) PatchChange(ctx context.Context, before, after client.Object) error {
	patch := client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{})
	return c.writeChange(ctx, "patch", before, after, func() error { return c.Patch(ctx, after, patch) })
}

// Remove deletes the objects that are not already going, and never a successor of the same name.
func Remove[T client.Object](ctx context.Context, c Client, objects ...T) error {
	for _, obj := range objects {
		if obj.GetDeletionTimestamp() != nil {
			continue
		}
		err := c.Delete(ctx, obj, client.Preconditions{UID: new(obj.GetUID())}, client.PropagationPolicy("Background"))
		if err := logWrite(ctx, "delete", obj, client.IgnoreNotFound(err)); err != nil {
			return err
		}
	}
	return nil
}

func (c Client) writeChange(ctx context.Context, verb string, before, after client.Object, write func() error) error {
	if equality.Semantic.DeepEqual(before, after) {
		return nil
	}
	if c.IsSuperseded(after) {
		return ErrStale
	}
	uid, version := after.GetUID(), after.GetResourceVersion()
	err := write()
	if err == nil && after.GetResourceVersion() != version {
		c.superseded.Add(uid, version)
	}
	return logWrite(ctx, verb, after, err)
}

// logWrite logs a write that succeeded, and names the object in the error of one that failed.
func logWrite(ctx context.Context, verb string, obj client.Object, err error) error {
	if err != nil {
		return fmt.Errorf("cannot %s %s %s: %w", verb, GVK(obj).Kind, obj.GetName(), err)
	}
	ctrl.LoggerFrom(ctx).V(1).Info("Wrote", "verb", verb, "kind", GVK(obj).Kind, "object", client.ObjectKeyFromObject(obj))
	return nil
}

// Warn records a warning Event about obj, cut to the length that an Event may have.
func (c Client) Warn(obj client.Object, reason, action, message string) {
	c.Events.Eventf(obj, nil, corev1.EventTypeWarning, reason, action, "%.1000s", message)
}
