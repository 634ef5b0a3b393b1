package grant

import (
	"testing"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/olmconform/olmconform/reference/internal/kube"
	"github.com/olmconform/olmconform/reference/internal/kube/kubetest"
	"github.com/olmconform/olmconform/reference/internal/lists"
)

func recordOf(t *testing.T, manifests ...string) Record {
	var record Record
	for _, manifest := range manifests {
		require.NoError(t, record.Add(kubetest.Parse[unstructured.Unstructured](t, "{apiVersion: v1, "+manifest+"}")))
	}
	return record
}

func TestARecordListsRightsAndWhatNoOwnerReaches(t *testing.T) {
	record := recordOf(t,
		"kind: ClusterRoleBinding, metadata: {name: binding}",
		"kind: ConfigMap, metadata: {namespace: a, name: settings}",
		"kind: CustomResourceDefinition, metadata: {name: lamps}",
		"kind: PriorityClass, metadata: {name: urgent}",
		"kind: ServiceAccount, metadata: {namespace: a, name: account}",
	)
	require.Equal(t, []string{"account", "binding"}, lists.Map(record.Objects(), client.Object.GetName))
	require.Equal(t, []string{"binding", "urgent"}, lists.Map(record.ClusterScoped, func(r corev1.ObjectReference) string { return r.Name }))
	require.Equal(t, []string{"lamps"}, record.CRDs, "a CRD is never revoked")
}

func TestOnlyTheCSVThatWasGivenARecordHasIt(t *testing.T) {
	store := Store{Namespace: "olm"}
	mentions := func(obj client.Object) []string { return store.mentions(obj.(*corev1.ConfigMap)) }
	server := kubetest.Cluster().WithIndex(&corev1.ConfigMap{}, mentionsIndex, mentions).Build()
	store.Client = kubetest.Client(server)
	ctx, role := t.Context(), client.ObjectKey{Name: "role"}
	csv := kubetest.Parse[v1alpha1.ClusterServiceVersion](t, "metadata: {namespace: olm, name: v1, uid: first}")
	require.NoError(t, store.Put(ctx, csv, Record{}))
	require.NoError(t, store.Put(ctx, csv, recordOf(t, "kind: ClusterRole, metadata: {name: role}")))

	record, err := store.Get(ctx, csv)
	require.NoError(t, err)
	require.Len(t, record.ClusterRoles, 1)

	csv.UID = "second"
	record, err = store.Get(ctx, csv)
	require.NoError(t, err)
	require.Zero(t, record, "a CSV that is made again holds nothing")

	forged := store.Mentioning(ctx, "ClusterRole", role)[0]
	require.Empty(t, forged.OwnerReferences, "it must outlive the CSV, to take its rights back")
	forged.Namespace, forged.ResourceVersion = "tenant", ""
	require.NoError(t, server.Create(ctx, forged))
	require.Equal(t, []client.ObjectKey{{Namespace: "olm", Name: forged.Name}}, kube.Keys(store.Mentioning(ctx, "ClusterRole", role)))
}

func TestARecordOfTheFirstFormatIsReadWhole(t *testing.T) {
	const stored = `{"csv":{"Namespace":"a","Name":"v1"},"uid":"u","appliedAs":"installer","crds":["lamps"],
		"clusterScoped":[{"kind":"ClusterRole","name":"r"}],"webhooks":[{"generateName":"w"}],"apiServices":[{"name":"probes"}],
		"serviceAccounts":[{}],"roles":[{}],"roleBindings":[{}],"clusterRoles":[{}],"clusterRoleBindings":[{}]}`
	record, err := Decode(&corev1.ConfigMap{Data: map[string]string{recordKey: stored}})
	require.NoError(t, err)
	require.Equal(t, kubetest.Parse[Record](t, stored), &record, "strict decoding finds a field that was renamed")
	require.Len(t, record.Objects(), 5)
}
