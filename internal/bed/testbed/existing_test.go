package testbed_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/olmconform/olmconform/internal/bed/cluster"
	"github.com/olmconform/olmconform/internal/bed/existing"
	"github.com/olmconform/olmconform/internal/bed/target"
	"github.com/olmconform/olmconform/internal/bed/testbed"
)

const deployedManifests = `
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: mine}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: mine}
spec:
  selector: {matchLabels: {app: mine}}
  template:
    metadata: {labels: {app: mine}}
    spec: {containers: [{name: mine, image: stand-in.invalid/mine:v1}]}
---
apiVersion: v1
kind: Service
metadata: {name: mine}
spec: {ports: [{port: 443}]}
`

const someonesSubscription = `{apiVersion: operators.coreos.com/v1alpha1, kind: Subscription,
  metadata: {name: theirs, namespace: default}, spec: {name: theirs, source: theirs, sourceNamespace: default}}`

// someonesCluster is a sandbox that the tests reach only through its kubeconfig.
type someonesCluster struct {
	client.Client
	kubeconfig string
}

func (c someonesCluster) start(t *testing.T, targetFile string) (*testbed.Bed, error) {
	t.Helper()
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "olm.yaml"), []byte(deployedManifests), 0o600))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "mine.yaml"), []byte(targetFile), 0o600))
	spec, err := target.Load(filepath.Join(dir, "mine.yaml"))
	require.NoError(t, err)
	return testbed.Start(t.Context(), testbed.Options{Cluster: cluster.Existing, Kubeconfig: c.kubeconfig, Target: spec, RunID: "ocaaaaaa"})
}

func (c someonesCluster) create(t *testing.T, manifest string) client.Object {
	t.Helper()
	object := &unstructured.Unstructured{}
	require.NoError(t, yaml.Unmarshal([]byte(manifest), object))
	require.NoError(t, c.Create(t.Context(), object))
	t.Cleanup(func() { require.NoError(t, client.IgnoreNotFound(c.Delete(context.Background(), object))) })
	return object
}

func (c someonesCluster) has(t *testing.T, object client.Object) bool {
	t.Helper()
	err := c.Get(t.Context(), client.ObjectKeyFromObject(object), object)
	require.NoError(t, client.IgnoreNotFound(err))
	return !apierrors.IsNotFound(err)
}

func TestExistingCluster(t *testing.T) {
	if os.Getenv("OLMCONFORM") == "" {
		t.Skip("needs $OLMCONFORM, the built olmconform program")
	}
	none, err := target.Load(target.None)
	require.NoError(t, err)
	host, err := testbed.Start(t.Context(), testbed.Options{Target: none})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, host.Stop(context.Background(), false)) })
	objects, err := client.New(host.Cluster.RESTConfig(), client.Options{})
	require.NoError(t, err)
	c := someonesCluster{objects, host.Cluster.Kubeconfig()}

	const deploys = "name: mine\nglobalCatalogNamespace: olm\ndeploy: {manifests: [{path: olm.yaml}]}"
	role := func() client.Object { return &rbacv1.ClusterRole{ObjectMeta: metav1.ObjectMeta{Name: "mine"}} }

	t.Run("the pre-flight names missing rights", func(t *testing.T) {
		config, err := clientcmd.LoadFromFile(c.kubeconfig)
		require.NoError(t, err)
		for _, user := range config.AuthInfos {
			user.Impersonate = "nobody"
		}
		limited := someonesCluster{kubeconfig: filepath.Join(t.TempDir(), "kubeconfig")}
		require.NoError(t, clientcmd.WriteToFile(*config, limited.kubeconfig))

		_, err = limited.start(t, "name: mine")
		require.ErrorContains(t, err, "you may not get, list, watch, create, update, patch, delete namespaces")
		for _, right := range []string{"patch pods/status", "create subjectaccessreviews", "get, list packagemanifests"} {
			require.ErrorContains(t, err, "you may not "+right)
		}
		require.False(t, errors.As(err, &cluster.InputError{}))
	})

	t.Run("the pre-flight names missing CRDs and a missing namespace together", func(t *testing.T) {
		opened, err := existing.Open(c.kubeconfig, nil)
		require.NoError(t, err)
		err = opened.Preflight(t.Context(), existing.Needs{
			CRDs: []string{"subscriptions.operators.coreos.com", "lamps.example.com"}, GlobalCatalogNamespace: "marketplace",
		})
		require.ErrorContains(t, err, "it lacks the CRDs lamps.example.com:")
		require.ErrorContains(t, err, `it has no namespace "marketplace"`)
	})

	t.Run("no target is deployed beside someone's operator", func(t *testing.T) {
		c.create(t, someonesSubscription)
		_, err := c.start(t, deploys)
		require.ErrorContains(t, err, "already has an OLM (Subscription default/theirs)")
		require.False(t, c.has(t, role()))
	})

	t.Run("an object that was there is neither adopted nor deleted", func(t *testing.T) {
		theirs := c.create(t, "{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: mine}}")
		version := theirs.GetResourceVersion()
		_, err := c.start(t, deploys)
		require.ErrorContains(t, err, "creating ClusterRole mine")
		require.True(t, c.has(t, theirs))
		require.Equal(t, version, theirs.GetResourceVersion())
	})

	t.Run("a deployed target goes with the API that it registered, but not while someone uses it", func(t *testing.T) {
		bed, err := c.start(t, deploys)
		require.NoError(t, err)
		installed := role()
		require.True(t, c.has(t, installed))
		require.Equal(t, "ocaaaaaa", installed.GetLabels()[cluster.RunLabel])
		registered := c.create(t, `{apiVersion: apiregistration.k8s.io/v1, kind: APIService, metadata: {name: v1.example.com},
  spec: {group: example.com, version: v1, groupPriorityMinimum: 1, versionPriority: 1, service: {namespace: olm, name: mine}}}`)

		_, err = c.start(t, deploys)
		require.ErrorContains(t, err, "it holds the target of run ocaaaaaa")

		theirs := c.create(t, someonesSubscription)
		require.ErrorContains(t, bed.Stop(t.Context(), false), "Subscription default/theirs")
		require.True(t, c.has(t, role()))

		require.NoError(t, c.Delete(t.Context(), theirs))
		opened, err := existing.Open(c.kubeconfig, nil)
		require.NoError(t, err)
		require.NoError(t, opened.Uninstall(t.Context(), "ocbbbbbb", t.Output()))
		require.True(t, c.has(t, role()), "another run's clean-up removed it")
		require.NoError(t, opened.Uninstall(t.Context(), "", t.Output()))
		require.False(t, c.has(t, role()))
		require.False(t, c.has(t, registered))

		// The namespace and the CRDs were there before.
		require.True(t, c.has(t, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "olm"}}))
		c.create(t, someonesSubscription)
	})
}
