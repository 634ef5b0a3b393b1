package fault_test

import (
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	corev1apply "k8s.io/client-go/applyconfigurations/core/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"

	"github.com/olmconform/olmconform/internal/bed/fault"
	"github.com/olmconform/olmconform/internal/bed/sandbox/sandboxtest"
)

// rig has one namespace's ConfigMaps, as the target sees them and as they really are.
type rig struct {
	*testing.T
	proxy          *fault.Proxy
	namespace      string
	target, direct corev1client.ConfigMapInterface
	// stranger goes through the proxy without a token.
	stranger corev1client.ConfigMapInterface
}

func TestProxy(t *testing.T) {
	config := sandboxtest.Start(t).RESTConfig()
	for name, test := range map[string]func(rig){
		"pass":           passesTrafficOn,
		"drop-writes":    dropsWritesInScope,
		"fail":           failsOnlyTheFirstAttempt,
		"lose-reply":     losesTheNthReply,
		"rewrite-writes": rewritesWrites,
		"rewrite-reads":  rewritesReads,
		"drop-events":    dropsEvents,
		"delay-events":   delaysEventsInOrder,
		"end-watches":    cutsAndExpiresWatches,
	} {
		for _, contentType := range []string{runtime.ContentTypeJSON, runtime.ContentTypeProtobuf} {
			namespace := name + "-" + contentType[strings.LastIndexAny(contentType, "/.")+1:]
			t.Run(namespace, func(t *testing.T) {
				t.Parallel()
				test(newRig(t, config, namespace, contentType))
			})
		}
	}
}

func newRig(t *testing.T, config *rest.Config, namespace, contentType string) rig {
	direct := corev1client.NewForConfigOrDie(config)
	named := metav1.ObjectMeta{Name: namespace}
	_, err := direct.Namespaces().Create(t.Context(), &corev1.Namespace{ObjectMeta: named}, metav1.CreateOptions{})
	require.NoError(t, err)
	upstream, err := url.Parse(config.Host)
	require.NoError(t, err)
	trust, err := rest.TLSConfigFor(config)
	require.NoError(t, err)

	proxy := fault.NewProxy(upstream, trust)
	server := httptest.NewServer(proxy)
	t.Cleanup(server.Close)
	through := func(token string) corev1client.ConfigMapInterface {
		content := rest.ContentConfig{ContentType: contentType, AcceptContentTypes: contentType}
		proxied := &rest.Config{Host: server.URL, BearerToken: token, QPS: -1, ContentConfig: content}
		return corev1client.NewForConfigOrDie(proxied).ConfigMaps(namespace)
	}
	target, stranger := through(config.BearerToken), through("")
	return rig{T: t, proxy: proxy, namespace: namespace, target: target, stranger: stranger, direct: direct.ConfigMaps(namespace)}
}

func (r rig) inject(rule fault.Rule) *fault.Fault {
	require.NoError(r, rule.Validate())
	return r.proxy.Inject(rule)
}

func (r rig) create(client corev1client.ConfigMapInterface, name string) error {
	configMap := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: name}, Data: map[string]string{"colour": "red", "size": "1"}}
	_, err := client.Create(r.Context(), configMap, metav1.CreateOptions{})
	return err
}

// stored returns the data of each ConfigMap that really exists.
func (r rig) stored() map[string]map[string]string {
	list, err := r.direct.List(r.Context(), metav1.ListOptions{})
	require.NoError(r, err)
	all := map[string]map[string]string{}
	for _, item := range list.Items {
		all[item.Name] = item.Data
	}
	return all
}

func (r rig) watch() <-chan watch.Event {
	watcher, err := r.target.Watch(r.Context(), metav1.ListOptions{})
	require.NoError(r, err)
	r.Cleanup(watcher.Stop)
	return watcher.ResultChan()
}

func (r rig) next(events <-chan watch.Event) *corev1.ConfigMap {
	event := <-events
	require.IsType(r, &corev1.ConfigMap{}, event.Object)
	return event.Object.(*corev1.ConfigMap)
}

func (r rig) awaitHits(f *fault.Fault, hits int) {
	require.Eventually(r, func() bool { return f.Hits() == hits }, time.Minute, 5*time.Millisecond)
}

func passesTrafficOn(r rig) {
	require.False(r, r.proxy.HasWatched())
	events := r.watch()
	require.NoError(r, r.create(r.target, "one"))
	require.Equal(r, "one", r.next(events).Name)
	require.True(r, r.proxy.HasWatched())
	require.True(r, apierrors.IsUnauthorized(r.create(r.stranger, "two")), "the proxy must lend no credentials")
}

func dropsWritesInScope(r rig) {
	require.NoError(r, r.create(r.direct, "old-token"))
	r.inject(fault.Rule{Verbs: fault.Writes, Resources: []string{"secrets", "configmaps/status"}, Action: fault.Drop})
	dropping := r.inject(fault.Rule{Verbs: fault.Writes, Resources: []string{"configmaps"}, Action: fault.Drop, Scope: "token"})
	require.NoError(r, r.create(r.target, "new-token"))
	require.NoError(r, r.create(r.target, "other"))
	require.NoError(r, r.target.Delete(r.Context(), "old-token", metav1.DeleteOptions{}))
	require.Equal(r, 2, dropping.Hits())
	stored := r.stored()
	require.Contains(r, stored, "old-token")
	require.Contains(r, stored, "other")
	require.NotContains(r, stored, "new-token")

	dropping.Lift()
	require.NoError(r, r.create(r.target, "new-token"))
	require.Contains(r, r.stored(), "new-token")
}

func failsOnlyTheFirstAttempt(r rig) {
	for status, is := range map[int]func(error) bool{
		http.StatusConflict:            apierrors.IsConflict,
		http.StatusTooManyRequests:     apierrors.IsTooManyRequests,
		http.StatusInternalServerError: apierrors.IsInternalError,
	} {
		failing := r.inject(fault.Rule{Verbs: fault.Writes, Action: fault.Fail, Status: status, Once: true})
		name := strings.ToLower(strings.ReplaceAll(http.StatusText(status), " ", "-"))
		err := r.create(r.target, name)
		require.True(r, is(err), "%d: %v", status, err)
		require.NoError(r, r.create(r.target, name))
		failing.Lift()
	}
}

func losesTheNthReply(r rig) {
	storedAtLoss := make(chan int, 1)
	r.inject(fault.Rule{Verbs: fault.Writes, Action: fault.LoseReply, Nth: 2, BeforeLoss: func() { storedAtLoss <- len(r.stored()) }})
	require.NoError(r, r.create(r.target, "one"))
	require.Error(r, r.create(r.target, "two"))
	require.Equal(r, 2, <-storedAtLoss)
	require.NoError(r, r.create(r.target, "three"))
}

var repaint = fault.Rule{Action: fault.Rewrite, Set: map[string]any{"data.colour": "blue"}, Remove: []string{"data.size"}}

func rewritesWrites(r rig) {
	rule := repaint
	rule.Verbs = fault.Writes
	r.inject(rule)
	require.NoError(r, r.create(r.target, "created"))
	applied := corev1apply.ConfigMap("applied", r.namespace).WithData(map[string]string{"size": "2"})
	_, err := r.target.Apply(r.Context(), applied, metav1.ApplyOptions{FieldManager: "test"})
	require.NoError(r, err)
	require.Equal(r, map[string]map[string]string{"created": {"colour": "blue"}, "applied": {"colour": "blue"}}, r.stored())
}

func rewritesReads(r rig) {
	events := r.watch()
	rule := repaint
	rule.Verbs = fault.Reads
	r.inject(rule)
	require.NoError(r, r.create(r.direct, "one"))

	got, err := r.target.Get(r.Context(), "one", metav1.GetOptions{})
	require.NoError(r, err)
	listed, err := r.target.List(r.Context(), metav1.ListOptions{})
	require.NoError(r, err)
	for _, seen := range []*corev1.ConfigMap{r.next(events), got, &listed.Items[0]} {
		require.Equal(r, map[string]string{"colour": "blue"}, seen.Data)
	}
	require.Equal(r, "red", r.stored()["one"]["colour"])
}

func dropsEvents(r rig) {
	events := r.watch()
	r.inject(fault.Rule{Verbs: []string{"watch"}, Action: fault.Drop, Scope: "hidden"})
	require.NoError(r, r.create(r.direct, "hidden"))
	require.NoError(r, r.create(r.direct, "shown"))
	require.Equal(r, "shown", r.next(events).Name)
}

func delaysEventsInOrder(r rig) {
	events := r.watch()
	delay := r.inject(fault.Rule{Verbs: []string{"watch"}, Action: fault.Delay, Delay: time.Hour, Scope: "late"})
	for _, name := range []string{"late-1", "behind", "late-2"} {
		require.NoError(r, r.create(r.direct, name))
	}
	r.awaitHits(delay, 2)
	select {
	case event := <-events:
		r.Fatalf("%v came through the delay", event)
	default:
	}
	delay.Lift()
	for _, name := range []string{"late-1", "behind", "late-2"} {
		require.Equal(r, name, r.next(events).Name)
	}
}

func cutsAndExpiresWatches(r rig) {
	events := r.watch()
	delay := r.inject(fault.Rule{Verbs: []string{"watch"}, Action: fault.Delay, Delay: time.Hour})
	require.NoError(r, r.create(r.direct, "missed"))
	r.awaitHits(delay, 1)
	require.Equal(r, 1, r.proxy.ExpireWatches())
	last := <-events
	require.Equal(r, watch.Error, last.Type)
	require.True(r, apierrors.IsResourceExpired(apierrors.FromObject(last.Object)))

	events = r.watch()
	r.awaitHits(delay, 2)
	r.proxy.CutWatches()
	for event := range events {
		require.Equal(r, watch.Error, event.Type, "a delayed event must be lost with the watch")
	}
}
