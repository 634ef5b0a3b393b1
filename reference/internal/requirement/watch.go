package requirement

import (
	"cmp"
	"context"
	"slices"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"
	"k8s.io/apiserver/pkg/authentication/user"
	apiregistrationv1 "k8s.io/kube-aggregator/pkg/apis/apiregistration/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	"github.com/olmconform/olmconform/reference/internal/kube"
	"github.com/olmconform/olmconform/reference/internal/lists"
)

const (
	// ByAPI indexes CSVs by the names of the CRDs and APIServices that they own or need.
	ByAPI = "requirement.api"
	// bySubject indexes bindings by the users and groups that they name, and CSVs by those that their accounts are.
	bySubject = "requirement.subject"
	// byRole indexes bindings by the name of their role.
	byRole = "requirement.role"
)

func addIndexes(mgr *kube.Manager) {
	kube.Index(mgr, &v1alpha1.ClusterServiceVersion{}, ByAPI, apiNames)
	kube.Index(mgr, &v1alpha1.ClusterServiceVersion{}, bySubject, func(csv *v1alpha1.ClusterServiceVersion) []string {
		return lists.FlatMap(AccountNames(csv), func(name string) []string { return identities(csv.Namespace, name) })
	})
	kube.Index(mgr, &rbacv1.RoleBinding{}, bySubject, func(b *rbacv1.RoleBinding) []string { return subjectNames(b.Namespace, b.Subjects) })
	kube.Index(mgr, &rbacv1.RoleBinding{}, byRole, func(b *rbacv1.RoleBinding) []string { return []string{b.RoleRef.Name} })
	kube.Index(mgr, &rbacv1.ClusterRoleBinding{}, bySubject, func(b *rbacv1.ClusterRoleBinding) []string {
		return subjectNames("", b.Subjects)
	})
	kube.Index(mgr, &rbacv1.ClusterRoleBinding{}, byRole, func(b *rbacv1.ClusterRoleBinding) []string { return []string{b.RoleRef.Name} })
}

// Watch makes a controller of CSVs reconcile those whose requirements may have come or gone.
func (c *Checker) Watch(controller *kube.Controller) {
	controller.
		Watches(&apiextensionsv1.CustomResourceDefinition{}, c.concerned, predicate.Funcs{UpdateFunc: crdChanged}).
		Watches(&apiregistrationv1.APIService{}, c.concerned).
		WatchesEach(kube.RightsKinds, c.concerned)
}

// crdChanged passes over metadata. Every install writes that, and would wake all the others that share the CRD.
func crdChanged(e event.UpdateEvent) bool {
	before, after := e.ObjectOld.(*apiextensionsv1.CustomResourceDefinition), e.ObjectNew.(*apiextensionsv1.CustomResourceDefinition)
	return before.Generation != after.Generation || isEstablished(before) != isEstablished(after)
}

func (c *Checker) concerned(ctx context.Context, obj client.Object) []client.ObjectKey {
	here := client.InNamespace(obj.GetNamespace())
	csvs := func(index string, keys ...string) []client.ObjectKey {
		return lists.FlatMap(keys, func(key string) []client.ObjectKey {
			return kube.Keys(kube.ListCached(ctx, c.client, &v1alpha1.ClusterServiceVersion{}, client.MatchingFields{index: key}, here))
		})
	}
	switch obj := obj.(type) {
	case *corev1.ServiceAccount:
		return csvs(bySubject, serviceaccount.MakeUsername(obj.Namespace, obj.Name))
	case *rbacv1.RoleBinding:
		return csvs(bySubject, subjectNames(obj.Namespace, obj.Subjects)...)
	case *rbacv1.ClusterRoleBinding:
		return csvs(bySubject, subjectNames("", obj.Subjects)...)
	case *rbacv1.Role, *rbacv1.ClusterRole:
		kinds := []client.Object{&rbacv1.RoleBinding{}, &rbacv1.ClusterRoleBinding{}}
		bindings := kube.ListCachedKinds(ctx, c.client, kinds, client.MatchingFields{byRole: obj.GetName()}, here)
		return lists.FlatMap(bindings, func(binding client.Object) []client.ObjectKey { return c.concerned(ctx, binding) })
	default:
		return csvs(ByAPI, obj.GetName())
	}
}

func apiNames(csv *v1alpha1.ClusterServiceVersion) []string {
	var names []string
	for _, crd := range csv.GetAllCRDDescriptions() {
		names = append(names, crd.Name)
	}
	for _, api := range slices.Concat(csv.Spec.APIServiceDefinitions.Owned, csv.Spec.APIServiceDefinitions.Required) {
		names = append(names, api.GetName())
	}
	// Every group and version has an APIService, whoever serves it.
	for _, gvk := range csv.Spec.NativeAPIs {
		names = append(names, gvk.Version+"."+gvk.Group)
	}
	return names
}

// identities returns the user and the groups as which a ServiceAccount is authorized.
func identities(namespace, name string) []string {
	return append(serviceaccount.MakeGroupNames(namespace), serviceaccount.MakeUsername(namespace, name), user.AllAuthenticated)
}

func subjectNames(bindingNamespace string, subjects []rbacv1.Subject) []string {
	return lists.Map(subjects, func(subject rbacv1.Subject) string {
		if subject.Kind == rbacv1.ServiceAccountKind {
			return serviceaccount.MakeUsername(cmp.Or(subject.Namespace, bindingNamespace), subject.Name)
		}
		return subject.Name
	})
}
