package installplan

import (
	"errors"
	"fmt"
	"slices"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"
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
	namespaced, err := apiutil.IsGVKNamespaced(gvk, e.client.RESTMapper())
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
