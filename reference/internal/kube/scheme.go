// Package kube is how every reconciler reaches the cluster: the scheme, the
// caches, ownership marks, and writes that happen only on change.
package kube

import (
	operatorsv1 "github.com/operator-framework/api/pkg/operators/v1"
	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	operatorsv2 "github.com/operator-framework/api/pkg/operators/v2"
	corev1 "k8s.io/api/core/v1"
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

// Name identifies the controller as user agent, field manager, lease and Deployment.
const Name = "olm-reference"

// CRDKind is the kind of a CustomResourceDefinition, for which its API has no constant.
const CRDKind = "CustomResourceDefinition"

// Scheme knows every type that the controller reads or writes.
var Scheme = newScheme()

func newScheme() *runtime.Scheme {
	scheme := runtime.NewScheme()
	builder := runtime.NewSchemeBuilder(
		clientgoscheme.AddToScheme,
		apiextensionsv1.AddToScheme,
		apiregistrationv1.AddToScheme,
		v1alpha1.AddToScheme,
		operatorsv1.AddToScheme,
		operatorsv2.AddToScheme,
	)
	utilruntime.Must(builder.AddToScheme(scheme))
	return scheme
}

// GVK returns the kind of obj. It panics on a Go type that Scheme lacks.
func GVK(obj runtime.Object) schema.GroupVersionKind {
	gvk, err := apiutil.GVKForObject(obj, Scheme)
	utilruntime.Must(err)
	return gvk
}

// ReferenceTo identifies obj in a status.
func ReferenceTo(obj client.Object) *corev1.ObjectReference {
	ref := &corev1.ObjectReference{Namespace: obj.GetNamespace(), Name: obj.GetName(), UID: obj.GetUID()}
	ref.SetGroupVersionKind(GVK(obj))
	return ref
}

// NameOf identifies obj, and any earlier or later object of its name.
func NameOf(obj client.Object) corev1.ObjectReference {
	return corev1.ObjectReference{Kind: GVK(obj).Kind, Namespace: obj.GetNamespace(), Name: obj.GetName()}
}

// Untyped returns the fields of obj, with its kind. It panics on a Go type that is no API type.
func Untyped(obj client.Object) *unstructured.Unstructured {
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(obj)
	utilruntime.Must(err)
	untyped := &unstructured.Unstructured{Object: fields}
	untyped.SetGroupVersionKind(GVK(obj))
	return untyped
}
