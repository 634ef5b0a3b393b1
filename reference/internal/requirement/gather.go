package requirement

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/client-go/discovery"
	apiregistrationv1 "k8s.io/kube-aggregator/pkg/apis/apiregistration/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/olmconform/olmconform/reference/internal/kube"
)

// Checker checks requirements against the cache. It asks the API server only
// for its version and for kinds that it has not seen yet.
type Checker struct {
	client      client.Client
	discovery   discovery.ServerVersionInterface
	lastVersion atomic.Pointer[version.Version]
}

// NewChecker returns a Checker, and adds the indexes that it needs.
func NewChecker(mgr ctrl.Manager) (*Checker, error) {
	discoveryClient, err := discovery.NewDiscoveryClientForConfigAndClient(mgr.GetConfig(), mgr.GetHTTPClient())
	if err != nil {
		return nil, err
	}
	return &Checker{client: mgr.GetClient(), discovery: discoveryClient}, addIndexes(mgr)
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
	if found.version, err = c.serverVersion(csv.Spec.MinKubeVersion); err != nil {
		return Report{}, fmt.Errorf("reading the server's version: %w", err)
	}
	for _, crd := range csv.GetAllCRDDescriptions() {
		if found.crds[crd.Name], err = kube.Peek[apiextensionsv1.CustomResourceDefinition](ctx, c.client, "", crd.Name); err != nil {
			return Report{}, err
		}
	}
	kinds := slices.Clone(csv.Spec.NativeAPIs)
	for _, api := range csv.GetRequiredAPIServiceDescriptions() {
		if found.apiServices[api.GetName()], err = kube.Peek[apiregistrationv1.APIService](ctx, c.client, "", api.GetName()); err != nil {
			return Report{}, err
		}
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
		if found.accounts[name], err = c.account(ctx, csv.Namespace, name); err != nil {
			return Report{}, err
		}
	}
	return check(csv, found), nil
}

// serverVersion asks again only when the last answer falls short, since clusters are not downgraded.
func (c *Checker) serverVersion(minKubeVersion string) (*version.Version, error) {
	last := c.lastVersion.Load()
	if minimum, _ := version.ParseGeneric(minKubeVersion); minimum == nil || (last != nil && last.AtLeast(minimum)) {
		return last, nil
	}
	info, err := c.discovery.ServerVersion()
	if err != nil {
		return nil, err
	}
	current, err := version.ParseGeneric(info.GitVersion)
	c.lastVersion.Store(current)
	return current, err
}

func (c *Checker) account(ctx context.Context, namespace, name string) (*account, error) {
	serviceAccount, err := kube.Peek[corev1.ServiceAccount](ctx, c.client, namespace, name)
	if serviceAccount == nil {
		return nil, err
	}
	found := &account{ServiceAccount: serviceAccount}
	for _, identity := range identities(namespace, name) {
		subject := client.MatchingFields{bySubject: identity}
		for _, binding := range kube.Matches(ctx, c.client, &rbacv1.RoleBinding{}, subject, client.InNamespace(namespace)) {
			rules, err := c.rulesOf(ctx, namespace, binding.RoleRef)
			if err != nil {
				return nil, err
			}
			found.namespaceRules = append(found.namespaceRules, rules...)
		}
		for _, binding := range kube.Matches(ctx, c.client, &rbacv1.ClusterRoleBinding{}, subject) {
			rules, err := c.rulesOf(ctx, "", binding.RoleRef)
			if err != nil {
				return nil, err
			}
			found.clusterRules = append(found.clusterRules, rules...)
		}
	}
	return found, nil
}

func (c *Checker) rulesOf(ctx context.Context, namespace string, ref rbacv1.RoleRef) ([]rbacv1.PolicyRule, error) {
	if ref.Kind == "Role" {
		var role rbacv1.Role
		err := c.client.Get(ctx, client.ObjectKey{Namespace: namespace, Name: ref.Name}, &role, client.UnsafeDisableDeepCopy)
		return role.Rules, client.IgnoreNotFound(err)
	}
	var role rbacv1.ClusterRole
	err := c.client.Get(ctx, client.ObjectKey{Name: ref.Name}, &role, client.UnsafeDisableDeepCopy)
	return role.Rules, client.IgnoreNotFound(err)
}
