package csv

import (
	"testing"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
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
