package grant

import (
	"context"
	"strings"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/olmconform/olmconform/reference/internal/kube"
)

// mentionsIndex finds records by the mention of their CSV and of each object that they list.
const mentionsIndex = "grantMentions"

// Setup returns the Store of the records in namespace.
func Setup(mgr *kube.Manager, namespace string) Store {
	s := Store{Client: mgr.Client, Namespace: namespace}
	kube.Index(mgr, &corev1.ConfigMap{}, mentionsIndex, s.mentions)
	return s
}

// Holds reports whether a ConfigMap is a record. One in another namespace is a forgery.
func (s Store) Holds(configMap client.Object) bool {
	return configMap.GetNamespace() == s.Namespace && strings.HasPrefix(configMap.GetName(), namePrefix)
}

func mention(kind string, key client.ObjectKey) string {
	return kind + "/" + key.String()
}

func (s Store) mentions(configMap *corev1.ConfigMap) []string {
	if !s.Holds(configMap) {
		return nil
	}
	record, _ := Decode(configMap) // The controller reports a record that cannot be read.
	keys := []string{mention(v1alpha1.ClusterServiceVersionKind, record.CSV)}
	for _, obj := range record.Objects() {
		keys = append(keys, mention(kube.GVK(obj).Kind, client.ObjectKeyFromObject(obj)))
	}
	for _, ref := range record.ClusterScoped {
		keys = append(keys, mention(ref.Kind, client.ObjectKey{Name: ref.Name}))
	}
	for _, name := range record.CRDs {
		keys = append(keys, mention(kube.CRDKind, client.ObjectKey{Name: name}))
	}
	return keys
}

// Mentioning returns the records of a CSV, or those that list an object.
func (s Store) Mentioning(ctx context.Context, kind string, key client.ObjectKey) []*corev1.ConfigMap {
	return kube.ListCached(ctx, s.Client, &corev1.ConfigMap{}, client.MatchingFields{mentionsIndex: mention(kind, key)})
}
