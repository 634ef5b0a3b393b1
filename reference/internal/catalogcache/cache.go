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
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/olmconform/olmconform/reference/internal/kube"
	"github.com/olmconform/olmconform/reference/internal/lists"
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
func Setup(mgr ctrl.Manager) (*Cache, error) {
	c := &Cache{client: mgr.GetCache(), entries: map[client.ObjectKey]*entry{}}
	return c, kube.NewController(mgr, "catalog-connection").
		OnEveryReplica().
		For(&v1alpha1.CatalogSource{}).
		Owns(&corev1.Pod{}).
		Complete(c.reconcile)
}

// List returns the catalogs of a namespace, or of all if it is empty, sorted by namespace and name.
func (c *Cache) List(ctx context.Context, namespace string) ([]Catalog, error) {
	sources, err := kube.Find(ctx, c.client, &v1alpha1.CatalogSource{}, client.InNamespace(namespace))
	catalogs := lists.Map(sources, c.Get)
	slices.SortFunc(catalogs, func(a, b Catalog) int {
		return cmp.Or(cmp.Compare(a.Source.Namespace, b.Source.Namespace), cmp.Compare(a.Source.Name, b.Source.Name))
	})
	return catalogs, err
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
	var catalogSource v1alpha1.CatalogSource
	if err := c.client.Get(ctx, req, &catalogSource); apierrors.IsNotFound(err) {
		c.forget(req)
		return nil
	} else if err != nil {
		return err
	}
	pods, err := registrypod.List(ctx, c.client, &catalogSource)
	if err != nil {
		return err
	}
	var readyPods []types.UID
	for _, pod := range pods {
		if registrypod.IsServing(pod) && registrypod.IsReady(pod) {
			readyPods = append(readyPods, pod.UID)
		}
	}
	address, invalid := registrypod.Address(&catalogSource)

	// The connection outlives this call. It ends with the catalog or the process.
	connectionCtx, isNew := c.switchTo(context.WithoutCancel(ctx), &catalogSource, fmt.Sprint(address, invalid, readyPods))
	if !isNew {
		return nil
	}
	report := func(state connectivity.State, content *Content, err error) {
		c.publish(connectionCtx, req, Catalog{Address: address, State: state, Content: content, Err: err})
	}
	switch {
	case invalid != nil:
		report(connectivity.Shutdown, nil, invalid)
	case registrypod.IsNeeded(&catalogSource) && len(readyPods) == 0:
		report(connectivity.TransientFailure, nil, errNoReadyPod)
	default:
		go follow(connectionCtx, address, !registrypod.IsNeeded(&catalogSource), report)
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
