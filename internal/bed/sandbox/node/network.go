package node

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	corelisters "k8s.io/client-go/listers/core/v1"
)

type servicePort struct {
	service types.NamespacedName
	port    int32
}

// Forward sends the traffic of a Service's port to a loopback port instead of to its pods.
func (n *Node) Forward(service types.NamespacedName, port int32, loopbackPort int) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.forwards[servicePort{service, port}] = net.JoinHostPort("127.0.0.1", strconv.Itoa(loopbackPort))
}

// Dial connects to "host:port" as a pod would. The host is a Service's DNS name, its cluster IP or
// a pod's IP. Nothing else can be reached.
func (n *Node) Dial(ctx context.Context, address string) (net.Conn, error) {
	host, portText, err := net.SplitHostPort(address)
	if err != nil {
		return nil, err
	}
	number, err := strconv.ParseUint(portText, 10, 16)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", address, err)
	}
	port := int32(number)

	n.mu.RLock()
	pod := n.addresses[host]
	n.mu.RUnlock()
	if pod != nil {
		return pod.dial(ctx, port)
	}

	service, err := n.resolve(host)
	if err != nil {
		return nil, err
	}
	n.mu.RLock()
	forward := n.forwards[servicePort{types.NamespacedName{Namespace: service.Namespace, Name: service.Name}, port}]
	n.mu.RUnlock()
	if forward != "" {
		return new(net.Dialer).DialContext(ctx, "tcp4", forward)
	}
	return n.dialService(ctx, service, port)
}

func (n *Node) resolve(host string) (*corev1.Service, error) {
	if services, _ := n.services.ByIndex(byAddress, host); len(services) > 0 && net.ParseIP(host) != nil {
		return services[0].(*corev1.Service), nil
	}
	parts := strings.SplitN(strings.TrimSuffix(host, "."), ".", 3)
	if len(parts) == 2 || len(parts) == 3 && (parts[2] == "svc" || parts[2] == "svc.cluster.local") {
		return corelisters.NewServiceLister(n.services).Services(parts[1]).Get(parts[0])
	}
	return nil, fmt.Errorf("%s is not in the sandbox", host)
}

// dialService picks one of the ready pods that the Service selects at this moment.
func (n *Node) dialService(ctx context.Context, service *corev1.Service, port int32) (net.Conn, error) {
	var selected []*corev1.Pod
	if len(service.Spec.Selector) > 0 {
		var err error
		selected, err = corelisters.NewPodLister(n.pods).Pods(service.Namespace).List(labels.SelectorFromSet(service.Spec.Selector))
		if err != nil {
			return nil, err
		}
	}
	for _, i := range rand.Perm(len(selected)) {
		pod := selected[i]
		running := n.lookUp(pod)
		if running == nil || pod.DeletionTimestamp != nil || !running.ready.Load() && !service.Spec.PublishNotReadyAddresses {
			continue
		}
		if target, found := targetPort(service, port, pod); found {
			return running.dial(ctx, target)
		}
	}
	return nil, fmt.Errorf("no ready pod is behind port %d of Service %s/%s", port, service.Namespace, service.Name)
}

func targetPort(service *corev1.Service, port int32, pod *corev1.Pod) (int32, bool) {
	// A headless Service's name leads straight to the pod, so nothing maps its ports.
	if service.Spec.ClusterIP == corev1.ClusterIPNone {
		return port, true
	}
	at := slices.IndexFunc(service.Spec.Ports, func(p corev1.ServicePort) bool { return p.Port == port })
	if at < 0 {
		return 0, false
	}
	target := service.Spec.Ports[at].TargetPort
	if target.Type == intstr.Int {
		return target.IntVal, true
	}
	for _, spec := range pod.Spec.Containers {
		for _, declared := range spec.Ports {
			if declared.Name == target.StrVal {
				return declared.ContainerPort, true
			}
		}
	}
	return 0, false
}
