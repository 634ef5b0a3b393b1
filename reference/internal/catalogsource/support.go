package catalogsource

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/olmconform/olmconform/reference/internal/helperpod"
	"github.com/olmconform/olmconform/reference/internal/kube"
	"github.com/olmconform/olmconform/reference/internal/registrypod"
	"github.com/olmconform/olmconform/reference/internal/unpack"
)

// secretsAnnotation remembers which of an account's pull secrets came from the
// catalog. Others, which some platforms inject, are left alone.
const secretsAnnotation = "olmconform.io/pull-secrets"

// ensureSupport maintains everything around a registry pod, and returns the pod's account.
func (r *reconciler) ensureSupport(ctx context.Context, source *v1alpha1.CatalogSource) (*corev1.ServiceAccount, error) {
	account := &corev1.ServiceAccount{ObjectMeta: named(source, registrypod.ServiceAccountName(source))}
	err := r.client.EnsureOwned(ctx, source, account, func() { setPullSecrets(account, source.Spec.Secrets) })
	if errors.Is(err, kube.ErrForeign) && !registrypod.UsesConfigMap(source) {
		err = nil // An account that the user prepared under the catalog's name is used as it is.
	}
	if err == nil && registrypod.UsesConfigMap(source) {
		err = r.client.EnsureConfigMapAccess(ctx, source, account, kube.ConfigMapAccess{
			ConfigMap: source.Spec.ConfigMap, Verbs: []string{"get"},
			Role: source.Name + "-configmap-reader", Binding: source.Name + "-server-configmap-reader",
		})
	}
	if err != nil {
		return nil, err
	}
	service := &corev1.Service{ObjectMeta: named(source, registrypod.Service(source).ServiceName)}
	err = r.client.EnsureOwned(ctx, source, service, func() {
		service.Spec.Type = corev1.ServiceTypeClusterIP
		service.Spec.Selector = registrypod.Selector(source)
		service.Spec.Ports = []corev1.ServicePort{{
			Name: "grpc", Protocol: corev1.ProtocolTCP, Port: registrypod.Port, TargetPort: intstr.FromInt32(registrypod.Port),
		}}
	})
	return account, errors.Join(err,
		r.ensurePolicy(ctx, source, "-grpc-server", serverPolicy(source)),
		r.ensurePolicy(ctx, source, "-unpack-bundles", unpackPolicy()),
	)
}

func setPullSecrets(account *corev1.ServiceAccount, names []string) {
	previous := strings.Split(account.Annotations[secretsAnnotation], ",")
	account.ImagePullSecrets = slices.DeleteFunc(account.ImagePullSecrets, func(secret corev1.LocalObjectReference) bool {
		return slices.Contains(previous, secret.Name) && !slices.Contains(names, secret.Name)
	})
	account.ImagePullSecrets = helperpod.WithPullSecrets(account.ImagePullSecrets, names)
	delete(account.Annotations, secretsAnnotation)
	if len(names) > 0 {
		metav1.SetMetaDataAnnotation(&account.ObjectMeta, secretsAnnotation, strings.Join(names, ","))
	}
}

// pullSecrets repeats the account's secrets, which a pod with secrets of its own does not inherit.
func pullSecrets(source *v1alpha1.CatalogSource, account *corev1.ServiceAccount) []corev1.LocalObjectReference {
	return helperpod.WithPullSecrets(account.ImagePullSecrets, source.Spec.Secrets)
}

func (r *reconciler) ensurePolicy(ctx context.Context, source *v1alpha1.CatalogSource, suffix string, spec networkingv1.NetworkPolicySpec) error {
	policy := &networkingv1.NetworkPolicy{ObjectMeta: named(source, source.Name+suffix)}
	return r.client.EnsureOwned(ctx, source, policy, func() {
		policy.Labels = kube.Merge(policy.Labels, registrypod.Selector(source))
		policy.Spec = spec
		policy.Spec.PolicyTypes = []networkingv1.PolicyType{networkingv1.PolicyTypeIngress, networkingv1.PolicyTypeEgress}
	})
}

// anywhere allows all egress, since no rule can name the API server on every cluster.
func anywhere() []networkingv1.NetworkPolicyEgressRule {
	return []networkingv1.NetworkPolicyEgressRule{{}}
}

func serverPolicy(source *v1alpha1.CatalogSource) networkingv1.NetworkPolicySpec {
	grpc := networkingv1.NetworkPolicyPort{Protocol: new(corev1.ProtocolTCP), Port: new(intstr.FromInt32(registrypod.Port))}
	spec := networkingv1.NetworkPolicySpec{
		PodSelector: metav1.LabelSelector{MatchLabels: registrypod.Selector(source)},
		Ingress:     []networkingv1.NetworkPolicyIngressRule{{Ports: []networkingv1.NetworkPolicyPort{grpc}}},
	}
	if registrypod.UsesConfigMap(source) {
		spec.Egress = anywhere()
	}
	return spec
}

func unpackPolicy() networkingv1.NetworkPolicySpec {
	return networkingv1.NetworkPolicySpec{
		PodSelector: metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{
			{Key: unpack.Label, Operator: metav1.LabelSelectorOpExists},
			{Key: kube.ManagedLabel, Operator: metav1.LabelSelectorOpIn, Values: []string{"true"}},
		}},
		Egress: anywhere(),
	}
}

// removeRegistry stops the registry of a catalog that no longer asks for one.
func (r *reconciler) removeRegistry(ctx context.Context, source *v1alpha1.CatalogSource) error {
	pods, err := registrypod.List(ctx, r.client, source)
	if err != nil {
		return err
	}
	service, err := kube.Peek[corev1.Service](ctx, r.client, source.Namespace, registrypod.Service(source).ServiceName)
	if service != nil && kube.IsOwnedBy(service, source) {
		err = r.client.Remove(ctx, service)
	}
	return errors.Join(err, r.removePods(ctx, pods))
}

func named(source client.Object, name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: source.GetNamespace(), Name: name}
}
