// Package csvcopy puts a copy of each CSV into the other namespaces that it
// serves, so that users there can see which operators they have.
package csvcopy

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	operatorsv1 "github.com/operator-framework/api/pkg/operators/v1"
	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/olmconform/olmconform/reference/internal/kube"
)

// settle is how long a phase other than Succeeded must last to be copied. Each
// that is copied costs a write in every namespace.
const settle = 2 * time.Second

// unsettledFor returns how much longer to wait before writing a copy.
func unsettledFor(want *v1alpha1.ClusterServiceVersion, now time.Time) time.Duration {
	if want == nil || want.Status.Phase == v1alpha1.CSVPhaseSucceeded || want.Status.LastTransitionTime == nil {
		return 0
	}
	return want.Status.LastTransitionTime.Add(settle).Sub(now)
}

// targetsOf returns the namespaces that get a copy of csv; "" stands for all.
func targetsOf(csv *v1alpha1.ClusterServiceVersion) []string {
	targets, member := csv.Annotations[operatorsv1.OperatorGroupTargetsAnnotationKey]
	if !member || kube.IsCopy(csv) || csv.IsUncopiable() || csv.DeletionTimestamp != nil || kube.Unreadable(csv) != nil {
		return nil
	}
	return slices.DeleteFunc(strings.Split(targets, ","), func(target string) bool { return target == csv.Namespace })
}

// copyOf returns the copy for a namespace of one of the given CSVs, which have
// the same name, or nil if there is none. The choice does not depend on their order.
func copyOf(originals []*v1alpha1.ClusterServiceVersion, namespace string) *v1alpha1.ClusterServiceVersion {
	if len(originals) == 0 {
		return nil
	}
	original := slices.MinFunc(originals, kube.ByName)

	labels := kube.Merge(original.Labels, map[string]string{v1alpha1.CopiedLabelKey: original.Namespace})
	maps.DeleteFunc(labels, func(key, _ string) bool { return strings.HasPrefix(key, kube.ComponentPrefix) })
	// One tenant must not learn from its copy who the others are.
	annotations := maps.Clone(original.Annotations)
	delete(annotations, operatorsv1.OperatorGroupTargetsAnnotationKey)
	delete(annotations, corev1.LastAppliedConfigAnnotation)

	status := original.Status
	status.Reason = v1alpha1.CSVReasonCopied
	status.Message = fmt.Sprintf("The operator is running in %s but is managing this namespace", original.Namespace)
	return &v1alpha1.ClusterServiceVersion{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: original.Name, Labels: labels, Annotations: annotations},
		Spec:       original.Spec,
		Status:     status,
	}
}
