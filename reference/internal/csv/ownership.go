package csv

import (
	"context"
	"fmt"
	"reflect"
	"slices"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	apiregistrationv1 "k8s.io/kube-aggregator/pkg/apis/apiregistration/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/olmconform/olmconform/reference/internal/kube"
	"github.com/olmconform/olmconform/reference/internal/serving"
)

// proofAnnotation marks what was applied for a CSV, and nothing without it is
// ever deleted. Its value depends on the CSV's UID and on the object's name, so
// unlike the owner labels it means nothing when copied to another object.
const proofAnnotation = "olmconform.io/applied-for"

// apply makes the component that live names exist, belong to the CSV and satisfy mutate.
func (i *installer) apply(ctx context.Context, live client.Object, mutate func() error) error {
	i.wanted.Insert(referenceTo(live))
	return i.scoped.Ensure(ctx, live, func() error {
		if err := i.checkOwner(ctx, live); err != nil {
			return err
		}
		if err := mutate(); err != nil {
			return err
		}
		own(live, i.csv)
		return nil
	})
}

// converge applies want, and returns the cluster's copy.
func (i *installer) converge(ctx context.Context, want client.Object) (client.Object, error) {
	live := blank(want)
	return live, i.apply(ctx, live, func() error {
		copyContent(live, want.DeepCopyObject().(client.Object))
		live.SetLabels(kube.Merge(live.GetLabels(), want.GetLabels()))
		live.SetAnnotations(kube.Merge(live.GetAnnotations(), want.GetAnnotations()))
		return nil
	})
}

// checkOwner lets a CSV take over from its ancestors and from CSVs that are
// gone, and adopt a workload that was deployed without OLM.
func (i *installer) checkOwner(ctx context.Context, live client.Object) error {
	if !exists(live) || isApplied(live, i.csv) {
		return nil
	}
	owner, labelled := kube.LabelledOwner(live, v1alpha1.ClusterServiceVersionKind)
	if !labelled {
		switch live.(type) {
		case *appsv1.Deployment, *corev1.Service, *corev1.Secret:
			return nil
		}
		return fmt.Errorf("%s %s %w", kube.GVK(live).Kind, live.GetName(), kube.ErrForeign)
	}
	isOwner := func(csv *clusterServiceVersion) bool { return client.ObjectKeyFromObject(csv) == owner }
	if isOwner(i.csv) || slices.ContainsFunc(i.ancestors, isOwner) {
		return nil
	}
	other, err := kube.Peek[clusterServiceVersion](ctx, i.own, owner.Namespace, owner.Name)
	if other != nil && !kube.IsCopy(other) {
		return fmt.Errorf("%s %s %w: csv %s", kube.GVK(live).Kind, live.GetName(), kube.ErrForeign, owner)
	}
	return err
}

// own makes csv the only CSV that obj belongs to.
func own(obj client.Object, csv *clusterServiceVersion) {
	obj.SetLabels(kube.Merge(obj.GetLabels(), kube.OwnerLabels(csv), kube.ComponentLabels(csv)))
	obj.SetAnnotations(kube.Merge(obj.GetAnnotations(), map[string]string{proofAnnotation: proof(obj, csv)}))
	if obj.GetNamespace() == csv.Namespace {
		obj.SetOwnerReferences(slices.DeleteFunc(obj.GetOwnerReferences(), func(ref metav1.OwnerReference) bool {
			return ref.Kind == v1alpha1.ClusterServiceVersionKind && ref.UID != csv.UID
		}))
		kube.AddOwner(obj, csv)
	}
}

func proof(obj client.Object, csv *clusterServiceVersion) string {
	return kube.Hash(csv.UID, referenceTo(obj))
}

func isApplied(obj client.Object, csv *clusterServiceVersion) bool {
	return obj.GetAnnotations()[proofAnnotation] == proof(obj, csv)
}

// copyContent gives live what want says, and keeps what the API server has filled in.
func copyContent(live, want client.Object) {
	sameWebhook := live.GetLabels()[serving.WebhookHashLabel] == want.GetLabels()[serving.WebhookHashLabel]
	switch live := live.(type) {
	case *corev1.Service:
		if want := want.(*corev1.Service); !kube.Satisfies(&live.Spec, &want.Spec) || len(live.Spec.Selector) != len(want.Spec.Selector) {
			live.Spec.Ports, live.Spec.Selector = want.Spec.Ports, want.Spec.Selector
		}
	case *admissionv1.ValidatingWebhookConfiguration:
		if want := want.(*admissionv1.ValidatingWebhookConfiguration); !sameWebhook || !kube.Satisfies(live, want) {
			live.Webhooks = want.Webhooks
		}
	case *admissionv1.MutatingWebhookConfiguration:
		if want := want.(*admissionv1.MutatingWebhookConfiguration); !sameWebhook || !kube.Satisfies(live, want) {
			live.Webhooks = want.Webhooks
		}
	case *apiregistrationv1.APIService:
		live.Spec = want.(*apiregistrationv1.APIService).Spec
	case *rbacv1.Role:
		live.Rules = want.(*rbacv1.Role).Rules
	case *rbacv1.ClusterRole:
		live.Rules = want.(*rbacv1.ClusterRole).Rules
	case *rbacv1.RoleBinding:
		want := want.(*rbacv1.RoleBinding)
		live.RoleRef, live.Subjects = want.RoleRef, want.Subjects
	case *rbacv1.ClusterRoleBinding:
		want := want.(*rbacv1.ClusterRoleBinding)
		live.RoleRef, live.Subjects = want.RoleRef, want.Subjects
	}
}

// blank returns an object of obj's type that has only its name and namespace.
func blank[T client.Object](obj T) T {
	empty := reflect.New(reflect.TypeOf(obj).Elem()).Interface().(T)
	empty.SetNamespace(obj.GetNamespace())
	empty.SetName(obj.GetName())
	return empty
}

func exists(obj client.Object) bool {
	return obj.GetUID() != ""
}

func referenceTo(obj client.Object) corev1.ObjectReference {
	return corev1.ObjectReference{Kind: kube.GVK(obj).Kind, Namespace: obj.GetNamespace(), Name: obj.GetName()}
}
