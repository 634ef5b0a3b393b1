package csv

import (
	"context"
	"slices"

	operatorsv1 "github.com/operator-framework/api/pkg/operators/v1"
	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apiregistrationv1 "k8s.io/kube-aggregator/pkg/apis/apiregistration/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/olmconform/olmconform/reference/internal/kube"
	"github.com/olmconform/olmconform/reference/internal/lists"
	"github.com/olmconform/olmconform/reference/internal/membership"
	"github.com/olmconform/olmconform/reference/internal/serving"
)

var (
	// remoteKinds can lie outside the CSV's namespace, where garbage collection does not follow.
	remoteKinds = []client.Object{
		&admissionv1.ValidatingWebhookConfiguration{}, &admissionv1.MutatingWebhookConfiguration{}, &apiregistrationv1.APIService{},
		&rbacv1.RoleBinding{}, &rbacv1.Role{}, &rbacv1.ClusterRoleBinding{}, &rbacv1.ClusterRole{},
	}
	// componentKinds are all that an installer applies, callers before what they call.
	componentKinds = append(slices.Clone(remoteKinds), &appsv1.Deployment{}, &corev1.Service{}, &corev1.Secret{})
)

// prune deletes the components that were applied for csv, apart from those to keep.
func prune(ctx context.Context, c kube.Client, csv *clusterServiceVersion, keep func(client.Object) bool) error {
	return removeApplied(ctx, c, csv, slices.DeleteFunc(labelledFor(ctx, c, csv, componentKinds), keep))
}

func removeApplied(ctx context.Context, c kube.Client, csv *clusterServiceVersion, components []client.Object) error {
	// Another OLM's webhook configuration has no proof. Left behind, it would refuse requests for good.
	isApplied := func(obj client.Object) bool { return kube.HasProof(obj, csv) || serving.IsAdmission(obj) }
	return kube.Remove(ctx, c.For(csv), lists.Filter(components, isApplied)...)
}

// evict takes everything from a CSV whose APIs are another group's. The reason is on record before anything goes.
func (r reconciler) evict(ctx context.Context, f facts) error {
	if !f.refusal.Evicts() || f.csv.Status.Reason != f.refusal.Reason {
		return nil
	}
	return prune(ctx, r.client, f.csv, func(client.Object) bool { return false })
}

// leaveFormerTargets takes back the rights that a CSV has where its group no longer points it.
func (r reconciler) leaveFormerTargets(ctx context.Context, f facts) error {
	var targets []string
	if f.group != nil && membership.IsResolved(f.group) {
		targets = f.group.Status.Namespaces
	} else if f.refusal == nil || f.refusal.Reason != v1alpha1.CSVReasonNoOperatorGroup {
		return nil // A second group, or one that is new, says nothing against the present targets.
	}
	return removeApplied(ctx, r.client, f.csv, lists.Filter(labelledFor(ctx, r.client, f.csv, remoteKinds), func(obj client.Object) bool {
		return kube.IsCopy(obj) && !slices.Contains(targets, obj.GetNamespace())
	}))
}

// finalize removes what garbage collection cannot, and lets the CSV go. CRDs and their objects stay.
func (r reconciler) finalize(ctx context.Context, csv *clusterServiceVersion) error {
	if !controllerutil.ContainsFinalizer(csv, kube.CSVFinalizer) {
		return nil
	}
	if err := r.resetConversions(ctx, csv); err != nil {
		return err
	}
	remote, err := r.remoteComponents(ctx, csv)
	if err != nil {
		return err
	}
	if err := removeApplied(ctx, r.client, csv, remote); err != nil {
		return err
	}
	before := csv.DeepCopy()
	controllerutil.RemoveFinalizer(csv, kube.CSVFinalizer)
	return client.IgnoreNotFound(r.client.PatchChange(ctx, before, csv))
}

// remoteComponents asks the API server, since what the cache misses now would
// stay for good. It spares those requests for a CSV that has no such components.
func (r reconciler) remoteComponents(ctx context.Context, csv *clusterServiceVersion) ([]client.Object, error) {
	reader, selector := r.client.Live, client.ListOption(client.MatchingLabels(kube.OwnerLabels(csv)))
	staysHome := !csv.HasCAResources() && csv.Annotations[operatorsv1.OperatorGroupTargetsAnnotationKey] == csv.Namespace
	if staysHome {
		reader, selector = r.client, client.MatchingFields{byOwner: client.ObjectKeyFromObject(csv).String()}
	}
	var components []client.Object
	for _, kind := range remoteKinds {
		found, err := kube.List(ctx, reader, kind, selector)
		if err != nil {
			return nil, err
		}
		components = append(components, found...)
	}
	return slices.DeleteFunc(components, func(obj client.Object) bool { return obj.GetNamespace() == csv.Namespace }), nil
}
