// Package serving builds the objects through which the API server calls an
// operator: Services, webhook configurations and APIServices. It needs no cluster.
package serving

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation"
	apiregistrationv1 "k8s.io/kube-aggregator/pkg/apis/apiregistration/v1"
	"k8s.io/utils/ptr"

	"github.com/olmconform/olmconform/reference/internal/kube"
)

const defaultPort = 443

// ServiceName returns the name of the Service in front of a Deployment: upstream's, where that is valid.
func ServiceName(deployment string) string {
	name := strings.ReplaceAll(deployment, ".", "-") + "-service"
	if len(validation.IsDNS1035Label(name)) > 0 {
		return kube.HashedName("service-"+name, deployment)
	}
	return name
}

// SecretName returns the name of the Secret that holds a Deployment's serving certificate.
func SecretName(deployment string) string {
	return ServiceName(deployment) + "-cert"
}

// DelegatorName returns the name of the binding that lets a Deployment have its callers checked by the cluster.
func DelegatorName(deployment string) string {
	return ServiceName(deployment) + "-system:auth-delegator"
}

// Service returns the Service in front of one of csv's Deployments, or nil if nothing calls it.
func Service(csv *v1alpha1.ClusterServiceVersion, entry v1alpha1.StrategyDeploymentSpec) *corev1.Service {
	var ports []corev1.ServicePort
	expose := func(port int32, target *intstr.IntOrString) {
		port = cmp.Or(port, defaultPort)
		if !slices.ContainsFunc(ports, func(p corev1.ServicePort) bool { return p.Port == port }) {
			ports = append(ports, corev1.ServicePort{
				Name:       strconv.Itoa(int(port)),
				Protocol:   corev1.ProtocolTCP,
				Port:       port,
				TargetPort: ptr.Deref(target, intstr.FromInt32(port)),
			})
		}
	}
	for _, webhook := range csv.Spec.WebhookDefinitions {
		if webhook.DeploymentName == entry.Name {
			expose(webhook.ContainerPort, webhook.TargetPort)
		}
	}
	for _, api := range csv.Spec.APIServiceDefinitions.Owned {
		if api.DeploymentName == entry.Name {
			expose(api.ContainerPort, nil)
		}
	}
	if ports == nil {
		return nil
	}
	// A Service cannot say matchExpressions, but the pod's own labels always find it.
	selector := entry.Spec.Template.Labels
	if s := entry.Spec.Selector; s != nil && len(s.MatchExpressions) == 0 {
		selector = s.MatchLabels
	}
	return &corev1.Service{
		ObjectMeta: metav1.ObjectMeta{Namespace: csv.Namespace, Name: ServiceName(entry.Name)},
		Spec:       corev1.ServiceSpec{Ports: ports, Selector: selector},
	}
}

// KeepPortNames gives want's ports the names that they have in live, which may be nil.
// A bundle may ship the Service too, and its monitors select a port by name.
func KeepPortNames(want, live *corev1.Service) {
	for i, port := range want.Spec.Ports {
		for _, known := range ptr.Deref(live, corev1.Service{}).Spec.Ports {
			if known.Port == port.Port && known.Protocol == port.Protocol && known.Name != "" {
				want.Spec.Ports[i].Name = known.Name
			}
		}
	}
}

// APIService registers a group and version with the aggregator, served by a Service.
func APIService(api v1alpha1.APIServiceDescription, namespace, service string, caBundle []byte) *apiregistrationv1.APIService {
	return &apiregistrationv1.APIService{
		ObjectMeta: metav1.ObjectMeta{Name: api.GetName()},
		Spec: apiregistrationv1.APIServiceSpec{
			Group:                api.Group,
			Version:              api.Version,
			GroupPriorityMinimum: 2000,
			VersionPriority:      15,
			CABundle:             caBundle,
			Service: &apiregistrationv1.ServiceReference{
				Namespace: namespace,
				Name:      service,
				Port:      new(cmp.Or(api.ContainerPort, defaultPort)),
			},
		},
	}
}
