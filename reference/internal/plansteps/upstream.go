package plansteps

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/olmconform/olmconform/reference/internal/kube"
	"github.com/olmconform/olmconform/reference/internal/lists"
	"github.com/olmconform/olmconform/reference/internal/resolver"
)

// A plan that upstream made is taken up as it is, so that it keeps its name, its approval and the steps that were reviewed.

// IsOurs reports whether this controller made plan.
func IsOurs(plan *v1alpha1.InstallPlan) bool {
	_, ok := plan.Annotations[targetsAnnotation]
	return ok
}

// targetsInSteps returns the Targets of a plan that another OLM made for Subscriptions, or nil.
func targetsInSteps(plan *v1alpha1.InstallPlan) Targets {
	if !slices.ContainsFunc(plan.OwnerReferences, func(ref metav1.OwnerReference) bool { return ref.Kind == v1alpha1.SubscriptionKind }) {
		return nil
	}
	var targets Targets
	for _, step := range plan.Status.Plan {
		if step.Resource.Kind != v1alpha1.ClusterServiceVersionKind {
			continue
		}
		var manifest struct {
			reference
			Metadata metav1.ObjectMeta `json:"metadata"`
		}
		_ = json.Unmarshal([]byte(step.Resource.Manifest), &manifest) // What cannot be read names no package.
		csv, properties := &v1alpha1.ClusterServiceVersion{}, manifest.Metadata.Annotations[resolver.PropertiesAnnotation]
		csv.Annotations = map[string]string{resolver.PropertiesAnnotation: cmp.Or(manifest.Properties, properties)}
		if packages := resolver.PackagesOf(csv); len(packages) > 0 {
			if targets == nil {
				targets = Targets{}
			}
			catalog := types.NamespacedName{Namespace: step.Resource.CatalogSourceNamespace, Name: step.Resource.CatalogSource}
			targets[packages[0]] = Target{CSV: step.Resource.Name, Catalog: catalog.String()}
		}
	}
	return targets
}

// asOurs drops the owner references that upstream leaves to be filled in. It also lists a bare
// account after the one that a bundle ships, which must not take that one's place.
func asOurs(obj *unstructured.Unstructured, earlier []*unstructured.Unstructured) *unstructured.Unstructured {
	shipped := lists.Find(earlier, func(other *unstructured.Unstructured) bool {
		return obj.GetKind() == "ServiceAccount" && other.GetKind() == obj.GetKind() && other.GetName() == obj.GetName()
	})
	return tidy(cmp.Or(shipped, obj))
}

// upstreamRoleName is the name by which upstream's steps refer to the role of a permission.
func upstreamRoleName(csv *v1alpha1.ClusterServiceVersion, p v1alpha1.StrategyDeploymentPermissions, namespace, base string) string {
	hashed := struct {
		Name       string                                 `json:"name"`
		Namespace  string                                 `json:"namespace,omitempty"`
		Permission v1alpha1.StrategyDeploymentPermissions `json:"permission"`
	}{Name: csv.Name, Permission: p}
	if namespace == metav1.NamespaceAll {
		hashed.Namespace = csv.Namespace
	}
	hash := kube.UpstreamHashOf(hashed)
	if len(base)+len(hash) > validation.DNS1123LabelMaxLength {
		base = base[:validation.DNS1123LabelMaxLength-len(hash)-1]
	}
	return base + "-" + hash
}
