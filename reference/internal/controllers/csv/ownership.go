package csv

import (
	"context"
	"fmt"
	"slices"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/olmconform/olmconform/reference/internal/kube"
)

// proofAnnotation marks what was applied for a CSV, and nothing without it is
// ever deleted. Its value depends on the CSV's UID and on the object's name, so
// unlike the owner labels it means nothing when copied to another object.
const proofAnnotation = "olmconform.io/applied-for"

// ensure makes the component that live names exist, belong to the CSV and satisfy mutate.
func (i *installer) ensure(ctx context.Context, live client.Object, mutate func() error) error {
	return i.scoped.Ensure(ctx, live, func() error {
		if err := i.claim(ctx, live); err != nil {
			return err
		}
		return mutate()
	})
}

// apply makes want a component of the CSV.
func (i *installer) apply(ctx context.Context, want client.Object) error {
	return i.scoped.Converge(ctx, func(live client.Object) error { return i.claim(ctx, live) }, want)
}

func (i *installer) claim(ctx context.Context, live client.Object) error {
	i.wanted.Insert(referenceTo(live))
	err := i.checkOwner(ctx, live)
	if err == nil {
		own(live, i.csv)
	}
	return err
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
		return kube.Foreign(live)
	}
	isOwner := func(csv *clusterServiceVersion) bool { return client.ObjectKeyFromObject(csv) == owner }
	if isOwner(i.csv) || slices.ContainsFunc(i.ancestors, isOwner) {
		return nil
	}
	if kube.Original(ctx, i.own, owner.Namespace, owner.Name) != nil {
		return fmt.Errorf("%w: csv %s", kube.Foreign(live), owner)
	}
	return nil
}

// own makes csv the only CSV that obj belongs to.
func own(obj client.Object, csv *clusterServiceVersion) {
	kube.AddLabels(obj, kube.OwnerLabels(csv), kube.ComponentLabels(csv))
	kube.AddAnnotations(obj, map[string]string{proofAnnotation: proof(obj, csv)})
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

func exists(obj client.Object) bool {
	return obj.GetUID() != ""
}

func referenceTo(obj client.Object) corev1.ObjectReference {
	return corev1.ObjectReference{Kind: kube.GVK(obj).Kind, Namespace: obj.GetNamespace(), Name: obj.GetName()}
}
