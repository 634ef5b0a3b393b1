package kube_test

import (
	"testing"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	"github.com/stretchr/testify/require"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/types"
	"pgregory.net/rapid"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/olmconform/olmconform/reference/internal/kube"
	"github.com/olmconform/olmconform/reference/internal/kube/kubetest"
)

func csv(name, replaces string) *v1alpha1.ClusterServiceVersion {
	return &v1alpha1.ClusterServiceVersion{
		ObjectMeta: metav1.ObjectMeta{Namespace: "ns", Name: name, UID: types.UID(name)},
		Spec:       v1alpha1.ClusterServiceVersionSpec{Replaces: replaces},
	}
}

func TestStandingOf(t *testing.T) {
	v3, partner := csv("v3", "v2"), csv("partner", "")
	server := kubetest.Cluster().WithObjects(csv("v1", "v3"), csv("v2", "v1"), v3, csv("v4", "v3"), csv("rival", ""), partner).Build()
	c := kubetest.Client(server)
	refers := func(name string) string {
		return "ownerReferences: [{kind: ClusterServiceVersion, uid: old, name: " + name + "}]"
	}
	labels := func(namespace, name string) string {
		return "labels: {olm.owner.kind: ClusterServiceVersion, olm.owner.namespace: " + namespace + ", olm.owner: " + name + "}"
	}
	const secret, account = "apiVersion: v1, kind: Secret", "apiVersion: v1, kind: ServiceAccount"
	const managed = "labels: {olm.managed: 'true'}"
	for name, test := range map[string]struct {
		kind, metadata   string
		forCSV, forNoOne kube.Standing
	}{
		"a user's":                   {secret, "", kube.Foreign, kube.Foreign},
		"another controller's":       {secret, managed + ", ownerReferences: [{kind: Job, name: v3}]", kube.Foreign, kube.Foreign},
		"an earlier namesake's":      {secret, refers("v3"), kube.Own, kube.Foreign},
		"its own by labels":          {secret, labels("ns", "v3"), kube.Own, kube.Foreign},
		"an ancestor's":              {secret, refers("v1"), kube.Own, kube.Foreign},
		"a successor's":              {secret, refers("v4"), kube.Foreign, kube.Foreign},
		"another operator's":         {secret, labels("ns", "rival"), kube.Foreign, kube.Foreign},
		"that of a CSV that is gone": {secret, labels("elsewhere", "v1"), kube.Own, kube.Foreign},
		"a partner's":                {secret, refers("partner"), kube.Shared, kube.Foreign},
		"an orphan":                  {secret, managed, kube.Shared, kube.Foreign},
		"a user's account":           {account, "", kube.Shared, kube.Foreign},
		"a CRD":                      {"apiVersion: apiextensions.k8s.io/v1, kind: " + kube.CRDKind, refers("v3"), kube.Shared, kube.Shared},
		"a plan":                     {"apiVersion: operators.coreos.com/v1alpha1, kind: InstallPlan", "", kube.Own, kube.Own},
	} {
		live := kubetest.Parse[unstructured.Unstructured](t, "{"+test.kind+", metadata: {namespace: ns, "+test.metadata+"}}")
		require.Equal(t, test.forCSV, c.For(v3, partner).StandingOf(t.Context(), live), name)
		require.Equal(t, test.forNoOne, c.StandingOf(t.Context(), live), name)
	}
}

func TestCopiedMarksProveNothing(t *testing.T) {
	owner := csv("v1", "")
	applied := &rbacv1.ClusterRole{ObjectMeta: metav1.ObjectMeta{Name: "applied"}}
	kube.AddProof(applied, owner)
	forged, namesake := applied.DeepCopy(), owner.DeepCopy()
	forged.Name, namesake.UID = "cluster-admin", "2"

	require.True(t, kube.HasProof(applied, owner))
	require.False(t, kube.HasProof(forged, owner), "an object with copied annotations")
	require.False(t, kube.HasProof(applied, namesake), "a CSV of the same name")
}

func TestLabelsNameAnyOwner(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		owner, obj := csv(kubetest.Name().Draw(t, "name"), ""), &rbacv1.ClusterRole{}
		kube.LabelOwner(obj, csv(kubetest.Name().Draw(t, "earlier owner"), ""))
		kube.LabelOwner(obj, owner)
		require.Empty(t, metavalidation.ValidateLabels(obj.Labels, nil))
		key, ok := kube.LabelledOwner(obj, v1alpha1.ClusterServiceVersionKind)
		require.True(t, ok)
		require.Equal(t, client.ObjectKeyFromObject(owner), key)
	})
}
