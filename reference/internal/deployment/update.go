package deployment

import (
	"maps"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/olmconform/olmconform/reference/internal/kube"
)

const (
	// restartAnnotation is how "kubectl rollout restart" asks for new pods.
	restartAnnotation = "kubectl.kubernetes.io/restartedAt"
	// These list the keys that came from the config and from the CSV, so that they can be withdrawn.
	annotationKeys = "olmconform.io/configured-annotations"
	labelKeys      = "olmconform.io/configured-labels"
)

// Update changes live as far as it departs from want, which Render made.
//
// It leaves what administrators do on purpose: a rollout restart, and a replica
// count, which holds until the CSV or its config next changes.
func Update(live, want *appsv1.Deployment) {
	spec := want.Spec.DeepCopy()
	sameRequest := live.Labels[specHashLabel] == want.Labels[specHashLabel]
	if sameRequest || spec.Replicas == nil {
		spec.Replicas = live.Spec.Replicas
	}
	if restarted, ok := live.Spec.Template.Annotations[restartAnnotation]; ok {
		spec.Template.Annotations = kube.Merge(spec.Template.Annotations, map[string]string{restartAnnotation: restarted})
	}
	if !sameRequest || !kube.Satisfies(&live.Spec, spec) {
		live.Spec = *spec
	}
	replaceListed(live, &live.Labels, labelKeys, want.Labels)
	replaceListed(live, &live.Annotations, annotationKeys, want.Annotations)
}

// replaceListed puts wanted into values, in place of the keys that live's annotation list names. What others set stays.
func replaceListed(live *appsv1.Deployment, values *map[string]string, list string, wanted map[string]string) {
	for key := range strings.SplitSeq(live.Annotations[list], ",") {
		delete(*values, key)
	}
	delete(live.Annotations, list)
	if len(wanted) > 0 {
		*values = kube.Merge(*values, wanted)
		metav1.SetMetaDataAnnotation(&live.ObjectMeta, list, strings.Join(slices.Sorted(maps.Keys(wanted)), ","))
	}
}

// IsCurrent reports whether Update would leave live as it is.
func IsCurrent(live, want *appsv1.Deployment) bool {
	updated := live.DeepCopy()
	Update(updated, want)
	return equality.Semantic.DeepEqual(live, updated)
}

// MustRecreate reports whether want changes the selector, which no update may.
func MustRecreate(live, want *appsv1.Deployment) bool {
	return !equality.Semantic.DeepEqual(live.Spec.Selector, want.Spec.Selector)
}
