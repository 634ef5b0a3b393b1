package plansteps

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/olmconform/olmconform/internal/bundle"
)

// Load returns the object of each of plan's steps. getConfigMap fetches unpacked bundles.
func Load(plan *v1alpha1.InstallPlan, getConfigMap func(types.NamespacedName) (*corev1.ConfigMap, error)) ([]*unstructured.Unstructured, error) {
	bundles := map[reference][]*unstructured.Unstructured{}
	var objects []*unstructured.Unstructured
	for _, step := range plan.Status.Plan {
		var ref reference
		if json.Unmarshal([]byte(step.Resource.Manifest), &ref) != nil || ref.CatalogSourceName == "" {
			obj := &unstructured.Unstructured{}
			if err := obj.UnmarshalJSON([]byte(step.Resource.Manifest)); err != nil {
				return nil, fmt.Errorf("the manifest of %s %s cannot be read: %w", step.Resource.Kind, step.Resource.Name, err)
			}
			objects = append(objects, obj)
			continue
		}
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

func (ref reference) load(configMap *corev1.ConfigMap, name, namespace string) ([]*unstructured.Unstructured, error) {
	if digest(configMap) != ref.Digest {
		return nil, fmt.Errorf("ConfigMap %s/%s has changed since the plan was made; delete the plan to get a new one", ref.Namespace, ref.Name)
	}
	manifests, err := bundle.FromConfigMap(configMap)
	if err != nil {
		return nil, err
	}
	return objectsOf(manifests, name, namespace, ref.Replaces, ref.Properties)
}
