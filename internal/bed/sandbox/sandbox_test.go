package sandbox_test

import (
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/olmconform/olmconform/internal/bed/sandbox"
	"github.com/olmconform/olmconform/internal/bed/sandbox/sandboxtest"
)

var dryRun = metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}}

// corner is one test's namespace in the shared sandbox.
type corner struct {
	*testing.T
	box       *sandbox.Sandbox
	kube      kubernetes.Interface
	namespace string
}

func TestSandbox(t *testing.T) {
	box := sandboxtest.Start(t)
	kube := kubernetes.NewForConfigOrDie(box.RESTConfig())
	for name, test := range map[string]func(corner){
		"version":        reportsItsRealVersion,
		"strangers":      admitsNoStrangers,
		"proxy":          proxyReachesNothingOutside,
		"pod-security":   enforcesPodSecurity,
		"gates":          followsReadinessGates,
		"eviction":       keepsAFailedPhase,
		"missing-config": waitsForConfigMapsAndSecrets,
		"missing-image":  waitsForImagesAndPullSecrets,
		"moved-tag":      followsATagOnlyWhenToldTo,
		"catalog":        servesCatalogsUntilThePodGoes,
		"unpack":         unpacksBundlesWithThePodsRights,
		"webhook":        answersWebhooks,
		"unknown-helper": admitsWhatItCannotActOut,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := corner{T: t, box: box, kube: kube, namespace: name}
			namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}
			c.ok(kube.CoreV1().Namespaces().Create(t.Context(), namespace, metav1.CreateOptions{}))
			c.eventually(func() error {
				_, err := kube.CoreV1().ServiceAccounts(name).Get(t.Context(), "default", metav1.GetOptions{})
				return err
			})
			test(c)
		})
	}
}

func (c corner) ok(_ any, err error) {
	c.Helper()
	require.NoError(c, err)
}

func (c corner) eventually(check func() error) {
	c.Helper()
	require.EventuallyWithT(c, func(t *assert.CollectT) { assert.NoError(t, check()) }, time.Minute, 20*time.Millisecond)
}

// awaitPod waits until the pod's summary, such as "Running ready" or "Pending ImagePullBackOff", is as wanted.
func (c corner) awaitPod(name, want string) (pod *corev1.Pod) {
	c.Helper()
	c.eventually(func() (err error) {
		if pod, err = c.kube.CoreV1().Pods(c.namespace).Get(c.Context(), name, metav1.GetOptions{}); err != nil {
			return err
		}
		summary := []string{string(pod.Status.Phase)}
		for _, container := range pod.Status.ContainerStatuses {
			if container.State.Waiting != nil {
				summary = append(summary, container.State.Waiting.Reason)
			}
		}
		for _, condition := range pod.Status.Conditions {
			if condition.Type == corev1.PodReady && condition.Status == corev1.ConditionTrue {
				summary = append(summary, "ready")
			}
		}
		if got := strings.Join(summary, " "); got != want {
			return fmt.Errorf("the pod is %q, not %q: %v", got, want, pod.Status.ContainerStatuses)
		}
		return nil
	})
	return pod
}

func reportsItsRealVersion(c corner) {
	version, err := c.kube.Discovery().ServerVersion()
	require.NoError(c, err)
	goMod, err := os.ReadFile("../../../go.mod")
	require.NoError(c, err)
	require.Contains(c, string(goMod), "k8s.io/kubernetes "+version.GitVersion+"\n")
}

func admitsNoStrangers(c corner) {
	for _, token := range []string{"", "guess"} {
		config := rest.AnonymousClientConfig(c.box.RESTConfig())
		config.BearerToken = token
		client, err := rest.HTTPClientFor(config)
		require.NoError(c, err)
		for _, path := range []string{"/version", "/readyz", "/api/v1/secrets"} {
			response, err := client.Get(config.Host + path)
			require.NoError(c, err)
			response.Body.Close()
			require.Equal(c, http.StatusUnauthorized, response.StatusCode, path)
		}
	}
	// etcd's sockets are in this folder, and so are the credentials.
	folder, err := os.Stat(c.box.Processes.Dir)
	require.NoError(c, err)
	require.Equal(c, os.FileMode(0o700), folder.Mode().Perm())
}

func proxyReachesNothingOutside(c corner) {
	proxy, err := url.Parse(c.box.ProxyURL)
	require.NoError(c, err)
	client := http.Client{Transport: &http.Transport{Proxy: http.ProxyURL(proxy)}}
	_, err = client.Get(c.box.RESTConfig().Host) //nolint:bodyclose // There is none.
	require.ErrorContains(c, err, "Bad Gateway", "even a port on loopback is outside the cluster")
}

func enforcesPodSecurity(c corner) {
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{
		Name: c.namespace, Labels: map[string]string{"pod-security.kubernetes.io/enforce": "restricted"},
	}}
	c.ok(c.kube.CoreV1().Namespaces().Update(c.Context(), namespace, metav1.UpdateOptions{}))
	c.eventually(func() error {
		_, err := c.kube.CoreV1().Pods(c.namespace).Create(c.Context(), newPod("lax", anyImage), dryRun)
		if err == nil || !strings.Contains(err.Error(), "violates PodSecurity") {
			return fmt.Errorf("the pod was not refused: %v", err) //nolint:errorlint // It may be nil.
		}
		return nil
	})
}
