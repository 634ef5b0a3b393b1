package observe

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/client-go/rest"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const syncTimeout = 2 * time.Minute

// Observer shares one watch per kind among all journals.
type Observer struct {
	mu       sync.Mutex
	journals map[string]*Journal
}

// Start begins to watch, until ctx ends, and returns once every watch is open.
func Start(ctx context.Context, config *rest.Config) (*Observer, error) {
	informers, err := cache.New(config, cache.Options{Scheme: Scheme, DefaultTransform: cache.TransformStripManagedFields()})
	if err != nil {
		return nil, err
	}
	o := &Observer{journals: map[string]*Journal{}}
	for _, object := range watched {
		informer, err := informers.GetInformer(ctx, watchable(object))
		if meta.IsNoMatchError(err) {
			// Old releases of OLM and Kubernetes lack some kinds; what needs them then finds none.
			continue
		}
		if err == nil {
			_, err = informer.AddEventHandler(toolscache.ResourceEventHandlerFuncs{
				AddFunc:    func(item any) { o.record(nil, item, false) },
				UpdateFunc: func(before, item any) { o.record(before, item, false) },
				DeleteFunc: func(item any) { o.record(nil, item, true) },
			})
		}
		if err != nil {
			return nil, fmt.Errorf("watching every %s: %w", Kind(object), err)
		}
	}
	go func() { _ = informers.Start(ctx) }() // It fails only when started twice.
	syncing, cancel := context.WithTimeout(ctx, syncTimeout)
	defer cancel()
	if !informers.WaitForCacheSync(syncing) {
		return nil, errors.New("the suite could not list and watch the cluster's objects")
	}
	return o, nil
}

func (o *Observer) record(before, item any, deleted bool) {
	if tombstone, ok := item.(toolscache.DeletedFinalStateUnknown); ok {
		item = tombstone.Obj
	}
	object, ok := item.(client.Object)
	previous, _ := before.(client.Object)
	if !ok || previous != nil && previous.GetResourceVersion() == object.GetResourceVersion() {
		return
	}
	text := identifyingText(object)
	decoded := sync.OnceValue(func() client.Object { return typed(object) }) // Other people's objects are never decoded.
	o.mu.Lock()
	defer o.mu.Unlock()
	for token, journal := range o.journals {
		if previous != nil && previous.GetUID() != object.GetUID() && journal.knows(previous) {
			// A watch that had to list again reports a replacement as one update.
			journal.Record(typed(previous), true)
		}
		if strings.Contains(text, token) && !IsOthersCopy(object, token) || journal.knows(object) {
			journal.Record(decoded(), deleted)
		}
	}
}

// Mentions reports whether the object's name, namespace or labels hold the token.
func Mentions(object client.Object, token string) bool {
	return strings.Contains(identifyingText(object), token)
}

// IsOthersCopy reports whether the object is a copy of a CSV whose namespace lacks the token. An operator
// for all namespaces has one in each, which OLM keeps there for as long as the namespace lasts.
func IsOthersCopy(object client.Object, token string) bool {
	origin := object.GetLabels()[v1alpha1.CopiedLabelKey]
	return origin != "" && !strings.Contains(origin, token)
}

func identifyingText(object client.Object) string {
	parts := []string{object.GetNamespace(), object.GetName()}
	for key, value := range object.GetLabels() {
		parts = append(parts, key, value)
	}
	return strings.Join(parts, " ")
}

// Open starts the journal of the objects that mention the token, or ever did.
func (o *Observer) Open(token string) (journal *Journal, closeJournal func()) {
	journal = NewJournal()
	o.mu.Lock()
	defer o.mu.Unlock()
	o.journals[token] = journal
	return journal, func() {
		o.mu.Lock()
		defer o.mu.Unlock()
		delete(o.journals, token)
	}
}
