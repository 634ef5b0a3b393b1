package unpack

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/keymutex"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	"github.com/olmconform/olmconform/reference/internal/kube"
	"github.com/olmconform/olmconform/reference/internal/lists"
	"github.com/olmconform/olmconform/reference/internal/plansteps"
)

const (
	// bundlesIndex finds plans by the ConfigMaps that their steps refer to.
	bundlesIndex = "bundles"
	// startupGrace gives namespaces the time to ask again for what they had asked of an earlier process.
	startupGrace = time.Minute
)

// collector deletes a bundle's ConfigMap, and with it its Jobs and their account, once no namespace
// waits for it, no plan has yet to apply it, and no CSV that came from it is installed.
type collector struct {
	client kube.Client
	// deleting is locked, by ConfigMap, from the decision until the deletion.
	deleting keymutex.KeyMutex
	started  time.Time

	mu      sync.Mutex
	enqueue func(client.ObjectKey)
	// wanted has the namespaces that wait for each ConfigMap, and wishes the reverse.
	wanted map[client.ObjectKey]sets.Set[string]
	wishes map[string][]client.ObjectKey
}

func newCollector(c kube.Client) *collector {
	return &collector{
		client: c, deleting: keymutex.NewHashed(64), enqueue: func(client.ObjectKey) {},
		wanted: map[client.ObjectKey]sets.Set[string]{}, wishes: map[string][]client.ObjectKey{},
	}
}

func (c *collector) setup(mgr *kube.Manager) {
	kube.Index(mgr, &v1alpha1.InstallPlan{}, bundlesIndex, func(plan *v1alpha1.InstallPlan) []string {
		return lists.Map(bundlesOf(plan), client.ObjectKey.String)
	})
	ofPlan := func(_ context.Context, plan client.Object) []client.ObjectKey {
		return bundlesOf(plan.(*v1alpha1.InstallPlan))
	}
	ofNamespace := func(ctx context.Context, obj client.Object) []client.ObjectKey {
		return lists.FlatMap(kube.ListCached(ctx, c.client, &v1alpha1.InstallPlan{}, client.InNamespace(obj.GetNamespace())), bundlesOf)
	}
	deletions := predicate.Funcs{
		CreateFunc: func(event.CreateEvent) bool { return false },
		UpdateFunc: func(event.UpdateEvent) bool { return false },
	}
	mgr.Controller("unpacked-bundles").InBackground().
		For(&corev1.ConfigMap{}, predicate.NewPredicateFuncs(isBundle)).
		Watches(&v1alpha1.InstallPlan{}, ofPlan).
		Watches(&v1alpha1.ClusterServiceVersion{}, ofNamespace, kube.NotCopies, deletions).
		Follows(c.start).
		CompleteTimed(c.reconcile)
}

func (c *collector) start(_ context.Context, enqueue func(client.ObjectKey)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.started, c.enqueue = time.Now(), enqueue
}

func isBundle(configMap client.Object) bool {
	return configMap.GetLabels()[Label] == configMap.GetName()
}

func bundlesOf(plan *v1alpha1.InstallPlan) []client.ObjectKey {
	return slices.Collect(maps.Values(plansteps.ConfigMapsOf(plan)))
}

// want makes keys all that a namespace waits for. Once it returns, none of them is about to be deleted.
func (c *collector) want(namespace string, keys ...client.ObjectKey) {
	c.note(namespace, keys)
	for _, key := range keys {
		c.deleting.LockKey(key.String())
		_ = c.deleting.UnlockKey(key.String()) // It never fails.
	}
}

func (c *collector) note(namespace string, keys []client.ObjectKey) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, key := range c.wishes[namespace] {
		if !slices.Contains(keys, key) && c.wanted[key].Delete(namespace).Len() == 0 {
			delete(c.wanted, key)
			c.enqueue(key)
		}
	}
	for _, key := range keys {
		if c.wanted[key] == nil {
			c.wanted[key] = sets.New[string]()
		}
		c.wanted[key].Insert(namespace)
	}
	if c.wishes[namespace] = keys; len(keys) == 0 {
		delete(c.wishes, namespace)
	}
}

func (c *collector) isWanted(key client.ObjectKey) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.wanted[key] != nil
}

func (c *collector) reconcile(ctx context.Context, key client.ObjectKey) (time.Duration, error) {
	c.deleting.LockKey(key.String())
	defer c.deleting.UnlockKey(key.String()) //nolint:errcheck // It never fails.

	// In this order, because a namespace stops waiting only after it has made its plan.
	if c.isWanted(key) || c.isPlanned(ctx, key) {
		return 0, nil
	}
	configMap := kube.Cached[corev1.ConfigMap](ctx, c.client, key.Namespace, key.Name)
	if configMap == nil || !isBundle(configMap) {
		return 0, nil
	}
	if wait := startupGrace - time.Since(c.started); wait > 0 && configMap.CreationTimestamp.Time.Before(c.started.Truncate(time.Second)) {
		return wait, nil
	}
	owners := kube.MarkedOwners(configMap, v1alpha1.CatalogSourceKind)
	if len(owners) == 0 {
		return 0, nil
	}
	catalog := &v1alpha1.CatalogSource{ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace, Name: owners[0].Name}}
	return 0, kube.Remove(ctx, c.client.For(catalog), configMap)
}

func (c *collector) isPlanned(ctx context.Context, key client.ObjectKey) bool {
	for _, plan := range kube.ListCached(ctx, c.client, &v1alpha1.InstallPlan{}, client.MatchingFields{bundlesIndex: key.String()}) {
		if phase := plan.Status.Phase; phase != v1alpha1.InstallPlanPhaseComplete && phase != v1alpha1.InstallPlanPhaseFailed {
			return true
		}
		for csv, source := range plansteps.ConfigMapsOf(plan) {
			if source == key && kube.Original(ctx, c.client, plan.Namespace, csv) != nil {
				return true
			}
		}
	}
	return false
}
