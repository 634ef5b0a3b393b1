package catalogsource

import (
	"context"
	"errors"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/olmconform/olmconform/reference/internal/kube"
	"github.com/olmconform/olmconform/reference/internal/registrypod"
	"github.com/olmconform/olmconform/reference/internal/unpack"
)

// ensureSupport maintains everything around a registry pod, and returns the pod's account.
func (r *reconciler) ensureSupport(ctx context.Context, source *v1alpha1.CatalogSource) (*corev1.ServiceAccount, error) {
	account := &corev1.ServiceAccount{ObjectMeta: named(source, registrypod.ServiceAccountName(source))}
	err := r.client.For(source).Ensure(ctx, account, func() error {
		kube.AddOwner(account, source)
		kube.SetPullSecrets(account, source.Spec.Secrets)
		return nil
	})
	// An image catalog uses as it is an account that the user prepared under its name.
	if err != nil && (!errors.Is(err, kube.ErrForeign) || registrypod.UsesConfigMap(source)) {
		return nil, err
	}
	return account, r.client.For(source).Converge(ctx, supportOf(source)...)
}

// supportOf returns the Service, NetworkPolicies and RBAC of source's pods.
func supportOf(source *v1alpha1.CatalogSource) []client.Object {
	port := intstr.FromInt32(registrypod.Port)
	service := &corev1.Service{ObjectMeta: named(source, registrypod.Service(source).ServiceName), Spec: corev1.ServiceSpec{
		Type:     corev1.ServiceTypeClusterIP,
		Selector: registrypod.Selector(source),
		Ports:    []corev1.ServicePort{{Name: "grpc", Protocol: corev1.ProtocolTCP, Port: registrypod.Port, TargetPort: port}},
	}}
	server, unpacker := denyAll(source, "-grpc-server"), denyAll(source, "-unpack-bundles")
	server.Spec.PodSelector.MatchLabels = registrypod.Selector(source)
	grpc := networkingv1.NetworkPolicyPort{Protocol: new(corev1.ProtocolTCP), Port: &port}
	server.Spec.Ingress = []networkingv1.NetworkPolicyIngressRule{{Ports: []networkingv1.NetworkPolicyPort{grpc}}}
	unpacker.Spec.PodSelector.MatchExpressions = []metav1.LabelSelectorRequirement{
		{Key: unpack.Label, Operator: metav1.LabelSelectorOpExists},
		{Key: kube.ManagedLabel, Operator: metav1.LabelSelectorOpIn, Values: []string{"true"}},
	}
	// No rule can name the API server on every cluster, so a pod that needs it may go anywhere.
	anywhere := []networkingv1.NetworkPolicyEgressRule{{}}
	unpacker.Spec.Egress = anywhere
	if !registrypod.UsesConfigMap(source) {
		return []client.Object{service, server, unpacker}
	}
	server.Spec.Egress = anywhere
	role := &rbacv1.Role{
		ObjectMeta: named(source, registrypod.NameFor(source, "-configmap-reader")),
		Rules:      kube.OneObject("", "configmaps", source.Spec.ConfigMap, "get"),
	}
	account := kube.Account(source.Namespace, registrypod.ServiceAccountName(source))
	binding := kube.Binding(named(source, registrypod.NameFor(source, "-server-configmap-reader")), role.Name, account)
	return []client.Object{role, binding, service, server, unpacker}
}

func denyAll(source *v1alpha1.CatalogSource, suffix string) *networkingv1.NetworkPolicy {
	policy := &networkingv1.NetworkPolicy{ObjectMeta: named(source, registrypod.NameFor(source, suffix))}
	policy.Labels = registrypod.Selector(source)
	policy.Spec.PolicyTypes = []networkingv1.PolicyType{networkingv1.PolicyTypeIngress, networkingv1.PolicyTypeEgress}
	return policy
}

// removeRegistry stops the registry of a catalog that no longer asks for one.
func (r *reconciler) removeRegistry(ctx context.Context, source *v1alpha1.CatalogSource) error {
	managed := kube.ListCachedKinds(ctx, r.client, []client.Object{&corev1.Service{}, &corev1.Pod{}}, client.InNamespace(source.Namespace))
	return kube.Remove(ctx, r.client.For(source), managed...)
}

func named(source client.Object, name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: source.GetNamespace(), Name: name}
}
