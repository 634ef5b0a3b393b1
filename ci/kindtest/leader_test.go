package kindtest

import (
	"strings"
	"testing"

	"github.com/blang/semver/v4"
	operatorsv1 "github.com/operator-framework/api/pkg/operators/v1"
	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/olmconform/olmconform/fixtures"
)

// theirs names the namespace, the package and every object of an operator that no run made.
const theirs = "theirs"

var theirObject = metav1.ObjectMeta{Namespace: theirs, Name: theirs}

func (c testCluster) upgradeOutlivesLeader(t *testing.T, depose func(*testing.T)) {
	ctx := t.Context()
	old, next := c.theirVersions(t)
	catalog := &corev1.ConfigMap{ObjectMeta: theirObject, Data: configMapData(t, old)}
	subscription := &v1alpha1.Subscription{ObjectMeta: theirObject, Spec: &v1alpha1.SubscriptionSpec{
		Package: theirs, CatalogSource: theirs, CatalogSourceNamespace: theirs,
	}}
	source := v1alpha1.CatalogSourceSpec{SourceType: v1alpha1.SourceTypeConfigmap, ConfigMap: theirs}
	for _, object := range []client.Object{
		&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: theirs}},
		&operatorsv1.OperatorGroup{ObjectMeta: theirObject, Spec: operatorsv1.OperatorGroupSpec{TargetNamespaces: []string{theirs}}},
		catalog,
		&v1alpha1.CatalogSource{ObjectMeta: theirObject, Spec: source},
		subscription,
	} {
		require.NoError(t, c.Create(ctx, object))
	}
	c.awaitPhases(t, phases{old.CSV.Name: v1alpha1.CSVPhaseSucceeded})

	edit := client.MergeFrom(catalog.DeepCopy())
	catalog.Data = configMapData(t, old, next)
	require.NoError(t, c.Patch(ctx, catalog, edit))
	c.awaitPhases(t, phases{old.CSV.Name: v1alpha1.CSVPhaseReplacing, next.CSV.Name: v1alpha1.CSVPhaseInstalling})

	deposed := c.leader(t)
	depose(t)
	c.awaitPhases(t, phases{next.CSV.Name: v1alpha1.CSVPhaseSucceeded})
	require.NotEqual(t, deposed, c.leader(t))

	eventually(t, func(t *assert.CollectT) {
		require.NoError(t, c.Get(ctx, client.ObjectKeyFromObject(subscription), subscription))
		assert.Equal(t, next.CSV.Name, subscription.Status.InstalledCSV)
		assert.EqualValues(t, v1alpha1.SubscriptionStateAtLatest, subscription.Status.State)
	})
	var plans v1alpha1.InstallPlanList
	require.NoError(t, c.List(ctx, &plans, client.InNamespace(theirs)))
	require.Len(t, plans.Items, 2, "one plan for the install and one for the upgrade")

	eventually(t, func(t *assert.CollectT) {
		var pods corev1.PodList
		require.NoError(t, c.List(ctx, &pods, client.InNamespace(theirs), client.HasLabels{fixtures.DeploymentLabel}))
		assert.Len(t, pods.Items, 1, "the old version's pod is still there")
	})
}

// theirVersions returns two bundles. The second takes long enough to install to be caught at it.
func (c testCluster) theirVersions(t *testing.T) (old, next *fixtures.Bundle) {
	image, err := c.bed.Images.Operator()
	require.NoError(t, err)
	registry := c.bed.Cluster.Registry()
	require.NoError(t, registry.Publish(t.Context(), "theirs:v1", image))

	version := func(major uint64) *fixtures.Bundle {
		bundle := fixtures.NewBundle(theirs, semver.Version{Major: major}, registry.Reference("theirs:v1"))
		bundle.Provide(schema.GroupVersionKind{Group: "theirs.example.com", Version: "v1", Kind: "Widget"})
		return bundle
	}
	old, next = version(1), version(2)
	next.CSV.Spec.Replaces = old.CSV.Name
	next.Strategy().DeploymentSpecs[0].Spec.MinReadySeconds = 15
	return old, next
}

func configMapData(t *testing.T, bundles ...*fixtures.Bundle) map[string]string {
	data, err := fixtures.Catalog(bundles).ConfigMapData()
	require.NoError(t, err)
	return data
}

type phases map[string]v1alpha1.ClusterServiceVersionPhase

// awaitPhases waits until their namespace has just these CSVs, in these phases.
func (c testCluster) awaitPhases(t *testing.T, want phases) {
	t.Helper()
	eventually(t, func(attempt *assert.CollectT) {
		var csvs v1alpha1.ClusterServiceVersionList
		require.NoError(attempt, c.List(t.Context(), &csvs, client.InNamespace(theirs)))
		got := phases{}
		for _, csv := range csvs.Items {
			got[csv.Name] = csv.Status.Phase
		}
		assert.Equal(attempt, want, got)
	})
}

// leader returns the identity of the replica that holds the lease.
func (c testCluster) leader(t *testing.T) string {
	var lease coordinationv1.Lease
	require.NoError(t, c.Get(t.Context(), client.ObjectKey{Namespace: "olm", Name: "olm-reference"}, &lease))
	return *lease.Spec.HolderIdentity
}

func (c testCluster) deleteLeadingPod(t *testing.T) {
	pod, _, _ := strings.Cut(c.leader(t), "_")
	leading := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "olm", Name: pod}}
	require.NoError(t, c.Delete(t.Context(), leading, client.GracePeriodSeconds(0)))
}
