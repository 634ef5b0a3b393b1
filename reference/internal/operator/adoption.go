package operator

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/olmconform/olmconform/reference/internal/kube"
	"github.com/olmconform/olmconform/reference/internal/requirement"
)

// byCSV indexes objects by the CSVs that own them, by reference or by label.
const byCSV = "operator.csv"

// adopter passes component labels on: from a Subscription to its plan and CSV,
// and from a CSV to what it owns. Most objects are made with them, and need no write.
type adopter struct{ client kube.Client }

func setupAdoption(mgr ctrl.Manager) error {
	a := adopter{kube.NewClient(mgr)}
	originals := builder.WithPredicates(kube.NotCopies)
	subscriptions := settled(func(ctx context.Context, obj client.Object) []reconcile.Request {
		return kube.Requests(kube.Matches(ctx, a.client, &v1alpha1.Subscription{}, client.InNamespace(obj.GetNamespace())))
	})
	errs := []error{
		kube.NewController(mgr, "subscription-components").
			Watches(&v1alpha1.Subscription{}, settled(itself)).
			Watches(&v1alpha1.InstallPlan{}, subscriptions).
			Watches(&v1alpha1.ClusterServiceVersion{}, subscriptions, originals).
			Complete(kube.Quiet(reconcile.Func(a.adoptForSubscription))),
		// Keyed by CRD, so that many installs at once cost it few writes.
		kube.NewController(mgr, "crd-components").
			Watches(&apiextensionsv1.CustomResourceDefinition{}, settled(itself)).
			Watches(&v1alpha1.ClusterServiceVersion{}, settled(ownedCRDs), originals).
			Complete(kube.Quiet(reconcile.Func(a.adoptCRD))),
	}
	b := kube.NewController(mgr, "csv-components").Watches(&v1alpha1.ClusterServiceVersion{}, settled(itself), originals)
	for _, kind := range componentKinds {
		b.Watches(kind, settled(func(_ context.Context, obj client.Object) []reconcile.Request { return owningCSVs(obj) }))
		errs = append(errs, kube.Index(mgr, kind, byCSV, func(obj client.Object) (keys []string) {
			for _, owner := range owningCSVs(obj) {
				keys = append(keys, owner.String())
			}
			return keys
		}))
	}
	return errors.Join(append(errs, b.Complete(kube.Quiet(reconcile.Func(a.adoptForCSV))))...)
}

func owningCSVs(obj client.Object) []reconcile.Request {
	var owners []reconcile.Request
	for _, ref := range obj.GetOwnerReferences() {
		if ref.Kind == v1alpha1.ClusterServiceVersionKind {
			owners = append(owners, reconcile.Request{NamespacedName: client.ObjectKey{Namespace: obj.GetNamespace(), Name: ref.Name}})
		}
	}
	if owner, ok := kube.LabelledOwner(obj, v1alpha1.ClusterServiceVersionKind); ok && obj.GetNamespace() == "" {
		owners = append(owners, reconcile.Request{NamespacedName: owner})
	}
	return owners
}

func ownedCRDs(_ context.Context, csv client.Object) []reconcile.Request {
	var crds []reconcile.Request
	for _, crd := range csv.(*v1alpha1.ClusterServiceVersion).Spec.CustomResourceDefinitions.Owned {
		crds = append(crds, reconcile.Request{NamespacedName: client.ObjectKey{Name: crd.Name}})
	}
	return crds
}

func (a adopter) adoptForSubscription(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	sub, err := kube.Peek[v1alpha1.Subscription](ctx, a.client, req.Namespace, req.Name)
	if sub == nil || sub.Spec == nil {
		return reconcile.Result{}, err
	}
	key := kube.ComponentLabel(sub.Spec.Package, sub.Namespace)
	if len(validation.IsQualifiedName(key)) > 0 {
		return reconcile.Result{}, nil
	}
	label := map[string]string{key: ""}
	errs := []error{a.adopt(ctx, sub, label)}
	for _, csv := range kube.Originals(ctx, a.client, client.InNamespace(sub.Namespace)) {
		if csv.Name == sub.Status.InstalledCSV {
			errs = append(errs, a.adopt(ctx, csv, label))
		}
	}
	// Of the plans, only the latest is a component.
	for _, plan := range kube.Matches(ctx, a.client, &v1alpha1.InstallPlan{}, client.InNamespace(sub.Namespace)) {
		if ref := sub.Status.InstallPlanRef; ref != nil && ref.Name == plan.Name {
			errs = append(errs, a.adopt(ctx, plan, label))
		} else if plan.Spec.Generation < sub.Status.InstallPlanGeneration && !a.isWantedElsewhere(ctx, plan, sub) {
			labels := maps.Clone(plan.Labels)
			delete(labels, key)
			errs = append(errs, a.setLabels(ctx, plan, labels))
		}
	}
	return reconcile.Result{}, errors.Join(errs...)
}

// isWantedElsewhere reports whether a second Subscription to sub's package would put the label back on plan.
func (a adopter) isWantedElsewhere(ctx context.Context, plan *v1alpha1.InstallPlan, sub *v1alpha1.Subscription) bool {
	key := kube.ComponentLabel(sub.Spec.Package, sub.Namespace)
	twins := kube.Matches(ctx, a.client, sub, client.MatchingFields{byComponentKey: key})
	return slices.ContainsFunc(twins, func(twin *v1alpha1.Subscription) bool {
		return twin.Status.InstallPlanRef != nil && twin.Status.InstallPlanRef.Name == plan.Name
	})
}

func (a adopter) adoptForCSV(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	csv, err := kube.Peek[v1alpha1.ClusterServiceVersion](ctx, a.client, req.Namespace, req.Name)
	if csv == nil || kube.IsCopy(csv) || csv.DeletionTimestamp != nil {
		return reconcile.Result{}, err
	}
	var errs []error
	for _, kind := range componentKinds {
		for _, obj := range kube.Matches(ctx, a.client, kind, client.MatchingFields{byCSV: req.String()}) {
			errs = append(errs, a.adopt(ctx, obj, kube.ComponentLabels(csv)))
		}
	}
	return reconcile.Result{}, errors.Join(errs...)
}

func (a adopter) adoptCRD(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	crd, err := kube.Peek[apiextensionsv1.CustomResourceDefinition](ctx, a.client, "", req.Name)
	if crd == nil {
		return reconcile.Result{}, err
	}
	labels := map[string]string{}
	for _, csv := range kube.Originals(ctx, a.client, client.MatchingFields{requirement.ByAPI: crd.Name}) {
		if csv.OwnsCRD(crd.Name) && csv.DeletionTimestamp == nil {
			maps.Copy(labels, kube.ComponentLabels(csv))
		}
	}
	return reconcile.Result{}, a.adopt(ctx, crd, labels)
}

// adopt adds the labels that obj lacks. It changes no value, so two owners cannot fight.
func (a adopter) adopt(ctx context.Context, obj client.Object, labels map[string]string) error {
	return a.setLabels(ctx, obj, kube.Merge(labels, obj.GetLabels()))
}

// setLabels patches only the keys that differ, so it conflicts with no other writer.
func (a adopter) setLabels(ctx context.Context, before client.Object, labels map[string]string) error {
	if maps.Equal(before.GetLabels(), labels) {
		return nil
	}
	obj := before.DeepCopyObject().(client.Object)
	obj.SetLabels(labels)
	return client.IgnoreNotFound(a.client.Patch(ctx, obj, client.MergeFrom(before)))
}
