package operatorgroup

import (
	"fmt"

	operatorsv1 "github.com/operator-framework/api/pkg/operators/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/olmconform/olmconform/reference/internal/kube"
	"github.com/olmconform/olmconform/reference/internal/membership"
)

func usesSelector(group *operatorsv1.OperatorGroup) bool {
	selector := group.Spec.Selector
	return len(group.Spec.TargetNamespaces) == 0 && selector != nil && len(selector.MatchLabels)+len(selector.MatchExpressions) > 0
}

// targetsOf returns the group's targets, sorted; [""] stands for all namespaces.
// A mistake in the spec selects nothing, never everything.
func targetsOf(group *operatorsv1.OperatorGroup, namespaces []*corev1.Namespace) []string {
	if len(group.Spec.TargetNamespaces) > 0 {
		return sets.List(sets.New(group.Spec.TargetNamespaces...).Delete(metav1.NamespaceAll))
	}
	if !usesSelector(group) {
		return []string{metav1.NamespaceAll}
	}
	selector, err := metav1.LabelSelectorAsSelector(group.Spec.Selector)
	if err != nil {
		return nil
	}
	targets := sets.New[string]()
	for _, namespace := range namespaces {
		if selector.Matches(labels.Set(namespace.Labels)) {
			targets.Insert(namespace.Name)
		}
	}
	return sets.List(targets)
}

// nextStatus returns group's status, given how many groups its namespace has and its ServiceAccount, if that exists.
func nextStatus(
	group *operatorsv1.OperatorGroup, targets []string, groupCount int, account *corev1.ServiceAccount, now metav1.Time,
) operatorsv1.OperatorGroupStatus {
	status := *group.Status.DeepCopy()
	status.Namespaces, status.ServiceAccountRef = targets, nil
	if account != nil {
		status.ServiceAccountRef = kube.ReferenceTo(account)
	}
	flag := func(raised bool, condition metav1.Condition) {
		if !raised {
			meta.RemoveStatusCondition(&status.Conditions, condition.Type)
			return
		}
		condition.Status, condition.LastTransitionTime = metav1.ConditionTrue, now
		meta.SetStatusCondition(&status.Conditions, condition)
	}
	flag(groupCount > 1, metav1.Condition{
		Type:    operatorsv1.MutlipleOperatorGroupCondition,
		Reason:  operatorsv1.MultipleOperatorGroupsReason,
		Message: "The namespace has more than one OperatorGroup",
	})
	flag(group.IsServiceAccountSpecified() && account == nil, metav1.Condition{
		Type:    operatorsv1.OperatorGroupServiceAccountCondition,
		Reason:  operatorsv1.OperatorGroupServiceAccountReason,
		Message: fmt.Sprintf("ServiceAccount %s not found", group.Spec.ServiceAccountName),
	})
	if !membership.IsResolved(group) || !equality.Semantic.DeepEqual(status, group.Status) {
		status.LastUpdated = &now
	}
	return status
}
