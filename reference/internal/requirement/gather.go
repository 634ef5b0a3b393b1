package requirement

import (
	"context"
	"fmt"
	"slices"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	apiregistrationv1 "k8s.io/kube-aggregator/pkg/apis/apiregistration/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/olmconform/olmconform/reference/internal/kube"
	"github.com/olmconform/olmconform/reference/internal/kubeversion"
)

// Checker checks requirements against the cache. It asks the API server only
// for its version and for kinds that it has not seen yet.
type Checker struct {
	client kube.Client
	server *kubeversion.Server
}

// NewChecker returns a Checker, and adds the indexes that it needs.
func NewChecker(mgr *kube.Manager) *Checker {
	addIndexes(mgr)
	return &Checker{client: mgr.Client, server: kubeversion.New(mgr)}
}

// Check reports on each of csv's requirements.
func (c *Checker) Check(ctx context.Context, csv *v1alpha1.ClusterServiceVersion) (Report, error) {
	found := cluster{
		crds:        map[string]*apiextensionsv1.CustomResourceDefinition{},
		apiServices: map[string]*apiregistrationv1.APIService{},
		served:      map[metav1.GroupVersionKind]bool{},
		accounts:    map[string]*account{},
	}
	var err error
	if found.version, err = c.server.For(ctx, csv.Spec.MinKubeVersion); err != nil {
		return Report{}, err
	}
	for _, crd := range csv.GetAllCRDDescriptions() {
		found.crds[crd.Name] = kube.Cached[apiextensionsv1.CustomResourceDefinition](ctx, c.client, "", crd.Name)
	}
	kinds := slices.Clone(csv.Spec.NativeAPIs)
	for _, api := range csv.GetRequiredAPIServiceDescriptions() {
		found.apiServices[api.GetName()] = kube.Cached[apiregistrationv1.APIService](ctx, c.client, "", api.GetName())
		if IsAvailable(found.apiServices[api.GetName()]) {
			kinds = append(kinds, kindServedBy(api))
		}
	}
	for _, gvk := range kinds {
		_, err := c.client.RESTMapper().RESTMapping(schema.GroupKind{Group: gvk.Group, Kind: gvk.Kind}, gvk.Version)
		if err != nil && !meta.IsNoMatchError(err) {
			return Report{}, fmt.Errorf("looking for API %s: %w", gvk, err)
		}
		found.served[gvk] = err == nil
	}
	for _, name := range AccountNames(csv) {
		if serviceAccount := kube.Cached[corev1.ServiceAccount](ctx, c.client, csv.Namespace, name); serviceAccount != nil {
			found.accounts[name] = c.withRules(ctx, serviceAccount)
		}
	}
	return check(csv, found), nil
}

func (c *Checker) withRules(ctx context.Context, serviceAccount *corev1.ServiceAccount) *account {
	found := &account{ServiceAccount: serviceAccount}
	for _, identity := range identities(found.Namespace, found.Name) {
		subject := client.MatchingFields{bySubject: identity}
		for _, binding := range kube.ListCached(ctx, c.client, &rbacv1.RoleBinding{}, subject, client.InNamespace(found.Namespace)) {
			found.namespaceRules = append(found.namespaceRules, c.rulesOf(ctx, found.Namespace, binding.RoleRef)...)
		}
		for _, binding := range kube.ListCached(ctx, c.client, &rbacv1.ClusterRoleBinding{}, subject) {
			found.clusterRules = append(found.clusterRules, c.rulesOf(ctx, "", binding.RoleRef)...)
		}
	}
	return found
}

func (c *Checker) rulesOf(ctx context.Context, namespace string, ref rbacv1.RoleRef) []rbacv1.PolicyRule {
	if ref.Kind == "Role" {
		return ptr.Deref(kube.Cached[rbacv1.Role](ctx, c.client, namespace, ref.Name), rbacv1.Role{}).Rules
	}
	return ptr.Deref(kube.Cached[rbacv1.ClusterRole](ctx, c.client, "", ref.Name), rbacv1.ClusterRole{}).Rules
}
