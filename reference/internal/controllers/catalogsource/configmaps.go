package catalogsource

import (
	"context"
	"fmt"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/metadata/metadatainformer"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// configMapWatches watches each catalog's ConfigMap by name. That needs no label
// on the user's object, and costs nothing for the cluster's other ConfigMaps.
type configMapWatches struct {
	client metadata.Interface
	// lifetime and enqueue are the controller's.
	lifetime context.Context
	enqueue  func(client.ObjectKey)

	mu        sync.Mutex
	byCatalog map[client.ObjectKey]configMapWatch
}

type configMapWatch struct {
	name     string
	informer toolscache.SharedIndexInformer
	stop     context.CancelFunc
}

// start ties w to the controller.
func (w *configMapWatches) start(ctx context.Context, enqueue func(client.ObjectKey)) {
	w.lifetime, w.enqueue = ctx, enqueue
}

// get returns the metadata of a catalog's ConfigMap, or nil if it does not exist,
// and from then on has the catalog reconciled when that changes.
func (w *configMapWatches) get(ctx context.Context, catalog client.ObjectKey, name string) (*metav1.ObjectMeta, error) {
	informer, err := w.informerFor(catalog, name)
	if err != nil {
		return nil, err
	}
	select {
	case <-informer.HasSyncedChecker().Done():
	case <-ctx.Done():
		return nil, fmt.Errorf("watching ConfigMap %s: %w", name, ctx.Err())
	}
	found := informer.GetStore().List()
	if len(found) == 0 {
		return nil, nil
	}
	return &found[0].(*metav1.PartialObjectMetadata).ObjectMeta, nil
}

func (w *configMapWatches) informerFor(catalog client.ObjectKey, name string) (toolscache.SharedIndexInformer, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if watch, ok := w.byCatalog[catalog]; ok && watch.name == name {
		return watch.informer, nil
	} else if ok {
		watch.stop()
	}
	byName := func(opts *metav1.ListOptions) {
		opts.FieldSelector = fields.OneTermEqualSelector(metav1.ObjectNameField, name).String()
	}
	resource := corev1.SchemeGroupVersion.WithResource("configmaps")
	informer := metadatainformer.NewFilteredMetadataInformer(w.client, resource, catalog.Namespace, 0, nil, byName).Informer()
	enqueue := func(any) { w.enqueue(catalog) }
	_, err := informer.AddEventHandler(toolscache.ResourceEventHandlerFuncs{
		AddFunc: enqueue, DeleteFunc: enqueue, UpdateFunc: func(_, obj any) { enqueue(obj) },
	})
	ctx, stop := context.WithCancel(w.lifetime)
	w.byCatalog[catalog] = configMapWatch{name: name, informer: informer, stop: stop}
	go informer.RunWithContext(ctx)
	return informer, err
}

func (w *configMapWatches) stop(catalog client.ObjectKey) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if watch, ok := w.byCatalog[catalog]; ok {
		watch.stop()
		delete(w.byCatalog, catalog)
	}
}
