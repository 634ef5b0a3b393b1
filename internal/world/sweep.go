package world

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	rbacv1 "k8s.io/api/rbac/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/olmconform/olmconform/internal/bed/cluster"
	"github.com/olmconform/olmconform/internal/world/observe"
)

const (
	markerPrefix = "olmconform-run-"
	// sweepPatience is how long a sweep goes on while nothing more goes.
	sweepPatience  = 3 * time.Minute
	requestTimeout = time.Minute
)

func olmKind(version, kind string) schema.GroupVersionKind {
	return schema.GroupVersionKind{Group: "operators.coreos.com", Version: version, Kind: kind}
}

// sweepRounds lists what a run can leave, in rounds: each is gone before the next begins, since the
// target would otherwise put some of it back.
var sweepRounds = [][]schema.GroupVersionKind{
	{olmKind("v1alpha1", "Subscription"), olmKind("v1alpha1", "InstallPlan"), olmKind("v1alpha1", "CatalogSource")},
	{olmKind("v1alpha1", "ClusterServiceVersion")},
	{
		{Group: "apiregistration.k8s.io", Version: "v1", Kind: "APIService"},
		{Group: "admissionregistration.k8s.io", Version: "v1", Kind: "ValidatingWebhookConfiguration"},
		{Group: "admissionregistration.k8s.io", Version: "v1", Kind: "MutatingWebhookConfiguration"},
		{Group: "apiextensions.k8s.io", Version: "v1", Kind: "CustomResourceDefinition"},
		{Group: "scheduling.k8s.io", Version: "v1", Kind: "PriorityClass"},
		{Version: "v1", Kind: "Namespace"},
	},
	{
		{Version: "v1", Kind: "ConfigMap"},
		rbacv1.SchemeGroupVersion.WithKind("RoleBinding"),
		rbacv1.SchemeGroupVersion.WithKind("ClusterRoleBinding"),
		rbacv1.SchemeGroupVersion.WithKind("ClusterRole"),
	},
	{olmKind("v1", "Operator")},
}

// Mark records in the cluster that this run took place, until Sweep has removed all that it left.
// The marker is a ClusterRole that grants nothing.
func (r *Run) Mark(ctx context.Context) error {
	return client.IgnoreAlreadyExists(r.Client.Create(ctx, &rbacv1.ClusterRole{ObjectMeta: metav1.ObjectMeta{
		Name: markerPrefix + r.ID, Labels: map[string]string{cluster.RunLabel: r.ID},
	}}))
}

// Sweep deletes what the scenarios of a run created, and what the implementation made for those
// objects. An empty runID means every run that has left its marker.
func Sweep(ctx context.Context, config *rest.Config, runID string) error {
	config = rest.CopyConfig(config)
	config.Timeout = requestTimeout
	c, err := client.New(config, client.Options{Scheme: observe.Scheme})
	if err != nil {
		return err
	}
	var markers rbacv1.ClusterRoleList
	if err := c.List(ctx, &markers, client.HasLabels{cluster.RunLabel}); err != nil {
		return err
	}
	for _, marker := range markers.Items {
		id := marker.Labels[cluster.RunLabel]
		if marker.Name != markerPrefix+id || !runIDShape.MatchString(id) || (runID != "" && id != runID) {
			continue
		}
		for _, round := range sweepRounds {
			if err := sweepRound(ctx, c, id, round); err != nil {
				return err
			}
		}
		if err := deleteExactly(ctx, c, &marker); err != nil {
			return err
		}
	}
	return nil
}

func sweepRound(ctx context.Context, c client.Client, runID string, kinds []schema.GroupVersionKind) error {
	fewest, progressed := math.MaxInt, time.Now()
	return wait.PollUntilContextCancel(ctx, 500*time.Millisecond, true, func(ctx context.Context) (bool, error) {
		var left []string
		for _, kind := range kinds {
			list := &metav1.PartialObjectMetadataList{}
			list.SetGroupVersionKind(kind.GroupVersion().WithKind(kind.Kind + "List"))
			if err := c.List(ctx, list); err != nil && !meta.IsNoMatchError(err) {
				return false, err
			}
			for _, object := range list.Items {
				object.SetGroupVersionKind(kind)
				if !madeFor(&object, runID) {
					continue
				}
				left = append(left, kind.Kind+" "+object.Name)
				if err := remove(ctx, c, &object); err != nil {
					return false, err
				}
			}
		}
		if len(left) < fewest {
			fewest, progressed = len(left), time.Now()
		} else if time.Since(progressed) > sweepPatience {
			return false, fmt.Errorf("run %s still has %s, and nothing has gone for %s", runID, strings.Join(left, ", "), sweepPatience)
		}
		return len(left) == 0, nil
	})
}

// remove starts an object's deletion, or sees to it that one under way goes on.
func remove(ctx context.Context, c client.Client, object *metav1.PartialObjectMetadata) error {
	if object.DeletionTimestamp == nil {
		return deleteExactly(ctx, c, object)
	}
	if object.Kind != "CustomResourceDefinition" {
		return nil
	}
	crd := &apiextensionsv1.CustomResourceDefinition{}
	if err := c.Get(ctx, client.ObjectKeyFromObject(object), crd); err != nil {
		return client.IgnoreNotFound(err)
	}
	return wakeIfStalled(ctx, c, crd)
}

// madeFor reports whether a scenario of the run made the object, or the implementation made it for
// one: then a scenario's token is in its name, its namespace or its owner's. A mere mention is not
// enough, since an install also labels CRDs that were there before.
func madeFor(object client.Object, runID string) bool {
	labels := object.GetLabels()
	if labels[cluster.InstalledLabel] != "" || object.GetName() == markerPrefix+runID || observe.IsOthersCopy(object, runID) {
		return false
	}
	if labels[cluster.RunLabel] == runID {
		return true
	}
	return slices.ContainsFunc([]string{object.GetName(), object.GetNamespace(), labels["olm.owner.namespace"]},
		func(text string) bool { return strings.Contains(text, "-"+runID) })
}
