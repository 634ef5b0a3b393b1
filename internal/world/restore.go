package world

import (
	"context"
	"fmt"
	"reflect"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/olmconform/olmconform/internal/world/observe"
)

// notBackedUp are the kinds that controllers make again. CRDs stay in place, with their objects.
var notBackedUp = []string{"Pod", "Job", "Operator", "CustomResourceDefinition"}

// RestoreFromBackup deletes the scenario's objects and namespaces and creates them again as a backup tool
// does: with new UIDs, and without their statuses and owner references. No target may be running.
func (w *World) RestoreFromBackup(ctx context.Context) error {
	backup := slices.DeleteFunc(w.View().Objects(), func(object client.Object) bool {
		secret, _ := object.(*corev1.Secret)
		isToken := secret != nil && secret.Type == corev1.SecretTypeServiceAccountToken
		return isToken || object.GetDeletionTimestamp() != nil || slices.Contains(notBackedUp, observe.Kind(object))
	})
	// A namespace goes last, and comes back first.
	isNamespace := func(object client.Object) bool { return observe.Kind(object) == "Namespace" }
	namespaces := slices.DeleteFunc(slices.Clone(backup), func(object client.Object) bool { return !isNamespace(object) })
	contents := slices.DeleteFunc(backup, isNamespace)

	for _, object := range slices.Concat(contents, namespaces) {
		if err := w.lose(ctx, object.DeepCopyObject().(client.Object)); client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("deleting %s: %w", observe.Name(object), err)
		}
	}
	for _, object := range slices.Concat(namespaces, contents) {
		restored := asRestored(object)
		// Kubernetes puts an account and a ConfigMap of its own into each namespace.
		create := func() error { return w.Run.Client.Create(ctx, restored) }
		if err := w.Record(observe.Restored, restored, create); client.IgnoreAlreadyExists(err) != nil {
			return fmt.Errorf("restoring %s: %w", observe.Name(object), err)
		} else if err == nil {
			if err := w.catchUp(ctx, restored); err != nil {
				return err
			}
		}
	}
	return nil
}

// lose makes an object vanish at once, as with the loss of its cluster.
func (w *World) lose(ctx context.Context, object client.Object) error {
	if len(object.GetFinalizers()) > 0 {
		if err := w.Client.Patch(ctx, object, client.RawPatch(types.MergePatchType, []byte(`{"metadata": {"finalizers": null}}`))); err != nil {
			return err
		}
	}
	if err := deleteExactly(ctx, w.Client, object); err != nil {
		return err
	}
	namespace, ok := object.(*corev1.Namespace)
	if !ok {
		return nil
	}
	// Kubernetes would wait for the target's own API to answer.
	if err := w.Client.Get(ctx, client.ObjectKeyFromObject(namespace), namespace); err != nil {
		return err
	}
	namespace.Spec.Finalizers = nil
	return w.Client.SubResource("finalize").Update(ctx, namespace)
}

func asRestored(original client.Object) client.Object {
	object := original.DeepCopyObject().(client.Object)
	object.SetUID("")
	object.SetResourceVersion("")
	object.SetOwnerReferences(nil)
	object.SetManagedFields(nil)
	if status := reflect.ValueOf(object).Elem().FieldByName("Status"); status.IsValid() {
		status.SetZero()
	}
	if service, ok := object.(*corev1.Service); ok && service.Spec.ClusterIP != corev1.ClusterIPNone {
		service.Spec.ClusterIP, service.Spec.ClusterIPs = "", nil
	}
	return object
}
