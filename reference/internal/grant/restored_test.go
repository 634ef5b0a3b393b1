package grant

import (
	"testing"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/olmconform/olmconform/reference/internal/kube"
	"github.com/olmconform/olmconform/reference/internal/kube/kubetest"
)

func TestARestoredCSVOwnsAgainOnlyWhatItsPlanMade(t *testing.T) {
	csv := kubetest.Parse[v1alpha1.ClusterServiceVersion](t, "metadata: {name: v1, namespace: a, uid: restored}")
	configMap := func(name, labels string) *corev1.ConfigMap {
		return kubetest.Parse[corev1.ConfigMap](t, "metadata: {name: "+name+", namespace: a, labels: {"+labels+"}}")
	}
	const managed = `olm.managed: "true"`
	restored := []client.Object{csv, configMap("shipped", managed), configMap("users", ""), configMap("unlisted", managed)}
	server := kubetest.Cluster().WithObjects(restored...).Build()
	var record Record
	for _, name := range []string{"shipped", "users", "absent"} {
		record.Namespaced = append(record.Namespaced, corev1.ObjectReference{APIVersion: "v1", Kind: "ConfigMap", Name: name})
	}
	store := Store{Client: kubetest.Client(server), Namespace: "olm"}
	require.NoError(t, store.TakeUp(t.Context(), csv, record))

	for name, owned := range map[string]bool{"shipped": true, "users": false, "unlisted": false} {
		live := &corev1.ConfigMap{}
		require.NoError(t, server.Get(t.Context(), client.ObjectKey{Namespace: "a", Name: name}, live))
		assert.Equal(t, owned, kube.IsOwnedBy(live, csv), name)
	}
}
