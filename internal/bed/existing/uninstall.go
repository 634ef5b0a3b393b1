package existing

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	apiregistrationv1 "k8s.io/kube-aggregator/pkg/apis/apiregistration/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/olmconform/olmconform/internal/bed/cluster"
)

// The stages of removing a target. Each is complete before the next begins.
const (
	olmObjects  = iota // Their finalizers need the target alive.
	deployments        // Running, the target would put back what follows.
	apiServices        // One without a server blocks the deletion of every namespace.
	theRest
	crds
)

func removalStage(kind schema.GroupKind) int {
	switch {
	case kind.Group == v1alpha1.GroupName:
		return olmObjects
	case kind == deploymentKind:
		return deployments
	case kind == apiServiceKind:
		return apiServices
	case kind == crdKind:
		return crds
	}
	return theRest
}

// Uninstall removes what Install created for a run, or for any run if runID is empty, and writes
// each name to deleted. It removes nothing if someone has meanwhile begun to use the target,
// because deleting OLM's CRDs would delete their operators.
func (c *Cluster) Uninstall(ctx context.Context, runID string, deleted io.Writer) error {
	selector := labels.Set{cluster.InstalledLabel: "true"}
	if runID != "" {
		selector[cluster.RunLabel] = runID
	}
	installed, err := c.listEverything(ctx, selector)
	if err != nil || len(installed) == 0 {
		return err
	}
	foreign, err := c.foreignOLMObjects(ctx)
	if err != nil {
		return err
	}
	if len(foreign) > 0 {
		return fmt.Errorf("the target stays installed, because these are not the suite's and depend on it: %s", summarize(foreign))
	}
	registered, err := c.apiServicesServedBy(ctx, installed)
	if err != nil {
		return err
	}

	stages := make([][]client.Object, crds+1)
	for _, object := range append(installed, registered...) {
		stage := removalStage(object.GetObjectKind().GroupVersionKind().GroupKind())
		stages[stage] = append(stages[stage], object)
	}
	for _, stage := range stages {
		if err := c.deleteAll(ctx, stage, deleted); err != nil {
			return err
		}
	}
	return nil
}

func (c *Cluster) deleteAll(ctx context.Context, objects []client.Object, deleted io.Writer) error {
	for _, object := range objects {
		options := []client.DeleteOption{client.Preconditions{UID: new(object.GetUID())}}
		if object.GetObjectKind().GroupVersionKind().GroupKind() == deploymentKind {
			options = append(options, client.PropagationPolicy(metav1.DeletePropagationForeground))
		}
		// A conflict means that the name has passed to another object.
		if err := c.objects.Delete(ctx, object, options...); client.IgnoreNotFound(err) != nil && !apierrors.IsConflict(err) {
			return fmt.Errorf("deleting %s: %w", describe(object), err)
		}
	}
	for _, object := range objects {
		err := c.await(ctx, object, func(current *unstructured.Unstructured) string {
			if current == nil || current.GetUID() != object.GetUID() {
				return ""
			}
			return fmt.Sprintf("it is not gone, and has the finalizers %v", current.GetFinalizers())
		})
		if err != nil {
			return err
		}
		fmt.Fprintln(deleted, "deleted", describe(object))
	}
	return nil
}

// listEverything returns the objects of any kind that have the labels.
func (c *Cluster) listEverything(ctx context.Context, selector labels.Set) ([]client.Object, error) {
	// An aggregated API that is down holds nothing that Install made.
	served, err := c.client.Discovery().ServerPreferredResources()
	if err != nil && !discovery.IsGroupDiscoveryFailedError(err) {
		return nil, err
	}
	var found []client.Object
	for _, group := range discovery.FilteredBy(discovery.SupportsAllVerbs{Verbs: []string{"list", "watch", "delete"}}, served) {
		for _, resource := range group.APIResources {
			objects, err := c.list(ctx, schema.FromAPIVersionAndKind(group.GroupVersion, resource.Kind), client.MatchingLabels(selector))
			if err != nil && !apierrors.IsForbidden(err) { // What we may not list, we did not create.
				return nil, err
			}
			found = append(found, objects...)
		}
	}
	return found, nil
}

// list returns the metadata of a kind's objects, and none if the cluster lacks the kind.
func (c *Cluster) list(ctx context.Context, kind schema.GroupVersionKind, options ...client.ListOption) ([]client.Object, error) {
	list := &metav1.PartialObjectMetadataList{}
	list.SetGroupVersionKind(kind.GroupVersion().WithKind(kind.Kind + "List"))
	if err := c.objects.List(ctx, list, options...); client.IgnoreNotFound(err) != nil && !meta.IsNoMatchError(err) {
		return nil, fmt.Errorf("listing %s objects: %w", kind.Kind, err)
	}
	objects := make([]client.Object, len(list.Items))
	for i := range list.Items {
		list.Items[i].SetGroupVersionKind(kind)
		objects[i] = &list.Items[i]
	}
	return objects, nil
}

// apiServicesServedBy returns the APIServices that the target registered by itself.
func (c *Cluster) apiServicesServedBy(ctx context.Context, installed []client.Object) ([]client.Object, error) {
	var all apiregistrationv1.APIServiceList
	if err := c.objects.List(ctx, &all); err != nil {
		return nil, err
	}
	var served []client.Object
	for _, api := range all.Items {
		backend := api.Spec.Service
		if backend == nil || api.Labels[cluster.InstalledLabel] != "" {
			continue
		}
		if slices.ContainsFunc(installed, func(object client.Object) bool {
			name := describe(object)
			return name == "Namespace "+backend.Namespace || name == "Service "+backend.Namespace+"/"+backend.Name
		}) {
			api.SetGroupVersionKind(apiServiceKind.WithVersion("v1"))
			served = append(served, &api)
		}
	}
	return served, nil
}

// summarize names the first few of many.
func summarize(names []string) string {
	const most = 5
	if len(names) <= most {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
}
