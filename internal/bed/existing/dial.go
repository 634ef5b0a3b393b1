package existing

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/portforward"
	"k8s.io/client-go/transport/spdy"
	"k8s.io/streaming/pkg/httpstream"
	"k8s.io/utils/ptr"

	"github.com/olmconform/olmconform/internal/bed/cluster"
)

// DialService connects to a ready pod behind a Service's port, through the API server as
// "kubectl port-forward" does.
func (c *Cluster) DialService(ctx context.Context, namespace, name string, port int32) (net.Conn, error) {
	service, err := c.client.CoreV1().Services(namespace).Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return nil, err
	}
	endpoints, err := c.client.DiscoveryV1().EndpointSlices(namespace).List(ctx,
		metav1.ListOptions{LabelSelector: discoveryv1.LabelServiceName + "=" + name})
	if err != nil {
		return nil, err
	}
	pod, podPort, err := readyBackend(service, port, endpoints.Items)
	if err != nil {
		return nil, err
	}
	conn, err := c.dialPod(namespace, pod, podPort)
	if err != nil {
		return nil, cluster.HarnessError{Err: fmt.Errorf("forwarding port %d of pod %s/%s: %w", podPort, namespace, pod, err)}
	}
	return conn, nil
}

// readyBackend picks a pod and port that kube-proxy could send a connection to.
func readyBackend(service *corev1.Service, port int32, endpoints []discoveryv1.EndpointSlice) (string, int32, error) {
	i := slices.IndexFunc(service.Spec.Ports, func(p corev1.ServicePort) bool { return p.Port == port })
	if i < 0 {
		return "", 0, fmt.Errorf("the Service %s/%s has no port %d", service.Namespace, service.Name, port)
	}
	for _, slice := range endpoints {
		for _, podPort := range slice.Ports {
			if podPort.Port == nil || ptr.Deref(podPort.Name, "") != service.Spec.Ports[i].Name {
				continue
			}
			for _, endpoint := range slice.Endpoints {
				if endpoint.TargetRef != nil && ptr.Deref(endpoint.Conditions.Ready, true) {
					return endpoint.TargetRef.Name, *podPort.Port, nil
				}
			}
		}
	}
	return "", 0, fmt.Errorf("the Service %s/%s has no ready pod", service.Namespace, service.Name)
}

func (c *Cluster) dialPod(namespace, pod string, port int32) (net.Conn, error) {
	transport, upgrader, err := spdy.RoundTripperFor(c.config)
	if err != nil {
		return nil, err
	}
	url := c.client.CoreV1().RESTClient().Post().
		Namespace(namespace).Resource("pods").Name(pod).SubResource("portforward").URL()
	tunnel, _, err := spdy.NewDialerForStreaming(upgrader, &http.Client{Transport: transport}, http.MethodPost, url).
		Dial(portforward.PortForwardProtocolV1Name)
	if err != nil {
		return nil, err
	}
	data, err := openStreams(tunnel, port)
	if err != nil {
		_ = tunnel.Close()
		return nil, err
	}
	// A pipe gives the stream the deadlines that a net.Conn must have.
	near, far := net.Pipe()
	go func() { _, _ = io.Copy(far, data); _ = far.Close() }()
	go func() { _, _ = io.Copy(data, far); _ = tunnel.Close() }()
	return near, nil
}

// openStreams opens the pair of streams that the kubelet waits for, and returns the one for data.
func openStreams(tunnel httpstream.Connection, port int32) (httpstream.Stream, error) {
	open := func(streamType string) (httpstream.Stream, error) {
		headers := http.Header{}
		headers.Set(corev1.StreamType, streamType)
		headers.Set(corev1.PortHeader, strconv.Itoa(int(port)))
		headers.Set(corev1.PortForwardRequestIDHeader, "0")
		return tunnel.CreateStream(headers)
	}
	failures, err := open(corev1.StreamTypeError)
	if err != nil {
		return nil, err
	}
	// Left unread, a failure would block the tunnel. The caller learns of it when the data ends.
	go func() { _, _ = io.Copy(io.Discard, failures) }()
	return open(corev1.StreamTypeData)
}
