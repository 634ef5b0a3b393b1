// Package catalogcache keeps a gRPC connection to every catalog and its content
// in memory. It runs on every replica, because the package server reads it too.
package catalogcache

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	"google.golang.org/grpc/connectivity"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/olmconform/olmconform/reference/internal/kube"
	"github.com/olmconform/olmconform/reference/internal/lists"
	"github.com/olmconform/olmconform/reference/internal/metrics"
	"github.com/olmconform/olmconform/reference/internal/registrypod"
)

// Catalog is a CatalogSource and what is known of its registry.
type Catalog struct {
	// Source shares memory with the cache and must not be changed.
	Source *v1alpha1.CatalogSource
	// Address is empty until the cache has seen the CatalogSource, and while its spec is invalid.
	Address string
	State   connectivity.State
	// Content is what the registry last served, and nil before that. It is read-only.
	Content *Content
	// Err says why Content is missing or out of date, and Since for how long that has been so.
	Err   error
	Since time.Time
}

// Cache holds the catalogs of the whole cluster.
type Cache struct {
	// GlobalNamespace holds the catalogs that every namespace can see.
	GlobalNamespace string

	client client.Reader

	mu        sync.RWMutex
	entries   map[client.ObjectKey]*entry
	listeners []func(client.ObjectKey)
}

type entry struct {
	uid      types.UID
	endpoint string
	hangUp   context.CancelFunc
	catalog  Catalog
}

// Setup returns a Cache that follows the cluster's CatalogSources once mgr starts.
func Setup(mgr *kube.Manager, globalNamespace string) *Cache {
	c := &Cache{GlobalNamespace: globalNamespace, client: mgr.Client, entries: map[client.ObjectKey]*entry{}}
	mgr.Controller("catalog-connection").OnEveryReplica().For(&v1alpha1.CatalogSource{}).Owns(&corev1.Pod{}).Complete(c.reconcile)
	return c
}

// VisibleFrom returns a namespace's own catalogs and then the global ones, each sorted by name.
// The empty namespace sees all.
func (c *Cache) VisibleFrom(ctx context.Context, namespace string) []Catalog {
	sources := kube.ListCached(ctx, c.client, &v1alpha1.CatalogSource{}, client.InNamespace(namespace))
	slices.SortFunc(sources, kube.ByName)
	catalogs := lists.Map(sources, c.Get)
	if namespace == metav1.NamespaceAll || namespace == c.GlobalNamespace {
		return catalogs
	}
	return append(catalogs, c.VisibleFrom(ctx, c.GlobalNamespace)...)
}

// Get returns what is known of source's registry.
func (c *Cache) Get(source *v1alpha1.CatalogSource) Catalog {
	c.mu.RLock()
	defer c.mu.RUnlock()
	catalog := Catalog{Err: errConnecting, Since: time.Now()}
	if e := c.entries[client.ObjectKeyFromObject(source)]; e != nil && e.uid == source.UID {
		catalog = e.catalog
	}
	catalog.Source = source
	return catalog
}

// OnChange calls notify whenever a catalog's connection or content changes.
func (c *Cache) OnChange(notify func(client.ObjectKey)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.listeners = append(c.listeners, notify)
}

// reconcile dials again whenever a catalog's address or its ready pods change, so
// that a new pod is read at once and not when gRPC next retries.
func (c *Cache) reconcile(ctx context.Context, req client.ObjectKey) error {
	source := kube.Cached[v1alpha1.CatalogSource](ctx, c.client, req.Namespace, req.Name)
	if source == nil {
		c.forget(req)
		return nil
	}
	pods, err := registrypod.List(ctx, c.client, source)
	if err != nil {
		return err
	}
	pods = lists.Filter(pods, func(pod *corev1.Pod) bool { return registrypod.IsServing(pod) && registrypod.IsReady(pod) })
	address, invalid := registrypod.Address(source)

	// The connection outlives this call. It ends with the catalog or the process.
	endpoint := fmt.Sprint(address, invalid, lists.Map(pods, (*corev1.Pod).GetUID))
	connectionCtx, isNew := c.switchTo(context.WithoutCancel(ctx), source, endpoint)
	report := func(state connectivity.State, content *Content, err error) {
		c.publish(connectionCtx, req, Catalog{Address: address, State: state, Content: content, Err: err})
	}
	switch {
	case !isNew:
	case invalid != nil:
		report(connectivity.Shutdown, nil, invalid)
	case registrypod.IsNeeded(source) && len(pods) == 0:
		report(connectivity.TransientFailure, nil, errNoReadyPod)
	default:
		go follow(connectionCtx, address, !registrypod.IsNeeded(source), report)
	}
	return nil
}

// switchTo ends a catalog's connection unless it already leads to endpoint, and returns the context of the next.
func (c *Cache) switchTo(ctx context.Context, source *v1alpha1.CatalogSource, endpoint string) (_ context.Context, isNew bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	key := client.ObjectKeyFromObject(source)
	next := &entry{uid: source.UID, endpoint: endpoint, catalog: Catalog{Err: errConnecting, Since: time.Now()}}
	if previous := c.entries[key]; previous != nil {
		if previous.uid == next.uid && previous.endpoint == endpoint {
			return nil, false
		}
		previous.hangUp()
		if previous.uid == next.uid {
			next.catalog = previous.catalog
		}
	}
	ctx, next.hangUp = context.WithCancel(ctx)
	c.entries[key] = next
	return ctx, true
}

func (c *Cache) forget(key client.ObjectKey) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if e := c.entries[key]; e != nil {
		e.hangUp()
		delete(c.entries, key)
		metrics.Snapshots.DeleteLabelValues(key.Namespace, key.Name)
	}
}

// publish records news from a connection, unless that connection has been replaced.
func (c *Cache) publish(connection context.Context, key client.ObjectKey, news Catalog) {
	c.mu.Lock()
	if connection.Err() != nil {
		c.mu.Unlock()
		return
	}
	e, listeners := c.entries[key], c.listeners
	if news.Content != nil && news.Content != e.catalog.Content {
		metrics.Snapshots.WithLabelValues(key.Namespace, key.Name).Inc()
	}
	news.Content, news.Since = cmp.Or(news.Content, e.catalog.Content), e.catalog.Since
	if (news.Err == nil) != (e.catalog.Err == nil) {
		news.Since = time.Now()
	}
	e.catalog = news
	c.mu.Unlock()

	for _, notify := range listeners {
		notify(key)
	}
}
