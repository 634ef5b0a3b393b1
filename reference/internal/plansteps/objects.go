package plansteps

import (
	"errors"
	"fmt"
	"slices"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/olmconform/olmconform/reference/internal/kube"
	"github.com/olmconform/olmconform/reference/internal/lists"
	"github.com/olmconform/olmconform/reference/internal/resolver"
)

// GeneratedLabel marks RBAC that comes from a CSV's permissions and not from a file of its bundle.
const GeneratedLabel = "olm.permissions.hash"

// objectsOf returns everything that installing a bundle creates: its CSV, its
// other manifests, and the accounts and RBAC that the CSV asks for.
func objectsOf(
	manifests []*unstructured.Unstructured, name, namespace, replaces, properties string, roleName namer,
) ([]*unstructured.Unstructured, error) {
	csv, err := csvOf(manifests, name)
	if err != nil {
		return nil, err
	}
	csv.Namespace, csv.Spec.Replaces = namespace, replaces
	metav1.SetMetaDataAnnotation(&csv.ObjectMeta, resolver.PropertiesAnnotation, properties)

	var objects []*unstructured.Unstructured
	rights := lists.Map(rightsOf(csv, roleName), kube.Untyped)
	// The first of a name wins, so an account that the bundle ships is not replaced by a bare one.
	for _, obj := range slices.Concat([]*unstructured.Unstructured{kube.Untyped(csv)}, manifests, rights) {
		if !slices.ContainsFunc(objects, func(o *unstructured.Unstructured) bool {
			return o.GetKind() == obj.GetKind() && o.GetName() == obj.GetName()
		}) {
			objects = append(objects, tidy(obj))
		}
	}
	return objects, nil
}

func csvOf(manifests []*unstructured.Unstructured, name string) (*v1alpha1.ClusterServiceVersion, error) {
	var csv *v1alpha1.ClusterServiceVersion
	for _, manifest := range manifests {
		switch {
		case manifest.GetKind() != v1alpha1.ClusterServiceVersionKind:
			continue
		case manifest.GetName() != name:
			return nil, fmt.Errorf("it holds a ClusterServiceVersion named %q", manifest.GetName())
		case manifest.GetAPIVersion() == "":
			return nil, errors.New("its ClusterServiceVersion is missing APIVersion")
		}
		csv = &v1alpha1.ClusterServiceVersion{}
		if err := kube.Decode(manifest.Object, csv); err != nil {
			return nil, fmt.Errorf("its ClusterServiceVersion cannot be read: %w", err)
		}
	}
	if csv == nil {
		return nil, errors.New("it holds no ClusterServiceVersion")
	}
	return csv, nil
}

// namer names the role of a permission in a namespace, or in none.
type namer func(csv *v1alpha1.ClusterServiceVersion, p v1alpha1.StrategyDeploymentPermissions, namespace, base string) string

// ownRoleName depends on the CSV, so the rights of one version go with it and never leak into the next. It also depends
// on the CSV's namespace and the role's scope, so a Role's copy can have the same name in a target or as a ClusterRole.
func ownRoleName(csv *v1alpha1.ClusterServiceVersion, p v1alpha1.StrategyDeploymentPermissions, namespace, base string) string {
	return kube.HashedName(base, csv.Namespace, csv.Name, namespace, p)
}

// rightsOf turns a CSV's permissions into objects.
func rightsOf(csv *v1alpha1.ClusterServiceVersion, roleName namer) []client.Object {
	var objects []client.Object
	add := func(p v1alpha1.StrategyDeploymentPermissions, namespace, base string) {
		if p.ServiceAccountName != "default" {
			objects = append(objects, &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Name: p.ServiceAccountName}})
		}
		meta := metav1.ObjectMeta{
			Namespace: namespace,
			Name:      roleName(csv, p, namespace, base),
			Labels:    map[string]string{GeneratedLabel: kube.Hash(p.Rules)},
		}
		objects = append(objects, kube.RoleWithBinding(meta, p.Rules, kube.Account(csv.Namespace, p.ServiceAccountName))...)
	}
	for _, p := range csv.Spec.InstallStrategy.StrategySpec.Permissions {
		add(p, csv.Namespace, csv.Name+"-"+p.ServiceAccountName)
	}
	for _, p := range csv.Spec.InstallStrategy.StrategySpec.ClusterPermissions {
		add(p, metav1.NamespaceAll, csv.Name)
	}
	return objects
}

// tidy drops what a manifest may carry from the cluster that it was exported from.
func tidy(manifest *unstructured.Unstructured) *unstructured.Unstructured {
	obj := manifest.DeepCopy()
	delete(obj.Object, "status")
	exported := []string{"namespace", "uid", "resourceVersion", "creationTimestamp", "generation", "ownerReferences", "managedFields"}
	for _, field := range exported {
		unstructured.RemoveNestedField(obj.Object, "metadata", field)
	}
	// Upstream knows these by their kind alone, so published bundles have a version that is no longer served, a wrong one or none.
	switch obj.GetKind() {
	case "ConfigMap", "Secret", "Service", "ServiceAccount":
		obj.SetAPIVersion(corev1.SchemeGroupVersion.String())
	case "Role", "RoleBinding", "ClusterRole", "ClusterRoleBinding":
		obj.SetAPIVersion(rbacv1.SchemeGroupVersion.String())
	}
	return obj
}
