package csv

import (
	"testing"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/olmconform/olmconform/reference/internal/kube"
)

func TestClaimHandsOverOnlyFromCSVs(t *testing.T) {
	next := &clusterServiceVersion{ObjectMeta: metav1.ObjectMeta{Namespace: "ns", Name: "v2", UID: "2"}}
	d := &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Namespace: "ns", OwnerReferences: []metav1.OwnerReference{
		{Kind: v1alpha1.ClusterServiceVersionKind, Name: "v1", UID: "1"}, {Kind: "ConfigMap", Name: "theirs", UID: "3"},
	}}}
	(&installer{facts: facts{csv: next}, wanted: sets.New[corev1.ObjectReference]()}).claim(d)
	if refs := d.OwnerReferences; len(refs) != 2 || refs[0].Name != "theirs" || refs[1].Name != "v2" {
		t.Errorf("owners are %v, want theirs and v2", refs)
	}
}

func TestSubscriptionOf(t *testing.T) {
	subscription := func(pkg, current string) *v1alpha1.Subscription {
		return &v1alpha1.Subscription{
			ObjectMeta: metav1.ObjectMeta{Namespace: "ns", Name: pkg},
			Spec:       &v1alpha1.SubscriptionSpec{Package: pkg, Config: &v1alpha1.SubscriptionConfig{}},
			Status:     v1alpha1.SubscriptionStatus{CurrentCSV: current},
		}
	}
	csv := &clusterServiceVersion{ObjectMeta: metav1.ObjectMeta{Name: "v1", Labels: map[string]string{kube.ComponentLabel("lamp", "ns"): ""}}}
	late, naming, unrelated := subscription("lamp", ""), subscription("wick", "v1"), subscription("oil", "other")

	if got := subscriptionOf(csv, []*v1alpha1.Subscription{unrelated, late, {}}).Spec.Config; got != late.Spec.Config {
		t.Error("a Subscription without a status is not found by its package")
	}
	if got := subscriptionOf(csv, []*v1alpha1.Subscription{late, naming}).Spec.Config; got != naming.Spec.Config {
		t.Error("a label won over a status")
	}
	if got := subscriptionOf(csv, []*v1alpha1.Subscription{unrelated}).Spec.Config; got != nil {
		t.Error("another package's config was taken")
	}
}
