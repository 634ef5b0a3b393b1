package cli

import (
	"context"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/olmconform/olmconform/internal/bed/cluster"
	"github.com/olmconform/olmconform/internal/bed/sandbox/sandboxtest"
	"github.com/olmconform/olmconform/internal/bed/target"
	"github.com/olmconform/olmconform/internal/bed/testbed"
	"github.com/olmconform/olmconform/internal/report"
)

// through returns a kubeconfig for the cluster, by way of a proxy that lets meddle have each request first.
func through(t *testing.T, config *rest.Config, meddle func(*http.Request)) string {
	address, err := url.Parse(config.Host)
	require.NoError(t, err)
	proxy := httputil.NewSingleHostReverseProxy(address)
	proxy.FlushInterval, proxy.ErrorLog = -1, log.New(io.Discard, "", 0)
	proxy.Transport, err = rest.TransportFor(config)
	require.NoError(t, err)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		meddle(r)
		proxy.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	path := filepath.Join(t.TempDir(), "kubeconfig")
	require.NoError(t, clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters: map[string]*clientcmdapi.Cluster{"c": {Server: server.URL}},
		Contexts: map[string]*clientcmdapi.Context{"c": {Cluster: "c"}}, CurrentContext: "c",
	}, path))
	return path
}

const allNamespacesOperator = `{apiVersion: v1, kind: Namespace, metadata: {name: theirs}}
---
{apiVersion: operators.coreos.com/v1, kind: OperatorGroup, metadata: {name: all, namespace: theirs}}
---
{apiVersion: operators.coreos.com/v1alpha1, kind: ClusterServiceVersion, metadata: {name: everywhere, namespace: theirs},
  spec: {displayName: a, install: {strategy: deployment, spec: {deployments: []}}, installModes: [{type: AllNamespaces, supported: true}]}}`

const groupFeature = `Feature: f
  @bz-1749031 @id:mine
  Scenario: s
    When the OperatorGroup is created with:
      | targets | north |
    Then the OperatorGroup targets "north", and stays so
    And there are 0 ClusterServiceVersions
`

const servingFeature = `Feature: f
  @bz-1749031
  Scenario: s
    Given a configmap catalog offering:
      | package | version |
      | lantern | 1.0.0   |
    When the catalog is ready
    Then the catalog serves "lantern" 1.0.0 within 3 seconds
`

// The first id is among upstream's known failures.
const failingFeature = `Feature: f
  @id:catalog-update-as-reported
  Scenario: s
    Then "lantern" 1.0.0 is in phase Succeeded within 1 second
  @id:mine
  Scenario: t
    Then "lantern" 1.0.0 is in phase Succeeded within 1 second
`

func TestRunsOnSomeonesCluster(t *testing.T) {
	sandboxtest.Binary(t)
	reference, err := target.Load(target.Reference)
	require.NoError(t, err)
	bed, err := testbed.Start(t.Context(), testbed.Options{Target: reference})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, bed.Stop(context.Background(), false)) })
	config := bed.Cluster.RESTConfig()
	c, err := client.New(config, client.Options{})
	require.NoError(t, err)
	for manifest := range strings.SplitSeq(allNamespacesOperator, "---") {
		object := &unstructured.Unstructured{}
		require.NoError(t, yaml.Unmarshal([]byte(manifest), object))
		require.NoError(t, c.Create(t.Context(), object))
	}
	on := func(kubeconfig string, args ...string) []string {
		return append([]string{"run", "--cluster=existing", "--kubeconfig", kubeconfig}, args...)
	}
	feature := tempFile(t, "group.feature", groupFeature)

	t.Run("skipped core scenarios are no success", func(t *testing.T) {
		args := on(bed.Cluster.Kubeconfig(), "--tags=@id:config-as-reported", "--keep")
		assert.Contains(t, requireStatus(t, exitInconclusive, args...), "--allow-skips")
		requireStatus(t, 0, append(args, "--allow-skips")...)
		requireStatus(t, 0, "cleanup", "--kubeconfig", bed.Cluster.Kubeconfig())
	})

	t.Run("upstream's known failures apply, and one's own beside them", func(t *testing.T) {
		failing := tempFile(t, "failing.feature", failingFeature)
		known := tempFile(t, "known.yaml", "knownFailures:\n- {scenario: mine, reason: r, evidence: e}\n")
		dir := t.TempDir()
		args := on(bed.Cluster.Kubeconfig(), failing, "--time-scale=1", "--report-dir", dir)
		requireStatus(t, 0, append(args, "--known-failures=upstream", "--known-failures", known)...)
		assert.Equal(t, report.Summary{KnownFailures: 2}, read(t, dir).Summary)
	})

	t.Run("a neighbour's copies are neither counted nor waited for, and the reports come first", func(t *testing.T) {
		dir := t.TempDir()
		kubeconfig := through(t, config, func(r *http.Request) {
			if r.Method == http.MethodDelete && strings.HasPrefix(r.URL.Path, "/api/v1/namespaces/") {
				assert.FileExists(t, filepath.Join(dir, report.FileName))
			}
			assert.False(t, r.Method == http.MethodDelete && strings.HasSuffix(r.URL.Path, "/everywhere"), r.URL.Path)
		})
		requireStatus(t, 0, on(kubeconfig, feature, "--time-scale=1", "--report-dir", dir)...)
		var left corev1.NamespaceList
		require.NoError(t, c.List(t.Context(), &left, client.HasLabels{cluster.RunLabel}))
		assert.Empty(t, left.Items)
	})

	notJudged := func(t *testing.T, kubeconfig, feature, why string) {
		dir := t.TempDir()
		args := on(kubeconfig, feature, "--time-scale=1", "--report-dir", dir, "--keep")
		assert.Contains(t, requireStatus(t, exitUnavailable, args...), why)
		r := read(t, dir)
		assert.Contains(t, r.Target.Version, "olm-reference")
		assert.True(t, r.Scenarios[0].HarnessFailed)
		assert.Equal(t, report.NotJudged, r.Bugs[0].Verdict)
	}

	t.Run("a right that the suite lacks is not the target's fault", func(t *testing.T) {
		notJudged(t, through(t, config, func(r *http.Request) {
			if r.Method == http.MethodPost && strings.HasSuffix(r.URL.Path, "/operatorgroups") {
				r.Header.Set("Impersonate-User", "nobody")
			}
		}), feature, "cannot create")
	})

	t.Run("nor is a refused port-forward", func(t *testing.T) {
		notJudged(t, through(t, config, func(r *http.Request) {
			if strings.HasSuffix(r.URL.Path, "/portforward") {
				r.Header.Set("Impersonate-User", "nobody")
			}
		}), tempFile(t, "serving.feature", servingFeature), "forwarding port")
	})

	t.Run("nor is a frozen API server", func(t *testing.T) {
		var thaw atomic.Int64
		hurried := tempFile(t, "hurried.feature", strings.Replace(groupFeature, ", and stays so", " within 1 second", 1))
		notJudged(t, through(t, config, func(r *http.Request) {
			if r.Method == http.MethodPost && strings.HasSuffix(r.URL.Path, "/operatorgroups") {
				thaw.Store(time.Now().Add(8 * time.Second).UnixNano())
			}
			<-time.After(time.Until(time.Unix(0, thaw.Load())))
		}), hurried, "the API server")
	})
}
