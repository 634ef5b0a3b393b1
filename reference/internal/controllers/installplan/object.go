package installplan

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/olmconform/olmconform/reference/internal/kube"
	"github.com/olmconform/olmconform/reference/internal/lists"
)

var errUnsupported = errors.New("a bundle may not hold this kind")

// supportedKinds lists, by API group, what a plan may create.
var supportedKinds = map[string][]string{
	"":                      {"ConfigMap", "Secret", "Service", "ServiceAccount"},
	"apiextensions.k8s.io":  {"CustomResourceDefinition"},
	"autoscaling.k8s.io":    {"VerticalPodAutoscaler"},
	"console.openshift.io":  {"ConsoleCLIDownload", "ConsoleLink", "ConsolePlugin", "ConsoleQuickStart", "ConsoleYAMLSample"},
	"monitoring.coreos.com": {"PodMonitor", "PrometheusRule", "ServiceMonitor"},
	"networking.k8s.io":     {"NetworkPolicy"},
	"policy":                {"PodDisruptionBudget"},
	"scheduling.k8s.io":     {"PriorityClass"},
	rbacv1.GroupName:        {"ClusterRole", "ClusterRoleBinding", "Role", "RoleBinding"},
	v1alpha1.GroupName:      {"ClusterServiceVersion", "Subscription"},
}

// place puts obj into the plan's namespace, unless its kind has none, and
// refuses a kind that is not allowed. It runs before anything is created.
func (e *execution) place(obj *unstructured.Unstructured) error {
	gvk := obj.GroupVersionKind()
	if !slices.Contains(supportedKinds[gvk.Group], gvk.Kind) {
		return errUnsupported
	}
	namespaced, err := e.client.IsObjectNamespaced(obj)
	if meta.IsNoMatchError(err) {
		namespaced, err = e.isNamespacedByPlan(gvk)
	}
	obj.SetNamespace("")
	if namespaced {
		obj.SetNamespace(e.plan.Namespace)
	}
	return err
}

// isNamespacedByPlan looks for the scope of a kind in the plan's own CRDs.
func (e *execution) isNamespacedByPlan(gvk schema.GroupVersionKind) (bool, error) {
	for _, crd := range e.objects {
		group, _, _ := unstructured.NestedString(crd.Object, "spec", "group")
		kind, _, _ := unstructured.NestedString(crd.Object, "spec", "names", "kind")
		scope, _, _ := unstructured.NestedString(crd.Object, "spec", "scope")
		if group == gvk.Group && kind == gvk.Kind {
			return scope != "Cluster", nil
		}
	}
	return false, fmt.Errorf("the API server does not serve %s %s", gvk.GroupVersion(), gvk.Kind)
}

// apply creates wanted, or updates the object of that name in place.
func (e *execution) apply(ctx context.Context, wanted *unstructured.Unstructured) (v1alpha1.StepStatus, error) {
	if err := e.scoped.Create(ctx, wanted.DeepCopy()); !apierrors.IsAlreadyExists(err) {
		return v1alpha1.StepStatusCreated, err
	}
	existing := &unstructured.Unstructured{}
	existing.SetGroupVersionKind(wanted.GroupVersionKind())
	if err := e.scoped.Get(ctx, client.ObjectKeyFromObject(wanted), existing); err != nil {
		return "", err
	}
	if existing.GetDeletionTimestamp() != nil {
		return "", errors.New("an earlier one is still being deleted")
	}
	updated := merge(existing, wanted)
	if equality.Semantic.DeepEqual(existing, updated) {
		return v1alpha1.StepStatusPresent, nil
	}
	err := e.scoped.Update(ctx, updated)
	if apierrors.IsInvalid(err) && belongsToOperator(existing) {
		// The create was refused only for its name, so wanted is valid and changes an immutable field.
		if err = kube.Remove(ctx, e.scoped, existing); err == nil {
			err = e.scoped.Create(ctx, wanted)
		}
	}
	return v1alpha1.StepStatusPresent, err
}

// merge lays wanted over existing. Labels, annotations and an account's secrets
// are added to, except in an operator's RBAC, and an object that a user made stays the user's.
func merge(existing, wanted *unstructured.Unstructured) *unstructured.Unstructured {
	merged := existing.DeepCopy()
	if belongsToOperator(existing) && existing.GroupVersionKind().Group == rbacv1.GroupName {
		// What a new version drops must not go on granting, be it rules, subjects or a label that aggregates a role.
		merged.Object = map[string]any{"metadata": merged.Object["metadata"]}
		merged.SetLabels(kube.ComponentLabels(existing))
	}
	for field, value := range wanted.Object {
		switch field {
		case "metadata":
		case "secrets", "imagePullSecrets":
			kept, _ := merged.Object[field].([]any)
			added, _ := value.([]any)
			merged.Object[field] = lists.Union(kept, added...)
		default:
			merged.Object[field] = value
		}
	}
	kube.AddAnnotations(merged, wanted.GetAnnotations())
	labels := wanted.GetLabels()
	if belongsToOperator(existing) {
		merged.SetOwnerReferences(lists.Union(existing.GetOwnerReferences(), wanted.GetOwnerReferences()...))
	} else {
		delete(labels, kube.OwnerLabel)
		delete(labels, kube.OwnerKindLabel)
		delete(labels, kube.OwnerNamespaceLabel)
	}
	kube.AddLabels(merged, labels)
	return merged
}

func belongsToOperator(obj *unstructured.Unstructured) bool {
	_, labelled := kube.LabelledOwner(obj, v1alpha1.ClusterServiceVersionKind)
	return labelled || kube.HasOwnerOfKind(obj, v1alpha1.ClusterServiceVersionKind)
}
