package operator

import (
	"context"
	"strings"
	"time"

	operatorsv1 "github.com/operator-framework/api/pkg/operators/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/olmconform/olmconform/reference/internal/kube"
)

const (
	// byComponentKey indexes components by their label keys, and Operators by the key that they select.
	byComponentKey = "operator.key"
	// settle gathers the burst of events from one install into one write. Nothing waits for an Operator.
	settle = time.Second
)

type queue = workqueue.TypedRateLimitingInterface[reconcile.Request]

type reconciler struct{ client kube.Client }

// Setup adds the controller of Operators, and those that label their components.
func Setup(mgr *kube.Manager) {
	r := reconciler{mgr.Client}
	changes := handler.Funcs{
		CreateFunc: func(ctx context.Context, e event.CreateEvent, q queue) { r.enqueue(ctx, q, componentKeys(e.Object)) },
		DeleteFunc: func(ctx context.Context, e event.DeleteEvent, q queue) { r.enqueue(ctx, q, componentKeys(e.Object)) },
		UpdateFunc: func(ctx context.Context, e event.UpdateEvent, q queue) {
			r.enqueue(ctx, q, changedKeys(e.ObjectOld, e.ObjectNew))
		},
	}
	kube.Index(mgr, &operatorsv1.Operator{}, byComponentKey, func(operator *operatorsv1.Operator) []string {
		return []string{kube.ComponentKey(operator.Name)}
	})
	kube.IndexEach(mgr, componentKinds, byComponentKey, componentKeys)
	mgr.Controller("operator").InBackground().
		Handles(&operatorsv1.Operator{}, settled(kube.OwnKey)).
		HandlesEach(componentKinds, changes).
		Complete(r.reconcile)
	setupAdoption(mgr)
}

// settled reconciles what an event concerns after a delay of settle.
func settled(concern kube.KeyMapper) handler.Funcs {
	enqueue := func(ctx context.Context, obj client.Object, q queue) { addSettled(q, concern(ctx, obj)) }
	return handler.Funcs{
		CreateFunc: func(ctx context.Context, e event.CreateEvent, q queue) { enqueue(ctx, e.Object, q) },
		UpdateFunc: func(ctx context.Context, e event.UpdateEvent, q queue) { enqueue(ctx, e.ObjectNew, q) },
		DeleteFunc: func(ctx context.Context, e event.DeleteEvent, q queue) { enqueue(ctx, e.Object, q) },
	}
}

func addSettled(q queue, keys []client.ObjectKey) {
	for _, key := range keys {
		q.AddAfter(reconcile.Request{NamespacedName: key}, settle)
	}
}

// changedKeys returns the keys of the Operators that an update concerns. A
// shared CRD gains a label with each install, which is no news to the other Operators.
func changedKeys(before, after client.Object) []string {
	had, has := sets.New(componentKeys(before)...), sets.New(componentKeys(after)...)
	if len(had)+len(has) == 0 || equality.Semantic.DeepEqual(conditionsOf(before), conditionsOf(after)) {
		return had.SymmetricDifference(has).UnsortedList()
	}
	return had.Union(has).UnsortedList()
}

func (r reconciler) enqueue(ctx context.Context, q queue, keys []string) {
	for _, key := range keys {
		// Operators with longer names select the same key.
		addSettled(q, kube.Keys(kube.ListCached(ctx, r.client, &operatorsv1.Operator{}, client.MatchingFields{byComponentKey: key})))
		addSettled(q, kube.Named(strings.TrimPrefix(key, kube.ComponentPrefix)))
	}
}

func (r reconciler) reconcile(ctx context.Context, req client.ObjectKey) error {
	key := kube.ComponentKey(req.Name)
	components := kube.ListCachedKinds(ctx, r.client, componentKinds, client.MatchingFields{byComponentKey: key})
	before := kube.Cached[operatorsv1.Operator](ctx, r.client, "", req.Name)
	if before == nil {
		if len(components) == 0 || !isAutomatic(req.Name) {
			return nil
		}
		// An Operator is only a view, so it comes back for as long as it has something to show.
		before = &operatorsv1.Operator{ObjectMeta: metav1.ObjectMeta{Name: req.Name}}
		if err := r.client.Create(ctx, before); err != nil {
			return err
		}
	}
	operator := before.DeepCopy()
	operator.Status.Components = describe(key, components).DeepCopy()
	return client.IgnoreNotFound(r.client.UpdateStatus(ctx, before, operator))
}

// isAutomatic reports whether an Operator of this name is made from a label. Not every label key is a valid name.
func isAutomatic(name string) bool {
	return kube.ComponentKey(name) == kube.ComponentPrefix+name && len(validation.IsDNS1123Subdomain(name)) == 0
}
