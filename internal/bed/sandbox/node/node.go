// Package node simulates the sandbox's one node: its scheduler, kubelet and network. No container
// runs. For the pods that it recognises it does what the image would, and any other is an inert
// stand-in. docs/sandbox.md states its contract.
package node

import (
	"context"
	"errors"
	"net/netip"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	corelisters "k8s.io/client-go/listers/core/v1"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/metadata/metadatainformer"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/utils/lru"

	"github.com/olmconform/olmconform/internal/bed/ociregistry"
)

const (
	workers = 32
	// A kubelet backs off from ten seconds to five minutes, which would only slow scenarios down.
	firstRetry, slowestRetry = 50 * time.Millisecond, 5 * time.Second

	byNeed    = "need"
	byAddress = "address"
)

// Node is the simulated node.
type Node struct {
	config   *rest.Config
	client   kubernetes.Interface
	metadata metadata.Interface
	registry *ociregistry.Registry

	pods     cache.Indexer
	services cache.Indexer
	nodes    corelisters.NodeLister
	queue    workqueue.TypedRateLimitingInterface[cache.ObjectName]
	// catalogs holds parsed catalogs by image and folder, since polling starts the same one often.
	catalogs *lru.Cache

	mu        sync.RWMutex
	instances map[cache.ObjectName]*instance
	addresses map[string]*instance
	lastIP    netip.Addr
	forwards  map[servicePort]string
	// pulled stands for the node's image store: the digest that each reference last had.
	pulled map[string]string
}

// New returns a node that pulls from registry. config must be an administrator's.
func New(config *rest.Config, registry *ociregistry.Registry) (*Node, error) {
	config = rest.CopyConfig(config)
	config.ContentType = runtime.ContentTypeProtobuf
	config.UserAgent = "olmconform-node"
	client, err := kubernetes.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	metadataClient, err := metadata.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	backOff := workqueue.NewTypedItemExponentialFailureRateLimiter[cache.ObjectName](firstRetry, slowestRetry)
	return &Node{
		config:    config,
		client:    client,
		metadata:  metadataClient,
		registry:  registry,
		queue:     workqueue.NewTypedRateLimitingQueue(backOff),
		catalogs:  lru.New(16),
		instances: map[cache.ObjectName]*instance{},
		addresses: map[string]*instance{},
		lastIP:    podNetwork.Addr(),
		forwards:  map[servicePort]string{},
		pulled:    map[string]string{},
	}, nil
}

// Start registers the node and returns once it is at work, which it stays until life ends.
func (n *Node) Start(ctx, life context.Context) error {
	context.AfterFunc(life, n.queue.ShutDown)
	if err := n.register(ctx); err != nil {
		return err
	}
	if err := n.watch(ctx, life); err != nil {
		return err
	}
	for range workers {
		go n.work(life)
	}
	return nil
}

// watch queues a pod whenever it changes, or anything that it may be waiting for does.
func (n *Node) watch(ctx, life context.Context) error {
	typed := informers.NewSharedInformerFactoryWithOptions(n.client, 0, informers.WithTransform(dropManagedFields))
	pods, services := typed.Core().V1().Pods().Informer(), typed.Core().V1().Services().Informer()
	nodes := typed.Core().V1().Nodes()
	n.pods, n.services, n.nodes = pods.GetIndexer(), services.GetIndexer(), nodes.Lister()

	// Only names are kept of ConfigMaps and Secrets; the few that a pod needs are read when it starts.
	names := metadatainformer.NewSharedInformerFactoryWithOptions(n.metadata, 0, metadatainformer.WithTransform(dropManagedFields))
	configMaps := names.ForResource(corev1.SchemeGroupVersion.WithResource(configMapKind)).Informer()
	secrets := names.ForResource(corev1.SchemeGroupVersion.WithResource(secretKind)).Informer()

	err := errors.Join(
		pods.AddIndexers(cache.Indexers{byNeed: func(pod any) ([]string, error) { return needs(pod.(*corev1.Pod)), nil }}),
		services.AddIndexers(cache.Indexers{byAddress: func(service any) ([]string, error) {
			return []string{service.(*corev1.Service).Spec.ClusterIP}, nil
		}}),
		onChange(pods, n.queue.Add),
		onChange(nodes.Informer(), func(cache.ObjectName) { n.wake(nodeNeed) }),
		onChange(configMaps, func(name cache.ObjectName) { n.wake(objectNeed(configMapKind, name)) }),
		onChange(secrets, func(name cache.ObjectName) { n.wake(objectNeed(secretKind, name)) }),
	)
	if err != nil {
		return err
	}
	n.registry.OnPublish(func(repository string) { n.wake(imageNeed(repository)) })

	typed.Start(life.Done())
	names.Start(life.Done())
	if !cache.WaitForCacheSync(ctx.Done(), pods.HasSynced, services.HasSynced, nodes.Informer().HasSynced) {
		return context.Cause(ctx)
	}
	return nil
}

func onChange(informer cache.SharedIndexInformer, react func(cache.ObjectName)) error {
	changed := func(object any) {
		if name, err := cache.DeletionHandlingObjectToName(object); err == nil {
			react(name)
		}
	}
	_, err := informer.AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc:    changed,
		UpdateFunc: func(_, object any) { changed(object) },
		DeleteFunc: changed,
	})
	return err
}

func dropManagedFields(object any) (any, error) {
	if object, ok := object.(metav1.Object); ok {
		object.SetManagedFields(nil)
	}
	return object, nil
}

// wake queues the pods that have a need.
func (n *Node) wake(need string) {
	pods, _ := n.pods.ByIndex(byNeed, need) // It fails only for an unknown index.
	for _, pod := range pods {
		n.queue.Add(cache.MetaObjectToName(pod.(*corev1.Pod)))
	}
}

func (n *Node) work(life context.Context) {
	for {
		name, shutDown := n.queue.Get()
		if shutDown {
			return
		}
		if err := n.sync(life, name); err != nil {
			n.queue.AddRateLimited(name)
		} else {
			n.queue.Forget(name)
		}
		n.queue.Done(name)
	}
}
