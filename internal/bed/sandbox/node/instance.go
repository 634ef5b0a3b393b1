package node

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"net/netip"
	"sync"
	"sync/atomic"

	"google.golang.org/grpc/test/bufconn"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/cache"
)

// podNetwork is reserved for tests and is routed nowhere. EndpointSlices refuse loopback addresses.
var podNetwork = netip.MustParsePrefix("198.18.0.0/15")

const socketBuffer = 64 << 10

// instance is a pod as it exists on the node.
type instance struct {
	uid     types.UID
	ip      string
	started metav1.Time
	// life ends with the pod, and with it the pod's servers and connections.
	life context.Context
	end  context.CancelFunc

	// These belong to the worker that syncs the pod.
	containers map[string]*container
	mounted    bool
	// cannotActOut says why the pod is beyond the node.
	cannotActOut string

	ready atomic.Bool
	mu    sync.Mutex
	// ports are in memory, so that thousands of pods take no sockets and nothing else can reach them.
	ports map[int32]*bufconn.Listener
}

// instanceOf returns a pod's instance, making it on first use.
func (n *Node) instanceOf(life context.Context, pod *corev1.Pod) *instance {
	name := cache.MetaObjectToName(pod)
	if existing := n.lookUp(pod); existing != nil {
		return existing
	}
	n.release(name)

	i := &instance{uid: pod.UID, started: now(), containers: map[string]*container{}, ports: map[int32]*bufconn.Listener{}}
	i.life, i.end = context.WithCancel(life)
	n.mu.Lock()
	defer n.mu.Unlock()
	for i.ip == "" || n.addresses[i.ip] != nil {
		if n.lastIP = n.lastIP.Next(); !podNetwork.Contains(n.lastIP) {
			n.lastIP = podNetwork.Addr().Next()
		}
		i.ip = n.lastIP.String()
	}
	n.instances[name], n.addresses[i.ip] = i, i
	return i
}

// lookUp returns nil for a pod that is not running here.
func (n *Node) lookUp(pod *corev1.Pod) *instance {
	n.mu.RLock()
	defer n.mu.RUnlock()
	if i := n.instances[cache.MetaObjectToName(pod)]; i != nil && i.uid == pod.UID {
		return i
	}
	return nil
}

// release stops whatever runs under a pod's name.
func (n *Node) release(name cache.ObjectName) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if i := n.instances[name]; i != nil {
		i.end()
		delete(n.instances, name)
		delete(n.addresses, i.ip)
	}
}

// container returns the state of one of the pod's containers.
func (i *instance) container(name string) *container {
	if i.containers[name] == nil {
		i.containers[name] = &container{}
	}
	return i.containers[name]
}

// anyPort is for a listener that takes every port which has no other.
const anyPort = -1

// listen opens one of the pod's ports.
func (i *instance) listen(port int32) net.Listener {
	listener := bufconn.Listen(socketBuffer)
	context.AfterFunc(i.life, func() { listener.Close() })
	i.mu.Lock()
	defer i.mu.Unlock()
	i.ports[port] = listener
	return listener
}

func (i *instance) dial(ctx context.Context, port int32) (net.Conn, error) {
	i.mu.Lock()
	listener := cmp.Or(i.ports[port], i.ports[anyPort])
	i.mu.Unlock()
	if listener == nil {
		return nil, fmt.Errorf("the pod at %s does not listen on port %d", i.ip, port)
	}
	return listener.DialContext(ctx)
}

// now is as precise as the API's timestamps, so that a status read back equals the one written.
func now() metav1.Time {
	return metav1.Now().Rfc3339Copy()
}
