package kube

import (
	"context"
	"slices"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
)

// A CSV is copied to every namespace that it serves, so the cache keeps of a
// copy only its labels and, in these annotations, digests of the rest.
const (
	ContentDigest = "contentDigest"
	StatusDigest  = "statusDigest"
)

// ConfigName is the name of the one OLMConfig that counts.
const ConfigName = "cluster"

// IsCopy reports whether obj is a copy of an object in another namespace.
//
// The API's own IsCopied also believes the olm.operatorNamespace annotation,
// which published bundles carry by mistake.
func IsCopy(obj metav1.Object) bool {
	_, ok := obj.GetLabels()[v1alpha1.CopiedLabelKey]
	return ok
}

// NotCopies passes over the events of copies.
var NotCopies = predicate.NewPredicateFuncs(func(obj client.Object) bool { return !IsCopy(obj) })

// Digests returns the annotations that the cache would give csv if it were a copy.
func Digests(csv *v1alpha1.ClusterServiceVersion) map[string]string {
	return map[string]string{
		ContentDigest: Hash(csv.Labels, csv.Annotations, &csv.Spec),
		StatusDigest:  Hash(&csv.Status),
	}
}

// Originals is ListCached for the CSVs that are not copies.
func Originals(ctx context.Context, reader client.Reader, opts ...client.ListOption) []*v1alpha1.ClusterServiceVersion {
	csvs := ListCached(ctx, reader, &v1alpha1.ClusterServiceVersion{}, opts...)
	return slices.DeleteFunc(csvs, func(csv *v1alpha1.ClusterServiceVersion) bool { return IsCopy(csv) })
}

func trimCopy(csv *v1alpha1.ClusterServiceVersion) *v1alpha1.ClusterServiceVersion {
	trimmed := &v1alpha1.ClusterServiceVersion{TypeMeta: csv.TypeMeta, ObjectMeta: csv.ObjectMeta}
	trimmed.Annotations = Digests(csv)
	return trimmed
}

// Original is Cached for a CSV that is not a copy.
func Original(ctx context.Context, cache client.Reader, namespace, name string) *v1alpha1.ClusterServiceVersion {
	if csv := Cached[v1alpha1.ClusterServiceVersion](ctx, cache, namespace, name); csv != nil && !IsCopy(csv) {
		return csv
	}
	return nil
}
