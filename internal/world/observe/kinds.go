// Package observe watches a cluster once for a whole run, and gives each scenario a journal of every
// revision of the objects that are its own.
package observe

import (
	"reflect"
	"slices"

	operatorsv1 "github.com/operator-framework/api/pkg/operators/v1"
	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	operatorsv2 "github.com/operator-framework/api/pkg/operators/v2"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	policyv1 "k8s.io/api/policy/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	apiregistrationv1 "k8s.io/kube-aggregator/pkg/apis/apiregistration/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"
)

// Scheme knows every type that scenarios read or write.
var Scheme = newScheme()

func newScheme() *runtime.Scheme {
	scheme := runtime.NewScheme()
	builder := runtime.NewSchemeBuilder(clientgoscheme.AddToScheme, apiextensionsv1.AddToScheme,
		apiregistrationv1.AddToScheme, v1alpha1.AddToScheme, operatorsv1.AddToScheme, operatorsv2.AddToScheme)
	utilruntime.Must(builder.AddToScheme(scheme))
	return scheme
}

// watched has an object of each kind that journals record.
var watched = []client.Object{
	&v1alpha1.CatalogSource{}, &v1alpha1.Subscription{}, &v1alpha1.InstallPlan{}, &v1alpha1.ClusterServiceVersion{},
	&operatorsv1.OperatorGroup{}, &operatorsv1.Operator{}, &operatorsv2.OperatorCondition{},
	&corev1.Namespace{}, &corev1.Pod{}, &corev1.Service{}, &corev1.ServiceAccount{}, &corev1.ConfigMap{}, &corev1.Secret{},
	&appsv1.Deployment{}, &batchv1.Job{}, &networkingv1.NetworkPolicy{},
	&policyv1.PodDisruptionBudget{}, &schedulingv1.PriorityClass{},
	&rbacv1.Role{}, &rbacv1.RoleBinding{}, &rbacv1.ClusterRole{}, &rbacv1.ClusterRoleBinding{},
	&admissionv1.ValidatingWebhookConfiguration{}, &admissionv1.MutatingWebhookConfiguration{},
	&apiextensionsv1.CustomResourceDefinition{}, &apiregistrationv1.APIService{},
}

func groupVersionKind(object client.Object) schema.GroupVersionKind {
	kind, _ := apiutil.GVKForObject(object, Scheme) // It is blank for a type that no scenario uses.
	return kind
}

// Kind is the kind of any object, although a typed one's own TypeMeta is usually blank.
func Kind(object client.Object) string {
	if untyped, ok := object.(*unstructured.Unstructured); ok {
		return untyped.GetKind()
	}
	return reflect.TypeOf(object).Elem().Name()
}

// IsOLMKind reports whether the object is of one of OLM's own kinds.
func IsOLMKind(object client.Object) bool {
	return groupVersionKind(object).Group == v1alpha1.GroupName
}

// IsWatched reports whether journals record the object's kind.
func IsWatched(object client.Object) bool {
	kind := groupVersionKind(object).GroupKind()
	return slices.ContainsFunc(watched, func(example client.Object) bool { return groupVersionKind(example).GroupKind() == kind })
}

// Kinds lists the kinds that journals record.
func Kinds() []string {
	kinds := make([]string, len(watched))
	for i, object := range watched {
		kinds[i] = Kind(object)
	}
	return kinds
}
