package kube

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	apiregistrationv1 "k8s.io/kube-aggregator/pkg/apis/apiregistration/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// ErrForeign says that a name is taken by an object that someone else made.
var ErrForeign = errors.New("already exists and belongs to someone else")

// A Claim marks live, which is blank or the cluster's copy, as its owner's, or refuses it.
type Claim func(live client.Object) error

// Converge makes the cluster hold the content, labels and annotations of each of wanted, in order.
func (c Client) Converge(ctx context.Context, claim Claim, wanted ...client.Object) error {
	for _, want := range wanted {
		live := Blank(want)
		err := c.Ensure(ctx, live, func() error {
			if err := claim(live); err != nil {
				return err
			}
			copyContent(live, want.DeepCopyObject().(client.Object))
			AddLabels(live, want.GetLabels())
			ReplaceAnnotations(live, want.GetAnnotations())
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// OwnedBy claims objects that are to go when owner goes: those that are new, that owner
// or an earlier namesake owns, or that are OLM's and have lost their owner.
func OwnedBy(owner client.Object) Claim {
	return func(live client.Object) error {
		refs := live.GetOwnerReferences()
		isFree := len(refs) == 0 && (live.GetUID() == "" || live.GetLabels()[ManagedLabel] == "true")
		isOwner := func(ref metav1.OwnerReference) bool {
			return ref.Kind == GVK(owner).Kind && ref.Name == owner.GetName()
		}
		if !isFree && !slices.ContainsFunc(refs, isOwner) {
			return Foreign(live)
		}
		AddOwner(live, owner)
		return nil
	}
}

// Foreign returns ErrForeign for obj.
func Foreign(obj client.Object) error {
	return fmt.Errorf("%s %s %w", GVK(obj).Kind, obj.GetName(), ErrForeign)
}

// copyContent gives live what want says, and keeps what the API server has filled in.
func copyContent(live, want client.Object) {
	switch live := live.(type) {
	case *corev1.Service:
		if want := want.(*corev1.Service); !Satisfies(&live.Spec, &want.Spec) || len(live.Spec.Selector) != len(want.Spec.Selector) {
			live.Spec.Type, live.Spec.Ports, live.Spec.Selector = cmp.Or(want.Spec.Type, live.Spec.Type), want.Spec.Ports, want.Spec.Selector
		}
	case *admissionv1.ValidatingWebhookConfiguration:
		if want := want.(*admissionv1.ValidatingWebhookConfiguration); !Satisfies(live, want) {
			live.Webhooks = want.Webhooks
		}
	case *admissionv1.MutatingWebhookConfiguration:
		if want := want.(*admissionv1.MutatingWebhookConfiguration); !Satisfies(live, want) {
			live.Webhooks = want.Webhooks
		}
	case *networkingv1.NetworkPolicy:
		live.Spec = want.(*networkingv1.NetworkPolicy).Spec
	case *apiregistrationv1.APIService:
		live.Spec = want.(*apiregistrationv1.APIService).Spec
	case *rbacv1.Role:
		live.Rules = want.(*rbacv1.Role).Rules
	case *rbacv1.ClusterRole:
		want := want.(*rbacv1.ClusterRole)
		if live.AggregationRule = want.AggregationRule; want.AggregationRule == nil {
			live.Rules = want.Rules // Otherwise Kubernetes fills them in.
		}
	case *rbacv1.RoleBinding:
		want := want.(*rbacv1.RoleBinding)
		live.RoleRef, live.Subjects = want.RoleRef, want.Subjects
	case *rbacv1.ClusterRoleBinding:
		want := want.(*rbacv1.ClusterRoleBinding)
		live.RoleRef, live.Subjects = want.RoleRef, want.Subjects
	}
}

// Blank returns an object of obj's type that has only its name and namespace.
func Blank[T client.Object](obj T) T {
	empty := reflect.New(reflect.TypeOf(obj).Elem()).Interface().(T)
	empty.SetNamespace(obj.GetNamespace())
	empty.SetName(obj.GetName())
	return empty
}

// Satisfies reports whether live has every value that want sets. Fields that only
// live has, such as the API server's defaults, do not count; extra list items do.
func Satisfies[T any](live, want *T) bool {
	liveFields, liveErr := runtime.DefaultUnstructuredConverter.ToUnstructured(live)
	wantFields, wantErr := runtime.DefaultUnstructuredConverter.ToUnstructured(want)
	return liveErr == nil && wantErr == nil && contains(liveFields, wantFields)
}

func contains(live, want any) bool {
	switch want := want.(type) {
	case nil:
		return true
	case []any:
		live, _ := live.([]any)
		return slices.EqualFunc(live, want, contains)
	case map[string]any:
		live, _ := live.(map[string]any)
		for key, value := range want {
			if !contains(live[key], value) {
				return false
			}
		}
		return true
	default:
		return live == want
	}
}
