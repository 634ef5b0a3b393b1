package kube

import (
	"context"
	"errors"
	"fmt"

	"k8s.io/client-go/rest"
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

// NewManager returns a manager with options, and with the scheme, caches and clients that this package relies on.
func NewManager(cfg *rest.Config, options ctrl.Options) (*Manager, error) {
	writes := &writeLog{}
	caches, err := cacheOptions(cfg, writes)
	if err != nil {
		return nil, err
	}
	options.Scheme, options.Cache, options.Client = Scheme, caches, client.Options{FieldOwner: Name}
	mgr, err := ctrl.NewManager(cfg, options)
	if err != nil {
		return nil, err
	}
	return &Manager{Manager: mgr, Client: Client{
		Reader: currentReader{mgr.GetCache(), writes},
		Live:   lenientReader{mgr.GetAPIReader()},
		Events: mgr.GetEventRecorder(Name),
		server: mgr.GetClient(),
		writes: writes,
		config: mgr.GetConfig(),
		http:   mgr.GetHTTPClient(),
	}}, nil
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
	keysOfObject := func(obj client.Object) []string { return keys(obj.(T)) }
	m.Require(m.GetFieldIndexer().IndexField(context.Background(), kind, name, keysOfObject))
}

// IndexEach is Index for several kinds.
func IndexEach(m *Manager, kinds []client.Object, name string, keys func(client.Object) []string) {
	for _, kind := range kinds {
		Index(m, kind, name, keys)
	}
}
