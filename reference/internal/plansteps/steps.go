// Package plansteps turns bundles into the steps of an InstallPlan, and steps back into objects.
package plansteps

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	kjson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/olmconform/olmconform/internal/olm/bundle"
	"github.com/olmconform/olmconform/reference/internal/kube"
	"github.com/olmconform/olmconform/reference/internal/resolver"
)

var notInNames = regexp.MustCompile(`[^a-z0-9.-]`)

// reference stands in a step for a manifest from an unpacked bundle, which might not fit into the plan.
type reference struct {
	Kind                   string `json:"kind"`
	Name                   string `json:"name"`
	Namespace              string `json:"namespace"`
	CatalogSourceName      string `json:"catalogSourceName"`
	CatalogSourceNamespace string `json:"catalogSourceNamespace"`
	Replaces               string `json:"replaces"`
	Properties             string `json:"properties"`
	// Digest ties an approval to the content that was there to review.
	Digest string `json:"digest"`
}

// For returns the steps that install a bundle into namespace. unpacked holds
// its image's content, and is nil for a bundle that its catalog serves inline.
func For(install resolver.Install, namespace string, unpacked *corev1.ConfigMap) ([]*v1alpha1.Step, error) {
	manifests, err := manifestsOf(install, unpacked)
	if err == nil {
		manifests, err = objectsOf(manifests, install.Name, namespace, install.Replaces, install.Properties())
	}
	if err != nil {
		return nil, fmt.Errorf("bundle %s cannot be installed: %w", install.Name, err)
	}
	var steps []*v1alpha1.Step
	for _, obj := range manifests {
		var content any = obj
		if unpacked != nil {
			content = reference{
				Kind: "ConfigMap", Name: unpacked.Name, Namespace: unpacked.Namespace, Digest: digest(unpacked),
				CatalogSourceName: install.Source.Name, CatalogSourceNamespace: install.Source.Namespace,
				Replaces: install.Replaces, Properties: install.Properties(),
			}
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

func manifestsOf(install resolver.Install, unpacked *corev1.ConfigMap) ([]*unstructured.Unstructured, error) {
	if unpacked != nil {
		return bundle.FromConfigMap(unpacked)
	}
	var manifests []*unstructured.Unstructured
	for _, text := range append([]string{install.Bundle.CsvJson}, install.Bundle.Object...) {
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

// subscriptionFor keeps a dependency up to date once it is installed.
func subscriptionFor(install resolver.Install) *v1alpha1.Subscription {
	name := strings.Join([]string{install.Package, install.Bundle.ChannelName, install.Source.Name, install.Source.Namespace}, "-")
	return &v1alpha1.Subscription{
		ObjectMeta: metav1.ObjectMeta{Name: notInNames.ReplaceAllString(strings.ToLower(name), "-")},
		Spec: &v1alpha1.SubscriptionSpec{
			CatalogSource: install.Source.Name, CatalogSourceNamespace: install.Source.Namespace,
			Package: install.Package, Channel: install.Bundle.ChannelName, StartingCSV: install.Name,
			InstallPlanApproval: v1alpha1.ApprovalAutomatic,
		},
	}
}

func digest(configMap *corev1.ConfigMap) string {
	return kube.Hash(configMap.Data, configMap.BinaryData)
}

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
