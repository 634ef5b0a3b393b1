package kube

import (
	"context"
	"fmt"
	"maps"
	"reflect"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Create makes obj, and leaves the server's reply in it.
func (c Client) Create(ctx context.Context, obj client.Object, opts ...client.CreateOption) error {
	return c.send(ctx, "create", obj, func(obj client.Object) error { return c.server.Create(ctx, obj, opts...) })
}

// CheckCreate returns the server's objection to making obj, other than that its name is taken.
// The server validates and admits before it looks for a namesake.
func (c Client) CheckCreate(ctx context.Context, obj client.Object) error {
	return client.IgnoreAlreadyExists(c.server.Create(ctx, Untyped(obj).DeepCopy(), client.DryRunAll))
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
	if apierrors.IsNotFound(err) {
		if err := change(); err != nil {
			return err
		}
		if err = c.Create(ctx, obj); !apierrors.IsAlreadyExists(err) {
			return err
		}
		// It lacks the label by which the cache selects, or someone else has just made it.
		reflect.ValueOf(obj).Elem().SetZero()
		err = c.Live.Get(ctx, key, obj)
	}
	if err != nil {
		return err
	}
	if err := c.checkClaim(ctx, obj); err != nil {
		return err
	}
	before := obj.DeepCopyObject().(client.Object)
	if err := change(); err != nil {
		return err
	}
	return c.PatchChange(ctx, before, obj)
}

// PatchChange writes the difference between before, the copy that was read, and
// after. It conflicts if the object has changed since.
func (c Client) PatchChange(ctx context.Context, before, after client.Object) error {
	patch := client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{})
	return c.change(ctx, "patch", before, after, func(obj client.Object) error {
		data, err := patch.Data(after)
		if err != nil {
			return err
		}
		return c.server.Patch(ctx, obj, client.RawPatch(patch.Type(), data))
	})
}

// Update writes the whole of after, if it differs from before, the copy that was read.
func (c Client) Update(ctx context.Context, before, after client.Object) error {
	return c.change(ctx, "update", before, after, func(obj client.Object) error { return c.server.Update(ctx, obj) })
}

// UpdateStatus is Update for the status.
func (c Client) UpdateStatus(ctx context.Context, before, after client.Object) error {
	return c.change(ctx, "update the status of", before, after, func(obj client.Object) error { return c.server.Status().Update(ctx, obj) })
}

// Relabel patches only the labels that differ, so it conflicts with no other writer.
func (c Client) Relabel(ctx context.Context, obj client.Object, labels map[string]string) error {
	if maps.Equal(obj.GetLabels(), labels) {
		return nil
	}
	before := &metav1.PartialObjectMetadata{}
	before.SetGroupVersionKind(GVK(obj))
	before.Namespace, before.Name, before.Labels = obj.GetNamespace(), obj.GetName(), obj.GetLabels()
	after := before.DeepCopy()
	after.Labels = labels
	return c.change(ctx, "label", obj, after, func(after client.Object) error { return c.server.Patch(ctx, after, client.MergeFrom(before)) })
}

// Delete deletes obj if it is the client's own, and never a successor of the same name. One that has gone is no error.
func (c Client) Delete(ctx context.Context, obj client.Object, opts ...client.DeleteOption) error {
	if c.StandingOf(ctx, obj) != Own {
		return NotOurs(obj)
	}
	options := (&client.DeleteOptions{Preconditions: &metav1.Preconditions{}}).ApplyOptions(opts)
	options.Preconditions.UID, options.PropagationPolicy = new(obj.GetUID()), new(metav1.DeletePropagationBackground)
	err := client.IgnoreNotFound(c.server.Delete(ctx, obj, options))
	if err == nil {
		c.writes.deleted(obj)
	}
	return logWrite(ctx, "delete", obj, err)
}

// Remove deletes those of objects that are the client's own and not already going.
func Remove[T client.Object](ctx context.Context, c Client, objects ...T) error {
	for _, obj := range objects {
		if obj.GetDeletionTimestamp() != nil || c.StandingOf(ctx, obj) != Own {
			continue
		}
		if err := c.Delete(ctx, obj); err != nil {
			return err
		}
	}
	return nil
}

// Recreate deletes live and makes fresh in its place, once the server is known to accept that.
// It is for a change that no update may make, to a kind that holds no one's data.
func (c Client) Recreate(ctx context.Context, live, fresh client.Object, opts ...client.CreateOption) error {
	if err := c.CheckCreate(ctx, withoutClusterDefault(fresh)); err != nil {
		return err
	}
	if err := c.Delete(ctx, live); err != nil {
		return err
	}
	return c.Create(ctx, fresh, opts...)
}

// withoutClusterDefault keeps a trial of a default PriorityClass from being refused for the one that it will replace.
func withoutClusterDefault(obj client.Object) client.Object {
	trial := Untyped(obj).DeepCopy()
	delete(trial.Object, "globalDefault")
	return trial
}

// change is the way of every write to an object that exists.
func (c Client) change(ctx context.Context, verb string, before, after client.Object, write func(client.Object) error) error {
	if equality.Semantic.DeepEqual(before, after) {
		return nil
	}
	if err := c.checkClaim(ctx, before); err != nil {
		return err
	}
	return c.send(ctx, verb, after, write)
}

// send makes a request whose reply is left in obj, and has later reads wait for it.
func (c Client) send(ctx context.Context, verb string, obj client.Object, request func(client.Object) error) error {
	err := leniently(obj, request)
	if err == nil {
		c.writes.wrote(obj)
	}
	return logWrite(ctx, verb, obj, err)
}

// logWrite logs a write that succeeded, and names the object in the error of one that failed.
func logWrite(ctx context.Context, verb string, obj client.Object, err error) error {
	if err != nil {
		return fmt.Errorf("cannot %s %s %s: %w", verb, GVK(obj).Kind, obj.GetName(), err)
	}
	ctrl.LoggerFrom(ctx).V(1).Info("Wrote", "verb", verb, "kind", GVK(obj).Kind, "object", client.ObjectKeyFromObject(obj))
	return nil
}
