package kube

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

func TestAReconcileWaitsForItsOwnWrites(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		secret := func(name, version string) *corev1.Secret {
			labels := map[string]string{ManagedLabel: "true"}
			return &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: "a", Name: name, UID: "1", ResourceVersion: version, Labels: labels}}
		}
		kind, store, log := GVK(&corev1.Secret{}).GroupKind(), toolscache.NewStore(toolscache.MetaNamespaceKeyFunc), &writeLog{}
		log.follow(kind, store)
		require.NoError(t, store.Replace(nil, "5"))
		waits := func(namespace, name string) bool {
			ctx, cancel := context.WithTimeout(context.WithValue(t.Context(), inReconcile{}, true), 5*time.Second)
			defer cancel()
			return log.await(ctx, kind, client.ObjectKey{Namespace: namespace, Name: name}) != nil
		}

		log.wrote(secret("x", "10"))
		log.wrote(secret("x", "9"))
		require.NoError(t, store.Add(secret("x", "9")))
		require.True(t, waits("a", "x") && waits("a", "") && waits("", ""))
		require.False(t, waits("a", "y") || waits("b", ""), "others do not wait")
		require.NoError(t, log.await(t.Context(), kind, client.ObjectKey{}), "event handlers do not wait")

		time.AfterFunc(time.Second, func() { _ = store.Update(secret("x", "10")) })
		require.False(t, waits("a", "x"))

		log.deleted(secret("x", "10"))
		require.True(t, waits("a", "x"))
		require.False(t, waits("", ""), "one deletion does not hold up the cluster")
		require.NoError(t, store.Delete(secret("x", "11")))
		require.False(t, waits("a", "x"))

		log.wrote(secret("x", "99"))
		time.Sleep(forgetAfter + time.Second)
		require.False(t, waits("a", "x"), "it will never show")

		unwatched := secret("y", "20")
		unwatched.Labels = nil
		log.wrote(unwatched)
		require.False(t, waits("a", "y"), "the cache will never see it")
		require.Empty(t, log.kinds[kind].unseen)
	})
}
