package kube

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/olmconform/olmconform/reference/internal/lists"
)

// Merge returns the union of label or annotation maps; later ones win. It is nil when empty.
func Merge(sets ...map[string]string) map[string]string {
	merged := map[string]string{}
	for _, set := range sets {
		maps.Copy(merged, set)
	}
	if len(merged) == 0 {
		return nil
	}
	return merged
}

// AddLabels lays sets of labels over those of obj.
func AddLabels(obj metav1.Object, sets ...map[string]string) {
	obj.SetLabels(Merge(obj.GetLabels(), Merge(sets...)))
}

// AddAnnotations lays annotations over those of obj.
func AddAnnotations(obj metav1.Object, annotations map[string]string) {
	obj.SetAnnotations(Merge(obj.GetAnnotations(), annotations))
}

// plainManagers are the field managers of this controller's writes other than applies, and of upstream's programs.
var plainManagers = []string{Name, "olm", "catalog", "olm.install"}

// Withdraw takes from obj the labels and annotations that an OLM gave it other than by applying, for the
// caller to set those that it still wants. What others have set stays, and so do keys with one of the prefixes.
func Withdraw(obj metav1.Object, keptPrefixes ...string) {
	for _, entry := range lists.Filter(obj.GetManagedFields(), isPlainWrite) {
		var fields fieldpath.Set
		if fields.FromJSON(entry.FieldsV1.GetRawReader()) != nil {
			continue
		}
		drop := func(field string, values map[string]string) map[string]string {
			maps.DeleteFunc(values, func(key, _ string) bool {
				isKept := slices.ContainsFunc(keptPrefixes, func(prefix string) bool { return strings.HasPrefix(key, prefix) })
				return !isKept && fields.Has(fieldpath.MakePathOrDie("metadata", field, key))
			})
			return values
		}
		obj.SetLabels(drop("labels", obj.GetLabels()))
		obj.SetAnnotations(drop("annotations", obj.GetAnnotations()))
	}
}

func isPlainWrite(entry metav1.ManagedFieldsEntry) bool {
	return slices.Contains(plainManagers, entry.Manager) && entry.FieldsV1 != nil
}

// PullSecretsAnnotation tells OLM's pull secrets from those that users and platforms add. To server-side apply, the list is one field.
const PullSecretsAnnotation = "olmconform.io/pull-secrets"

// SetPullSecrets makes names the pull secrets that OLM gives account.
func SetPullSecrets(account *corev1.ServiceAccount, names []string) {
	previous := strings.Split(account.Annotations[PullSecretsAnnotation], ",")
	account.ImagePullSecrets = lists.Filter(account.ImagePullSecrets, func(secret corev1.LocalObjectReference) bool {
		return !slices.Contains(previous, secret.Name) || slices.Contains(names, secret.Name)
	})
	var given []string
	for _, name := range names {
		secret := corev1.LocalObjectReference{Name: name}
		isTheirs := slices.Contains(account.ImagePullSecrets, secret) && !slices.Contains(previous, name)
		if name != "" && !isTheirs {
			account.ImagePullSecrets, given = lists.Union(account.ImagePullSecrets, secret), lists.Union(given, name)
		}
	}
	delete(account.Annotations, PullSecretsAnnotation)
	if len(given) > 0 {
		AddAnnotations(account, map[string]string{PullSecretsAnnotation: strings.Join(given, ",")})
	}
}
