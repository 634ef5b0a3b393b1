package csv

import (
	"context"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/olmconform/olmconform/reference/internal/adoption"
	"github.com/olmconform/olmconform/reference/internal/kube"
	"github.com/olmconform/olmconform/reference/internal/membership"
)

// findRecord gives f the CSV's record. One that no plan of this controller's has made gets it by adoption.
func (r reconciler) findRecord(ctx context.Context, f *facts, plans []*v1alpha1.InstallPlan) (err error) {
	csv := f.csv
	// In this order, a record that is handed on meanwhile is seen in one place or the other.
	isRestored := r.grants.HasRestored(ctx, csv)
	if f.record, err = r.grants.Get(ctx, csv); err != nil || f.record.UID != "" {
		return err
	}
	if isBeingInstalled(csv, plans) {
		f.awaitsRecord = csv.HasCAResources() && !hasStarted(csv)
		return nil
	}
	if f.awaitsRecord = isRestored; isRestored || f.group != nil && !membership.IsResolved(f.group) {
		return nil
	}
	install := adoption.Install{CSV: csv, Group: f.group, Plans: plans, Labelled: labelledFor(ctx, r.client, csv, adoption.Kinds)}
	if manifests := kube.Cached[rbacv1.ClusterRole](ctx, r.client, "", kube.Name); manifests != nil {
		install.TakenOver = manifests.CreationTimestamp.Time
	}
	result := install.Derive(ctx, r.client)
	if !result.IsAdopted {
		return nil
	}
	if err := r.grants.TakeUp(ctx, csv, result.Record); err != nil {
		return err
	}
	r.client.Events.Eventf(csv, nil, corev1.EventTypeNormal, "Adopted", "Adopt", "Taken up as it is, with the rights that it holds")
	if result.Unproven {
		r.client.Warn(csv, "RightsNotGranted", "Adopt", adoption.UnprovenNote)
	}
	f.record, err = r.grants.Get(ctx, csv)
	return err
}

// labelledFor returns the objects of some kinds whose labels name csv.
func labelledFor(ctx context.Context, cache client.Reader, csv *clusterServiceVersion, kinds []client.Object) []client.Object {
	return kube.ListCachedKinds(ctx, cache, kinds, client.MatchingFields{byOwner: client.ObjectKeyFromObject(csv).String()})
}
