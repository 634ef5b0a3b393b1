package kube

import (
	"context"
	"maps"
	"strings"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// The pauses of a read that waits for the cache, which is usually a few milliseconds behind.
const (
	firstPause   = time.Millisecond
	longestPause = 50 * time.Millisecond
)

// forgetAfter keeps a write that never shows, as after a restore of etcd, from holding up reads for good.
const forgetAfter = 2 * time.Minute

// writeLog holds the process's writes that the cache has yet to show, so that a reconcile can wait for them.
//
// controller-runtime has an option for this, which does not fit: it knows nothing of writes made as a
// ServiceAccount, starts a watch for each kind that is written, and waits for objects that a selector keeps from the cache.
type writeLog struct {
	mu    sync.Mutex
	kinds map[schema.GroupKind]*cachedKind
}

type cachedKind struct {
	store  toolscache.Store
	unseen map[client.ObjectKey]write
}

// write is the version that an object was given and, if it was then deleted, its UID.
type write struct {
	version string
	deleted types.UID
	at      time.Time
}

// follow starts logging the writes to a kind, which store caches.
func (l *writeLog) follow(kind schema.GroupKind, store toolscache.Store) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.kinds == nil {
		l.kinds = map[schema.GroupKind]*cachedKind{}
	}
	l.kinds[kind] = &cachedKind{store, map[client.ObjectKey]write{}}
}

func (l *writeLog) wrote(obj client.Object) {
	l.add(obj, write{version: obj.GetResourceVersion()})
}

func (l *writeLog) deleted(obj client.Object) {
	l.add(obj, write{version: obj.GetResourceVersion(), deleted: obj.GetUID()})
}

func (l *writeLog) add(obj client.Object, w write) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if kind := l.kinds[GVK(obj).GroupKind()]; kind != nil && reachesCache(obj) {
		maps.DeleteFunc(kind.unseen, kind.shows)
		key := client.ObjectKeyFromObject(obj)
		// Two reconcilers may get their replies in either order.
		if isBefore(w.version, kind.unseen[key].version) {
			w.version = kind.unseen[key].version
		}
		w.at = time.Now()
		kind.unseen[key] = w
	}
}

func (k *cachedKind) shows(key client.ObjectKey, w write) bool {
	if time.Since(w.at) > forgetAfter {
		return true
	}
	if isBefore(k.store.LastStoreSyncResourceVersion(), w.version) {
		return false
	}
	cached, exists, _ := k.store.GetByKey(toolscache.ObjectName(key).String())
	return !exists || cached.(metav1.Object).GetUID() != w.deleted || cached.(metav1.Object).GetDeletionTimestamp() != nil
}

// isBefore is false for a version that is missing, as that of a cache is until it has been filled.
func isBefore(a, b string) bool {
	order, err := resourceversion.CompareResourceVersion(a, b)
	return err == nil && order < 0
}

// await returns once the cache shows the writes made so far to a kind, as far as they match key. An empty part of it matches all.
func (l *writeLog) await(ctx context.Context, groupKind schema.GroupKind, key client.ObjectKey) error {
	if ctx.Value(inReconcile{}) == nil {
		return nil // An event handler must not wait for events.
	}
	kind, unseen := l.unseen(groupKind, key)
	for pause := firstPause; len(unseen) > 0; pause = min(2*pause, longestPause) {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pause):
			maps.DeleteFunc(unseen, kind.shows)
		}
	}
	return nil
}

func (l *writeLog) unseen(groupKind schema.GroupKind, key client.ObjectKey) (*cachedKind, map[client.ObjectKey]write) {
	l.mu.Lock()
	defer l.mu.Unlock()
	kind := l.kinds[groupKind]
	if kind == nil {
		return nil, nil
	}
	maps.DeleteFunc(kind.unseen, kind.shows)
	var unseen map[client.ObjectKey]write // Nearly every read has nothing to wait for.
	for written, w := range kind.unseen {
		// A search of the whole cluster may find what has just gone. Otherwise one deletion that did not take would stop every namespace.
		if key == (client.ObjectKey{}) {
			w.deleted = ""
		}
		matches := (key.Namespace == "" || key.Namespace == written.Namespace) && (key.Name == "" || key.Name == written.Name)
		if matches && !kind.shows(written, w) {
			if unseen == nil {
				unseen = map[client.ObjectKey]write{}
			}
			unseen[written] = w
		}
	}
	return kind, unseen
}

// inReconcile marks the contexts whose reads wait for the process's own writes.
type inReconcile struct{}

// currentReader is the cache, held back until it shows the writes in a log.
type currentReader struct {
	cache  client.Reader
	writes *writeLog
}

func (r currentReader) Get(ctx context.Context, key client.ObjectKey, obj client.Object, opts ...client.GetOption) error {
	if err := r.writes.await(ctx, GVK(obj).GroupKind(), key); err != nil {
		return err
	}
	return r.cache.Get(ctx, key, obj, opts...)
}

func (r currentReader) List(ctx context.Context, list client.ObjectList, opts ...client.ListOption) error {
	kind := GVK(list).GroupKind()
	kind.Kind = strings.TrimSuffix(kind.Kind, "List")
	namespace := (&client.ListOptions{}).ApplyOptions(opts).Namespace
	if err := r.writes.await(ctx, kind, client.ObjectKey{Namespace: namespace}); err != nil {
		return err
	}
	return r.cache.List(ctx, list, opts...)
}
