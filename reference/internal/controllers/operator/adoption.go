package operator

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/olmconform/olmconform/reference/internal/kube"
	"github.com/olmconform/olmconform/reference/internal/lists"
	"github.com/olmconform/olmconform/reference/internal/requirement"
)

// byCSV indexes objects by the CSVs that own them, by reference or by label.
const byCSV = "operator.csv"

// adopter passes component labels on: from a Subscription to its plan and CSV,
// and from a CSV to what it owns. Most objects are made with them, and need no write.
type adopter struct{ client kube.Client }

func setupAdoption(mgr *kube.Manager) {
	a := adopter{mgr.Client}
	itself, subscriptions := settled(kube.OwnKey), settled(kube.KeysInSameNamespace(a.client, &v1alpha1.Subscription{}))
	owners := settled(func(_ context.Context, obj client.Object) []client.ObjectKey { return owningCSVs(obj) })
	kube.IndexEach(mgr, componentKinds, byCSV, func(obj client.Object) []string { return lists.Map(owningCSVs(obj), client.ObjectKey.String) })
	mgr.Controller("subscription-components").
		Handles(&v1alpha1.Subscription{}, itself).
		Handles(&v1alpha1.InstallPlan{}, subscriptions).
		Handles(&v1alpha1.ClusterServiceVersion{}, subscriptions, kube.NotCopies).
		Complete(a.adoptForSubscription)
	// Keyed by CRD, so that many installs at once cost it few writes.
	mgr.Controller("crd-components").
		Handles(&apiextensionsv1.CustomResourceDefinition{}, itself).
		Handles(&v1alpha1.ClusterServiceVersion{}, settled(ownedCRDs), kube.NotCopies).
		Complete(a.adoptCRD)
	mgr.Controller("csv-components").
		Handles(&v1alpha1.ClusterServiceVersion{}, itself, kube.NotCopies).
		HandlesEach(componentKinds, owners).
		Complete(a.adoptForCSV)
}

func owningCSVs(obj client.Object) []client.ObjectKey {
	var owners []client.ObjectKey
	for _, ref := range obj.GetOwnerReferences() {
		if ref.Kind == v1alpha1.ClusterServiceVersionKind {
			owners = append(owners, client.ObjectKey{Namespace: obj.GetNamespace(), Name: ref.Name})
		}
	}
	if owner, ok := kube.LabelledOwner(obj, v1alpha1.ClusterServiceVersionKind); ok && obj.GetNamespace() == "" {
		owners = append(owners, owner)
	}
	return owners
}

func ownedCRDs(_ context.Context, csv client.Object) []client.ObjectKey {
	owned := csv.(*v1alpha1.ClusterServiceVersion).Spec.CustomResourceDefinitions.Owned
	return lists.Map(owned, func(crd v1alpha1.CRDDescription) client.ObjectKey { return client.ObjectKey{Name: crd.Name} })
}

func (a adopter) adoptForSubscription(ctx context.Context, req client.ObjectKey) error {
	sub := kube.Cached[v1alpha1.Subscription](ctx, a.client, req.Namespace, req.Name)
	if sub == nil || sub.Spec == nil {
		return nil
	}
	key, label := kube.ComponentLabel(sub.Spec.Package, sub.Namespace), kube.PackageComponent(sub.Spec.Package, sub.Namespace)
	if label == nil {
		return nil
	}
	errs := []error{a.adopt(ctx, sub, label)}
	if csv := kube.Original(ctx, a.client, sub.Namespace, sub.Status.InstalledCSV); csv != nil {
		errs = append(errs, a.adopt(ctx, csv, label))
	}
	// Of the plans, only the latest is a component.
	for _, plan := range kube.ListCached(ctx, a.client, &v1alpha1.InstallPlan{}, client.InNamespace(sub.Namespace)) {
		if ref := sub.Status.InstallPlanRef; ref != nil && ref.Name == plan.Name {
			errs = append(errs, a.adopt(ctx, plan, label))
		} else if plan.Spec.Generation < sub.Status.InstallPlanGeneration && !a.isWantedElsewhere(ctx, plan, sub) {
			labels := maps.Clone(plan.Labels)
			delete(labels, key)
			errs = append(errs, client.IgnoreNotFound(a.client.Relabel(ctx, plan, labels)))
		}
	}
	return errors.Join(errs...)
}

// isWantedElsewhere reports whether a second Subscription to sub's package would put the label back on plan.
func (a adopter) isWantedElsewhere(ctx context.Context, plan *v1alpha1.InstallPlan, sub *v1alpha1.Subscription) bool {
	key := kube.ComponentLabel(sub.Spec.Package, sub.Namespace)
	twins := kube.ListCached(ctx, a.client, sub, client.MatchingFields{byComponentKey: key})
	return slices.ContainsFunc(twins, func(twin *v1alpha1.Subscription) bool {
		return twin.Status.InstallPlanRef != nil && twin.Status.InstallPlanRef.Name == plan.Name
	})
}

func (a adopter) adoptForCSV(ctx context.Context, req client.ObjectKey) error {
	csv := kube.Original(ctx, a.client, req.Namespace, req.Name)
	if csv == nil || csv.DeletionTimestamp != nil {
		return nil
	}
	a.client = a.client.For(csv)
	owned := kube.ListCachedKinds(ctx, a.client, componentKinds, client.MatchingFields{byCSV: req.String()})
	return errors.Join(lists.Map(owned, func(obj client.Object) error { return a.adopt(ctx, obj, kube.ComponentLabels(csv)) })...)
}

func (a adopter) adoptCRD(ctx context.Context, req client.ObjectKey) error {
	crd := kube.Cached[apiextensionsv1.CustomResourceDefinition](ctx, a.client, "", req.Name)
	if crd == nil {
		return nil
	}
	labels := map[string]string{}
	for _, csv := range kube.Originals(ctx, a.client, client.MatchingFields{requirement.ByAPI: crd.Name}) {
		if csv.OwnsCRD(crd.Name) && csv.DeletionTimestamp == nil {
			maps.Copy(labels, kube.ComponentLabels(csv))
		}
	}
	return a.adopt(ctx, crd, labels)
}

// adopt adds the labels that obj lacks. It changes no value, so two owners cannot fight.
func (a adopter) adopt(ctx context.Context, obj client.Object, labels map[string]string) error {
	return client.IgnoreNotFound(a.client.Relabel(ctx, obj, kube.Merge(labels, obj.GetLabels())))
}
