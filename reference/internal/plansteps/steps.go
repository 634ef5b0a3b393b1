// Package plansteps turns bundles into the steps of an InstallPlan, and steps back into objects.
package plansteps

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	kjson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/olmconform/olmconform/internal/olm/bundle"
	"github.com/olmconform/olmconform/reference/internal/kube"
	"github.com/olmconform/olmconform/reference/internal/resolver"
)

// reference stands in a step for a manifest from an unpacked bundle, which might not fit into the plan.
type reference struct {
	Kind                   string `json:"kind"`
	Name                   string `json:"name"`
	Namespace              string `json:"namespace"`
	CatalogSourceName      string `json:"catalogSourceName"`
	CatalogSourceNamespace string `json:"catalogSourceNamespace"`
	Replaces               string `json:"replaces"`
	// Properties is only in the CSV's step. A large operator has many of both.
	Properties string `json:"properties,omitempty"`
	// Digest ties an approval to the content that was there to review. Upstream's plans have none.
	Digest string `json:"digest"`
}

// For returns the steps that install a bundle into namespace. unpacked holds
// its content, or is nil for an inline bundle whose manifests are to go into the steps.
func For(install resolver.Install, namespace string, unpacked *corev1.ConfigMap) ([]*v1alpha1.Step, error) {
	manifests, err := manifestsOf(install, unpacked)
	if err == nil {
		manifests, err = objectsOf(manifests, install.Name, namespace, install.Replaces, install.Properties(), ownRoleName)
	}
	if err != nil {
		return nil, fmt.Errorf("bundle %s cannot be installed: %w", install.Name, err)
	}
	var steps []*v1alpha1.Step
	var ref reference
	if unpacked != nil {
		ref = reference{
			Kind: "ConfigMap", Name: unpacked.Name, Namespace: unpacked.Namespace, Digest: digest(unpacked),
			CatalogSourceName: install.Source.Name, CatalogSourceNamespace: install.Source.Namespace,
			Replaces: install.Replaces, Properties: install.Properties(),
		}
	}
	for _, obj := range manifests { // The CSV comes first.
		var content any = obj
		if unpacked != nil {
			content, ref.Properties = ref, ""
		}
		steps = append(steps, newStep(install, obj, content))
	}
	if !install.Subscribed {
		subscription := tidy(kube.Untyped(subscriptionFor(install)))
		steps = append(steps, newStep(install, subscription, subscription))
	}
	return steps, nil
}

// Order puts CRDs first, so that an unsafe one stops an upgrade before the
// running operator is touched, and CSVs next, since they own the rest. Accounts
// follow, since Kubernetes deletes a token Secret whose account does not exist.
func Order(steps []*v1alpha1.Step) {
	rank := map[string]int{kube.CRDKind: -3, v1alpha1.ClusterServiceVersionKind: -2, "ServiceAccount": -1}
	slices.SortStableFunc(steps, func(a, b *v1alpha1.Step) int { return cmp.Compare(rank[a.Resource.Kind], rank[b.Resource.Kind]) })
}

// InlineManifests returns what a catalog serves of a bundle that has no image.
func InlineManifests(install resolver.Install) []string {
	if install.Bundle.BundlePath != "" {
		return nil
	}
	if slices.Contains(install.Bundle.Object, install.Bundle.CsvJson) {
		return install.Bundle.Object
	}
	return append([]string{install.Bundle.CsvJson}, install.Bundle.Object...)
}

func manifestsOf(install resolver.Install, unpacked *corev1.ConfigMap) ([]*unstructured.Unstructured, error) {
	if unpacked != nil {
		return bundle.FromConfigMap(unpacked)
	}
	var manifests []*unstructured.Unstructured
	for _, text := range InlineManifests(install) {
		manifest := &unstructured.Unstructured{}
		// JSON, which is what registries serve, passes through unparsed.
		data, err := yaml.ToJSON([]byte(text))
		if err == nil {
			err = kjson.Unmarshal(data, &manifest.Object)
		}
		if err != nil {
			return nil, err
		}
		if manifest.Object != nil {
			manifests = append(manifests, manifest)
		}
	}
	return manifests, nil
}

func newStep(install resolver.Install, obj *unstructured.Unstructured, content any) *v1alpha1.Step {
	manifest, _ := json.Marshal(content) // It holds nothing but decoded JSON and strings.
	gvk := obj.GroupVersionKind()
	return &v1alpha1.Step{Resolving: install.Name, Status: v1alpha1.StepStatusUnknown, Resource: v1alpha1.StepResource{
		CatalogSource: install.Source.Name, CatalogSourceNamespace: install.Source.Namespace,
		Group: gvk.Group, Version: gvk.Version, Kind: stepKind(obj), Name: obj.GetName(), Manifest: string(manifest),
	}}
}

// stepKind follows OLM's API, in which a step of kind Secret meant a copy of a pull secret.
func stepKind(obj *unstructured.Unstructured) string {
	if obj.GetKind() == "Secret" {
		return "BundleSecret"
	}
	return obj.GetKind()
}

func digest(configMap *corev1.ConfigMap) string {
	return kube.Hash(configMap.Data, configMap.BinaryData)
}

// referenceIn returns the reference that stands for step's manifest, if one does.
func referenceIn(step *v1alpha1.Step) (ref reference, ok bool) {
	manifest := step.Resource.Manifest
	ok = strings.Contains(manifest, `"catalogSourceName"`) && json.Unmarshal([]byte(manifest), &ref) == nil && ref.CatalogSourceName != ""
	return ref, ok
}

// references returns the reference of each CSV of plan that has one, by the CSV's name.
func references(plan *v1alpha1.InstallPlan) map[string]reference {
	found := map[string]reference{}
	for _, step := range plan.Status.Plan {
		if step.Resource.Kind != v1alpha1.ClusterServiceVersionKind {
			continue
		}
		if ref, ok := referenceIn(step); ok {
			found[step.Resolving] = ref
		}
	}
	return found
}

// ConfigMapsOf returns the ConfigMaps that hold the bundles of plan, which may be nil, by CSV name.
func ConfigMapsOf(plan *v1alpha1.InstallPlan) map[string]types.NamespacedName {
	if plan == nil {
		return nil
	}
	keys := map[string]types.NamespacedName{}
	for csv, ref := range references(plan) {
		keys[csv] = types.NamespacedName{Namespace: ref.Namespace, Name: ref.Name}
	}
	return keys
}

// Load returns the object of each of plan's steps. getConfigMap fetches unpacked bundles.
func Load(
	plan *v1alpha1.InstallPlan, getConfigMap func(types.NamespacedName) (*corev1.ConfigMap, error),
) ([]*unstructured.Unstructured, error) {
	bundles, ofCSVs := map[reference][]*unstructured.Unstructured{}, references(plan)
	var objects []*unstructured.Unstructured
	for _, step := range plan.Status.Plan {
		ref, isReference := referenceIn(step)
		if !isReference {
			obj, err := inlineObject(step)
			if err != nil {
				return nil, fmt.Errorf("the manifest of %s %s cannot be read: %w", step.Resource.Kind, step.Resource.Name, err)
			}
			if !IsOurs(plan) {
				obj = asOurs(obj, objects)
			}
			objects = append(objects, obj)
			continue
		}
		ref.Properties = ofCSVs[step.Resolving].Properties
		if bundles[ref] == nil {
			configMap, err := getConfigMap(types.NamespacedName{Namespace: ref.Namespace, Name: ref.Name})
			if err == nil {
				bundles[ref], err = ref.load(configMap, step.Resolving, plan.Namespace)
			}
			if err != nil {
				return nil, fmt.Errorf("reading the unpacked bundle %s: %w", step.Resolving, err)
			}
		}
		i := slices.IndexFunc(bundles[ref], func(obj *unstructured.Unstructured) bool {
			return stepKind(obj) == step.Resource.Kind && obj.GetName() == step.Resource.Name
		})
		if i < 0 {
			return nil, fmt.Errorf("bundle %s has no %s %s", step.Resolving, step.Resource.Kind, step.Resource.Name)
		}
		objects = append(objects, bundles[ref][i])
	}
	return objects, nil
}

// inlineObject reads the manifest in a step. Upstream leaves its kind to the step.
func inlineObject(step *v1alpha1.Step) (*unstructured.Unstructured, error) {
	obj, resource := &unstructured.Unstructured{}, step.Resource
	err := kjson.Unmarshal([]byte(resource.Manifest), &obj.Object)
	if obj.GetKind() == "" || obj.GetAPIVersion() == "" {
		kind := strings.TrimPrefix(resource.Kind, "Bundle")
		obj.SetGroupVersionKind(schema.GroupVersionKind{Group: resource.Group, Version: resource.Version, Kind: kind})
	}
	return obj, err
}

func (ref reference) load(configMap *corev1.ConfigMap, name, namespace string) ([]*unstructured.Unstructured, error) {
	roleName := ownRoleName
	if ref.Digest == "" {
		roleName = upstreamRoleName
	} else if digest(configMap) != ref.Digest {
		const changed = "ConfigMap %s/%s has changed since the plan was made; delete the plan to get a new one"
		return nil, fmt.Errorf(changed, ref.Namespace, ref.Name)
	}
	manifests, err := bundle.FromConfigMap(configMap)
	if err != nil {
		return nil, err
	}
	return objectsOf(manifests, name, namespace, ref.Replaces, ref.Properties, roleName)
}
