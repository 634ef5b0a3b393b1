package kube

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// ErrForeign says that a name is taken by an object that someone else made.
var ErrForeign = errors.New("already exists and belongs to someone else")

// Standing is what a client may do with an object that exists.
type Standing int

const (
	// Foreign objects are left as they are.
	Foreign Standing = iota
	// Shared objects may be changed, and are never deleted.
	Shared
	// Own objects may be changed and deleted.
	Own
)

// For returns a client that acts for owner. It may also change what belongs to partners.
func (c Client) For(owner client.Object, partners ...client.Object) Client {
	c.owners = append([]client.Object{owner}, partners...)
	return c
}

// StandingOf decides whose live is. Every change and every deletion asks it first.
func (c Client) StandingOf(ctx context.Context, live client.Object) Standing {
	switch kind := GVK(live); {
	case kind.Group == v1alpha1.GroupName:
		return Own // OLM's API.
	case kind.Kind == CRDKind, kind.Kind == "Namespace":
		return Shared
	case len(c.owners) == 0:
		return Foreign
	}
	csv, actsForCSV := c.owners[0].(*v1alpha1.ClusterServiceVersion)
	isMarkedFor := func(owner client.Object) bool {
		marked := MarkedOwners(live, GVK(owner).Kind)
		return IsOwnedBy(live, owner) || HasProof(live, owner) || slices.Contains(marked, client.ObjectKeyFromObject(owner))
	}
	switch {
	case isMarkedFor(c.owners[0]), actsForCSV && c.inherits(ctx, csv, live):
		return Own
	case slices.ContainsFunc(c.owners[1:], isMarkedFor), isStray(live), actsForCSV && GVK(live).Kind == "ServiceAccount":
		return Shared
	}
	return Foreign
}

// inherits reports whether live was made for a CSV that csv replaces, or only for CSVs that are gone.
func (c Client) inherits(ctx context.Context, csv *v1alpha1.ClusterServiceVersion, live client.Object) bool {
	if len(MarkedOwners(live, v1alpha1.ClusterServiceVersionKind)) == 0 {
		return false
	}
	holders := c.HoldersOf(ctx, live)
	return len(holders) == 0 || slices.ContainsFunc(holders, func(holder *v1alpha1.ClusterServiceVersion) bool {
		return Replaces(ctx, c, csv, holder)
	})
}

// HoldersOf returns the CSVs that exist and that live is marked for.
func (c Client) HoldersOf(ctx context.Context, live client.Object) (holders []*v1alpha1.ClusterServiceVersion) {
	for _, key := range MarkedOwners(live, v1alpha1.ClusterServiceVersionKind) {
		if holder := Original(ctx, c, key.Namespace, key.Name); holder != nil {
			holders = append(holders, holder)
		}
	}
	return holders
}

// Replaces reports whether spec.replaces leads from csv to other, over the CSVs in their namespace.
func Replaces(ctx context.Context, cache client.Reader, csv, other *v1alpha1.ClusterServiceVersion) bool {
	seen := map[string]bool{}
	for csv != nil && csv.Namespace == other.Namespace && csv.Spec.Replaces != "" && !seen[csv.Name] {
		if csv.Spec.Replaces == other.Name {
			return true
		}
		seen[csv.Name] = true
		csv = Original(ctx, cache, csv.Namespace, csv.Spec.Replaces)
	}
	return false
}

// MarkedOwners returns the owners of a kind that obj names, by reference or by label. An earlier namesake counts as the owner.
func MarkedOwners(obj client.Object, kind string) (owners []client.ObjectKey) {
	for _, ref := range obj.GetOwnerReferences() {
		if ref.Kind == kind {
			owners = append(owners, client.ObjectKey{Namespace: obj.GetNamespace(), Name: ref.Name})
		}
	}
	if key, ok := LabelledOwner(obj, kind); ok {
		owners = append(owners, key)
	}
	return owners
}

// isStray reports whether obj is OLM's and has no owner, as after a restore, or as upstream leaves a bundle's cluster roles.
func isStray(obj client.Object) bool {
	return obj.GetLabels()[ManagedLabel] == "true" && obj.GetLabels()[OwnerKindLabel] == "" && len(obj.GetOwnerReferences()) == 0
}

func (c Client) checkClaim(ctx context.Context, live client.Object) error {
	if c.StandingOf(ctx, live) == Foreign {
		return NotOurs(live)
	}
	return nil
}

// NotOurs returns ErrForeign for obj, and names the CSV that it is marked for.
func NotOurs(obj client.Object) error {
	err := fmt.Errorf("%s %s %w", GVK(obj).Kind, obj.GetName(), ErrForeign)
	if owners := MarkedOwners(obj, v1alpha1.ClusterServiceVersionKind); len(owners) > 0 {
		return fmt.Errorf("%w: csv %s", err, owners[0])
	}
	return err
}
