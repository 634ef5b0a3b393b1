package kube

import (
	"context"
	"errors"
	"fmt"

	expiring "k8s.io/apimachinery/pkg/util/cache"
	"k8s.io/utils/lru"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Manager is controller-runtime's, with the one Client that all reconcilers share.
// What goes wrong in declaring controllers and indexes is kept, and returned by Start.
type Manager struct {
	ctrl.Manager
	Client Client

	setupErr error
}

// NewManager wraps mgr.
func NewManager(mgr ctrl.Manager) *Manager {
	return &Manager{Manager: mgr, Client: Client{
		Client:     mgr.GetClient(),
		Live:       mgr.GetAPIReader(),
		Events:     mgr.GetEventRecorder(Name),
		mgr:        mgr,
		superseded: lru.New(4096),
		created:    expiring.NewExpiring(),
	}}
}

// Require keeps the manager from starting unless err is nil.
func (m *Manager) Require(err error) {
	m.setupErr = errors.Join(m.setupErr, err)
}

// Start runs the controllers until ctx ends or the lease is lost.
func (m *Manager) Start(ctx context.Context) error {
	if m.setupErr != nil {
		return fmt.Errorf("adding controllers: %w", m.setupErr)
	}
	return m.Manager.Start(ctx)
}

// Index lets client.MatchingFields{name: key} find cached objects of the given kind by any of their keys.
func Index[T client.Object](m *Manager, kind T, name string, keys func(T) []string) {
	m.Require(m.GetFieldIndexer().IndexField(context.Background(), kind, name, func(obj client.Object) []string { return keys(obj.(T)) }))
}

// IndexEach is Index for several kinds.
func IndexEach(m *Manager, kinds []client.Object, name string, keys func(client.Object) []string) {
	for _, kind := range kinds {
		Index(m, kind, name, keys)
	}
}
