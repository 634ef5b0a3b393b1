package installplan

import (
	"cmp"
	"context"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/olmconform/olmconform/reference/internal/kube"
	"github.com/olmconform/olmconform/reference/internal/lists"
)

// accounts decodes a ServiceAccount as the cluster has it, which is blank if live is nil, and as a bundle ships it.
func accounts(live, shipped *unstructured.Unstructured) (have, want *corev1.ServiceAccount, err error) {
	have, want = &corev1.ServiceAccount{}, &corev1.ServiceAccount{}
	if live != nil {
		err = kube.Decode(live.Object, have)
	}
	return have, want, cmp.Or(err, kube.Decode(shipped.Object, want))
}

// withPullSecrets returns a copy of shipped that, if it is a ServiceAccount, has the pull secrets that others gave to live too.
func withPullSecrets(shipped, live *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	if shipped.GetKind() != "ServiceAccount" {
		return shipped.DeepCopy(), nil
	}
	have, want, err := accounts(live, shipped)
	kube.SetPullSecrets(have, lists.Map(want.ImagePullSecrets, func(secret corev1.LocalObjectReference) string { return secret.Name }))
	want.ImagePullSecrets = have.ImagePullSecrets
	if given, ok := have.Annotations[kube.PullSecretsAnnotation]; ok {
		kube.AddAnnotations(want, map[string]string{kube.PullSecretsAnnotation: given})
	}
	return kube.Untyped(want), err
}

// shareAccount adds what op's bundle says to an account that a user or another operator has, and changes no value.
// A user's account gets no owner, so it outlives the operator.
func shareAccount(ctx context.Context, c kube.Client, op *operator, live, shipped *unstructured.Unstructured, isOperators bool) error {
	have, want, err := accounts(live, shipped)
	if err != nil {
		return err
	}
	delete(want.Labels, kube.ManagedLabel)
	next := have.DeepCopy()
	next.Labels, next.Annotations = kube.Merge(want.Labels, have.Labels), kube.Merge(want.Annotations, have.Annotations)
	next.Secrets = lists.Union(have.Secrets, want.Secrets...)
	next.ImagePullSecrets = lists.Union(have.ImagePullSecrets, want.ImagePullSecrets...)
	if isOperators {
		kube.AddOwner(next, op.approved)
	}
	return c.PatchChange(ctx, have, next)
}
