package existing

import (
	"context"
	"fmt"
	"time"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	appsv1 "k8s.io/api/apps/v1"
	apiextensionshelpers "k8s.io/apiextensions-apiserver/pkg/apihelpers"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"
	apiregistrationv1 "k8s.io/kube-aggregator/pkg/apis/apiregistration/v1"
	apiregistrationhelper "k8s.io/kube-aggregator/pkg/apis/apiregistration/v1/helper"
	"k8s.io/utils/ptr"

	"github.com/olmconform/olmconform/internal/bed/cluster"
)

var (
	crdKind        = apiextensionsv1.Kind("CustomResourceDefinition")
	namespaceKind  = schema.GroupKind{Kind: "Namespace"}
	deploymentKind = schema.GroupKind{Group: appsv1.GroupName, Kind: "Deployment"}
	apiServiceKind = schema.GroupKind{Group: "apiregistration.k8s.io", Kind: "APIService"}
	csvKind        = schema.GroupKind{Group: v1alpha1.GroupName, Kind: v1alpha1.ClusterServiceVersionKind}
)

// discoveryLag covers the moment between a CRD being established and discovery listing it.
var discoveryLag = wait.Backoff{Duration: 50 * time.Millisecond, Factor: 2, Steps: 8}

// Install creates a target's objects in order, labelled for Uninstall, and waits until they are ready.
// It changes nothing that was there: a CRD or a namespace that exists is used as it is, and any
// other object that exists is an error. An object that needs a namespace and names none gets
// defaultNamespace.
func (c *Cluster) Install(ctx context.Context, runID, defaultNamespace string, objects []*unstructured.Unstructured) error {
	for _, object := range objects {
		object.SetLabels(labels.Merge(object.GetLabels(), labels.Set{cluster.RunLabel: runID, cluster.InstalledLabel: "true"}))
		if err := c.create(ctx, object, defaultNamespace); err != nil {
			return fmt.Errorf("creating %s: %w", describe(object), err)
		}
	}
	for _, object := range objects {
		if err := c.awaitReady(ctx, object); err != nil {
			return err
		}
	}
	return nil
}

func (c *Cluster) create(ctx context.Context, object *unstructured.Unstructured, defaultNamespace string) error {
	err := retry.OnError(discoveryLag, meta.IsNoMatchError, func() error {
		namespaced, err := c.objects.IsObjectNamespaced(object)
		if err != nil {
			return err
		}
		if namespaced && object.GetNamespace() == "" {
			object.SetNamespace(defaultNamespace)
		}
		return c.objects.Create(ctx, object)
	})
	kind := object.GroupVersionKind().GroupKind()
	if apierrors.IsAlreadyExists(err) && (kind == crdKind || kind == namespaceKind) {
		return nil
	}
	return err
}

// awaitReady waits for the kinds whose readiness shows that an implementation has started.
func (c *Cluster) awaitReady(ctx context.Context, object *unstructured.Unstructured) error {
	switch object.GroupVersionKind().GroupKind() {
	case crdKind:
		return c.await(ctx, object, typed(crdPending))
	case deploymentKind:
		return c.await(ctx, object, typed(deploymentPending))
	case apiServiceKind:
		return c.await(ctx, object, typed(apiServicePending))
	case csvKind:
		return c.await(ctx, object, typed(csvPending))
	}
	return nil
}

// typed adapts a condition on an API type to one on an object that may be missing.
func typed[T any](pending func(*T) string) condition {
	return func(object *unstructured.Unstructured) string {
		if object == nil {
			return "it does not exist"
		}
		var converted T
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &converted); err != nil {
			return err.Error()
		}
		return pending(&converted)
	}
}

func crdPending(crd *apiextensionsv1.CustomResourceDefinition) string {
	if apiextensionshelpers.IsCRDConditionTrue(crd, apiextensionsv1.Established) {
		return ""
	}
	return "it is not established"
}

func deploymentPending(deployment *appsv1.Deployment) string {
	if wanted := ptr.Deref(deployment.Spec.Replicas, 1); deployment.Status.AvailableReplicas < wanted {
		return fmt.Sprintf("%d of its %d pods are available", deployment.Status.AvailableReplicas, wanted)
	}
	return ""
}

func apiServicePending(service *apiregistrationv1.APIService) string {
	available := apiregistrationhelper.GetAPIServiceConditionByType(service, apiregistrationv1.Available)
	switch {
	case available == nil:
		return "it has no Available condition"
	case available.Status != apiregistrationv1.ConditionTrue:
		return "it is not available: " + available.Message
	}
	return ""
}

func csvPending(csv *v1alpha1.ClusterServiceVersion) string {
	if csv.Status.Phase == v1alpha1.CSVPhaseSucceeded {
		return ""
	}
	return fmt.Sprintf("its phase is %q: %s", csv.Status.Phase, csv.Status.Message)
}
