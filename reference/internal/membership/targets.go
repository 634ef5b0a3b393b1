package membership

import (
	operatorsv1 "github.com/operator-framework/api/pkg/operators/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/olmconform/olmconform/reference/internal/kube"
)

// IsResolved reports whether group's status has been written. Only then does an empty list of targets mean none.
func IsResolved(group *operatorsv1.OperatorGroup) bool {
	return group.Status.LastUpdated != nil
}

// AnnotateTargets gives csv the annotations that tell the operator its targets. group may be nil.
func AnnotateTargets(csv client.Object, group *operatorsv1.OperatorGroup) {
	if group == nil || !IsResolved(group) {
		return
	}
	annotations := kube.Merge(csv.GetAnnotations(), map[string]string{
		operatorsv1.OperatorGroupAnnotationKey:          group.Name,
		operatorsv1.OperatorGroupNamespaceAnnotationKey: group.Namespace,
		operatorsv1.OperatorGroupTargetsAnnotationKey:   group.BuildTargetNamespaces(),
	})
	if len(group.Status.Namespaces) == 0 {
		// An empty list would read as all namespaces.
		delete(annotations, operatorsv1.OperatorGroupTargetsAnnotationKey)
	}
	csv.SetAnnotations(annotations)
}
