package grantrecord

import (
	"testing"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/olmconform/olmconform/reference/internal/grant"
	"github.com/olmconform/olmconform/reference/internal/kube"
	"github.com/olmconform/olmconform/reference/internal/kube/kubetest"
	"github.com/olmconform/olmconform/reference/internal/lists"
)

func TestRightsLastAsLongAsTheLastCSVThatWasGivenThem(t *testing.T) {
	csv := func(namespace string) *v1alpha1.ClusterServiceVersion {
		return kubetest.Parse[v1alpha1.ClusterServiceVersion](t, "metadata: {name: v1, namespace: "+namespace+", uid: "+namespace+"}")
	}
	role := func(name string) *rbacv1.ClusterRole {
		return kubetest.Parse[rbacv1.ClusterRole](t, "metadata: {name: "+name+"}")
	}
	ctx, first, second, forged := t.Context(), csv("a"), csv("b"), role("forged")
	kube.LabelOwner(forged, first)
	server := kubetest.Cluster().WithObjects(first, second, forged, role("users")).
		WithIndex(&corev1.ConfigMap{}, "grantMentions", func(client.Object) []string { return []string{"ClusterRole//given"} }).
		Build()
	r := reconciler{grant.Store{Client: kubetest.Client(server), Namespace: "olm"}}
	var record grant.Record
	require.NoError(t, record.Add(kube.Untyped(role("given"))))
	require.NoError(t, record.Add(kube.Untyped(role("users"))))
	require.NoError(t, r.Put(ctx, first, record))
	require.NoError(t, r.Put(ctx, second, record))
	rolesAfter := func(csv *v1alpha1.ClusterServiceVersion) []string {
		_, err := r.reconcile(ctx, client.ObjectKey{Namespace: "olm", Name: grant.NameFor(csv)})
		require.NoError(t, err)
		return lists.Map(kube.ListCached(ctx, server, &rbacv1.ClusterRole{}), (*rbacv1.ClusterRole).GetName)
	}

	require.Equal(t, []string{"forged", "given", "users"}, rolesAfter(first), "a missing role is restored")
	require.NoError(t, server.Delete(ctx, first))
	require.Equal(t, []string{"forged", "given", "users"}, rolesAfter(first), "it is handed over")
	require.NoError(t, server.Delete(ctx, second))
	require.Equal(t, []string{"forged", "users"}, rolesAfter(second), "only what is both on record and labelled goes")
	require.Empty(t, kube.ListCached(ctx, server, &corev1.ConfigMap{}))
}
