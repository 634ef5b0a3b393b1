package kindtest

import (
	"context"
	"flag"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/olmconform/olmconform/internal/bed/cluster"
	"github.com/olmconform/olmconform/internal/bed/kind"
	"github.com/olmconform/olmconform/internal/bed/target"
)

func (c testCluster) wholeRunLeavesNoTrace(t *testing.T) {
	before := c.steadyCensus(t)
	assert.NoError(t, c.runAsOnExistingCluster(t).Run())
	c.requireUnchanged(t, before)
}

// TestDeployingOnAnExistingCluster starts from a cluster that has no OLM.
func TestDeployingOnAnExistingCluster(t *testing.T) {
	c := start(t, target.None, onKind(t))
	run := c.runAsOnExistingCluster(t)
	run.Args = append(run.Args, "--target=reference", "--tags=@founding")
	require.NoError(t, run.Run())
	var deployed appsv1.DeploymentList
	require.NoError(t, c.List(t.Context(), &deployed, client.HasLabels{cluster.RunLabel}))
	assert.Empty(t, deployed.Items)
}

func (c testCluster) killedRunLeavesNoTrace(t *testing.T) {
	before := c.steadyCensus(t)
	run := c.runAsOnExistingCluster(t)
	require.NoError(t, run.Start())
	eventually(t, func(attempt *assert.CollectT) {
		var plans v1alpha1.InstallPlanList
		require.NoError(attempt, c.List(t.Context(), &plans))
		assert.True(attempt, slices.ContainsFunc(plans.Items, func(plan v1alpha1.InstallPlan) bool {
			return plan.Namespace != theirs && plan.Status.Phase == v1alpha1.InstallPlanPhaseComplete
		}), "the run has installed nothing yet")
	})
	require.NoError(t, run.Process.Kill())
	require.Error(t, run.Wait())

	// Without --run, cleanup would also be about the reference, which this test deployed as a run does.
	var subscriptions v1alpha1.SubscriptionList
	require.NoError(t, c.List(t.Context(), &subscriptions, client.HasLabels{cluster.RunLabel}))
	require.NotEmpty(t, subscriptions.Items)
	require.NoError(t, c.command(t, "cleanup", "--run="+subscriptions.Items[0].Labels[cluster.RunLabel]).Run())
	c.requireUnchanged(t, before)
}

func (c testCluster) command(t *testing.T, args ...string) *exec.Cmd {
	args = append(args, "--cluster=existing", "--kubeconfig="+c.bed.Cluster.Kubeconfig())
	command := exec.CommandContext(t.Context(), c.olmconform, args...)
	command.Stdout, command.Stderr = t.Output(), t.Output()
	return command
}

// runAsOnExistingCluster offers the node's registry on this machine too, under the same name and with
// credentials where "docker login" keeps them. That makes it a user's image repository.
func (c testCluster) runAsOnExistingCluster(t *testing.T) *exec.Cmd {
	registry := c.bed.Cluster.Registry()
	listener, err := net.Listen("tcp", kind.RegistryHost)
	require.NoError(t, err)
	server := &httptest.Server{Listener: listener, Config: &http.Server{Handler: askForCredentials(registry.(http.Handler))}}
	server.Start()
	t.Cleanup(server.Close)

	dockerConfig := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dockerConfig, "config.json"), registry.PullSecret(), 0o600))
	run := c.command(t, "run", "--image-repo="+kind.RegistryHost+"/team/olmconform")
	run.Args = append(run.Args, flag.Args()...) // Whatever follows "--", such as --tags.
	run.Env = append(os.Environ(), "DOCKER_CONFIG="+dockerConfig)
	return run
}

// askForCredentials challenges every request, as registries that need a login do.
func askForCredentials(registry http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if _, _, given := r.BasicAuth(); !given {
			w.Header().Set("WWW-Authenticate", `Basic realm="kindtest"`)
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		registry.ServeHTTP(w, r)
	}
}

// census lists every object in the cluster. Those of their operator come with their resource
// version, so that any write to one shows.
func (c testCluster) census(t require.TestingT) []string {
	served, err := discovery.NewDiscoveryClientForConfigOrDie(c.bed.Cluster.RESTConfig()).ServerPreferredResources()
	require.NoError(t, err)
	var all []string
	for _, group := range discovery.FilteredBy(discovery.SupportsAllVerbs{Verbs: []string{"list", "delete"}}, served) {
		for _, resource := range group.APIResources {
			if resource.Kind == "Event" { // Kubernetes expires these by itself.
				continue
			}
			list := &metav1.PartialObjectMetadataList{}
			list.SetGroupVersionKind(schema.FromAPIVersionAndKind(group.GroupVersion, resource.Kind+"List"))
			require.NoError(t, c.List(context.Background(), list))
			for _, object := range list.Items {
				entry := resource.Kind + " " + client.ObjectKeyFromObject(&object).String()
				if strings.Contains(entry, theirs) {
					entry += " at " + object.ResourceVersion
				}
				all = append(all, entry)
			}
		}
	}
	slices.Sort(all)
	return all
}

// steadyCensus waits out the last writes for whatever came before.
func (c testCluster) steadyCensus(t *testing.T) (census []string) {
	t.Helper()
	require.EventuallyWithT(t, func(attempt *assert.CollectT) {
		earlier := census
		census = c.census(attempt)
		assert.Empty(attempt, cmp.Diff(earlier, census))
	}, time.Minute, 5*time.Second)
	return census
}

// requireUnchanged allows the garbage collector its time.
func (c testCluster) requireUnchanged(t *testing.T, before []string) {
	t.Helper()
	require.EventuallyWithT(t, func(attempt *assert.CollectT) {
		assert.Empty(attempt, cmp.Diff(before, c.census(attempt)))
	}, 45*time.Second, 3*time.Second)
}
