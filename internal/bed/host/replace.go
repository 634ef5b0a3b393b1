package host

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	apiregistrationclient "k8s.io/kube-aggregator/pkg/client/clientset_generated/clientset/typed/apiregistration/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/olmconform/olmconform/internal/bed/target"
)

// Runs reports whether spec is the target that h has installed.
func (h *Host) Runs(spec *target.Spec) bool {
	return h.spec == spec
}

// Replace kills the target and starts spec in its place, as an administrator would swap one OLM for another.
func (h *Host) Replace(ctx context.Context, spec *target.Spec) error {
	h.Kill()
	if !h.Runs(spec) {
		if err := h.removeAPIServices(ctx, spec); err != nil {
			return err
		}
		// Timestamps have whole seconds, and no administrator is so quick that the order would be lost.
		time.Sleep(time.Until(time.Now().Truncate(time.Second).Add(time.Second)))
		h.mu.Lock()
		h.spec = spec
		clear(h.latest)
		err := h.install(ctx)
		h.mu.Unlock()
		if err != nil {
			return err
		}
	}
	return h.Start()
}

// removeAPIServices deletes the APIs that the present target serves behind a Service which next does not have.
func (h *Host) removeAPIServices(ctx context.Context, next *target.Spec) error {
	apis, err := apiregistrationclient.NewForConfig(h.box.RESTConfig())
	if err != nil {
		return err
	}
	all, err := apis.APIServices().List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	for _, api := range all.Items {
		serves := func(port target.Port) bool {
			service, _, _ := port.Forward()
			return api.Spec.Service != nil && service == client.ObjectKey{Namespace: api.Spec.Service.Namespace, Name: api.Spec.Service.Name}
		}
		if slices.ContainsFunc(h.spec.Host.Ports, serves) && !slices.ContainsFunc(next.Host.Ports, serves) {
			if err := apis.APIServices().Delete(ctx, api.Name, metav1.DeleteOptions{}); client.IgnoreNotFound(err) != nil {
				return err
			}
		}
	}
	return nil
}

// removeSuperseded deletes the objects in old that next lacks. Namespaces, CRDs and OLM's own kinds hold the cluster's state, and stay.
func removeSuperseded(ctx context.Context, c client.Client, old, next []*unstructured.Unstructured) error {
	for _, object := range old {
		kind := object.GroupVersionKind()
		isKept := kind.Kind == "Namespace" || kind.Kind == "CustomResourceDefinition" || kind.Group == v1alpha1.GroupName
		if isKept || slices.ContainsFunc(next, func(other *unstructured.Unstructured) bool {
			return other.GetKind() == kind.Kind && other.GetName() == object.GetName()
		}) {
			continue
		}
		if err := c.Delete(ctx, object); client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("deleting %s %s: %w", kind.Kind, object.GetName(), err)
		}
	}
	return nil
}
