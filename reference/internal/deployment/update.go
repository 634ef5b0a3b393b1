package deployment

import (
	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/olmconform/olmconform/reference/internal/kube"
)

// restartAnnotation is how "kubectl rollout restart" asks for new pods.
const restartAnnotation = "kubectl.kubernetes.io/restartedAt"

// Update changes live as far as it departs from want, which Render made.
//
// It leaves what administrators do on purpose: a rollout restart, and a replica
// count, which holds until the CSV or its config next changes.
//
// The spec is written whole. Server-side apply would refuse the repeated variables that
// published CSVs have, and keep defaults that the new spec no longer implies.
func Update(live, want *appsv1.Deployment) {
	spec := want.Spec.DeepCopy()
	// A stored Deployment may have the label in its first form, or a hash of another OLM's rendering.
	hash := live.Labels[specHashLabel]
	sameRequest := hash == want.Labels[specHashLabel] || hash == kube.Hash(&want.Spec) || kube.IsBeingAdopted(live, want)
	if sameRequest || spec.Replicas == nil {
		spec.Replicas = live.Spec.Replicas
	}
	if restarted, ok := live.Spec.Template.Annotations[restartAnnotation]; ok {
		spec.Template.Annotations = kube.Merge(spec.Template.Annotations, map[string]string{restartAnnotation: restarted})
	}
	if !sameRequest || !kube.Satisfies(&live.Spec, spec) {
		live.Spec = *spec
	}
	kube.Withdraw(live, kube.ComponentPrefix)
	kube.AddLabels(live, want.Labels)
	kube.AddAnnotations(live, want.Annotations)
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
