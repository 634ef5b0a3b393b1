// Package membership decides which CSVs are members of an OperatorGroup, and which APIs a group may claim.
package membership

import (
	"cmp"
	"fmt"
	"hash/fnv"
	"strings"

	operatorsv1 "github.com/operator-framework/api/pkg/operators/v1"
	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
)

// Refusal is why a CSV may not run in its namespace.
type Refusal struct {
	Reason  v1alpha1.ConditionReason
	Message string
}

// Evicts reports whether the operator must be stopped, since it would serve an API that is not its group's.
func (r *Refusal) Evicts() bool {
	return r != nil && (r.Reason == v1alpha1.CSVReasonInterOperatorGroupOwnerConflict ||
		r.Reason == v1alpha1.CSVReasonCannotModifyStaticOperatorGroupProvidedAPIs)
}

// Judge returns why csv is not a member of the one group in its namespace, or
// nil if it is. rivals are the other groups that share a namespace with that one.
func Judge(csv *v1alpha1.ClusterServiceVersion, groups, rivals []*operatorsv1.OperatorGroup) *Refusal {
	if len(groups) == 0 {
		return &Refusal{v1alpha1.CSVReasonNoOperatorGroup, "the namespace has no OperatorGroup"}
	}
	if len(groups) > 1 {
		message := fmt.Sprintf("the namespace has %d OperatorGroups, and may have one", len(groups))
		return &Refusal{v1alpha1.CSVReasonTooManyOperatorGroups, message}
	}
	group := groups[0]
	if len(group.Status.Namespaces) == 0 {
		return &Refusal{v1alpha1.CSVReasonNoTargetNamespaces, fmt.Sprintf("OperatorGroup %s selects no namespace", group.Name)}
	}
	modes, err := v1alpha1.NewInstallModeSet(csv.Spec.InstallModes)
	if err != nil {
		return &Refusal{v1alpha1.CSVReasonInvalidInstallModes, err.Error()}
	}
	if err := modes.Supports(csv.Namespace, group.Status.Namespaces); err != nil {
		return &Refusal{v1alpha1.CSVReasonUnsupportedOperatorGroup, err.Error()}
	}
	return judgeAPIs(providedBy(csv), group, rivals)
}

func judgeAPIs(apis sets.Set[string], group *operatorsv1.OperatorGroup, rivals []*operatorsv1.OperatorGroup) *Refusal {
	const static = v1alpha1.CSVReasonCannotModifyStaticOperatorGroupProvidedAPIs
	claimed := ClaimsOf(group)
	for _, rival := range rivals {
		contested := apis.Intersection(ClaimsOf(rival))
		if len(contested) == 0 {
			continue
		}
		message := fmt.Sprintf("OperatorGroup %s/%s already provides %s", rival.Namespace, rival.Name, Format(contested))
		bothClaim := claimed.IsSuperset(contested)
		switch {
		case bothClaim && outranks(group, rival):
		case bothClaim && group.Spec.StaticProvidedAPIs:
			return &Refusal{static, message}
		default:
			return &Refusal{v1alpha1.CSVReasonInterOperatorGroupOwnerConflict, message}
		}
	}
	if missing := apis.Difference(claimed); group.Spec.StaticProvidedAPIs && len(missing) > 0 {
		return &Refusal{static, fmt.Sprintf("the static APIs of OperatorGroup %s lack %s", group.Name, Format(missing))}
	}
	return nil
}

// outranks settles an API that two groups claim, after a race or because one
// has grown. A static group cannot yield; otherwise the older keeps it.
func outranks(group, rival *operatorsv1.OperatorGroup) bool {
	if group.Spec.StaticProvidedAPIs || rival.Spec.StaticProvidedAPIs {
		return !rival.Spec.StaticProvidedAPIs
	}
	return cmp.Or(group.CreationTimestamp.Compare(rival.CreationTimestamp.Time), cmp.Compare(group.Namespace, rival.Namespace)) < 0
}

// NextClaims returns the APIs that group should claim for the CSVs in its namespace.
func NextClaims(
	group *operatorsv1.OperatorGroup, csvs []*v1alpha1.ClusterServiceVersion, groups, rivals []*operatorsv1.OperatorGroup,
) sets.Set[string] {
	claimed := ClaimsOf(group)
	if group.Spec.StaticProvidedAPIs {
		return claimed
	}
	next := sets.New[string]()
	for _, csv := range csvs {
		switch refusal := Judge(csv, groups, rivals); {
		case refusal == nil:
			next = next.Union(providedBy(csv))
		case judgeAPIs(providedBy(csv), group, rivals) == nil:
			// Refused but not evicted: an operator that had started is still running.
			next = next.Union(providedBy(csv).Intersection(claimed))
		}
	}
	return next
}

// Claims reports whether group has claimed all of csv's APIs. Until then a rival could.
func Claims(group *operatorsv1.OperatorGroup, csv *v1alpha1.ClusterServiceVersion) bool {
	return ClaimsOf(group).IsSuperset(providedBy(csv))
}

// ClaimsOf returns the APIs that group has claimed.
func ClaimsOf(group metav1.Object) sets.Set[string] {
	return parse(group.GetAnnotations()[operatorsv1.OperatorGroupProvidedAPIsAnnotationKey])
}

func providedBy(csv *v1alpha1.ClusterServiceVersion) sets.Set[string] {
	var apis []string
	for _, crd := range csv.Spec.CustomResourceDefinitions.Owned {
		_, group, _ := strings.Cut(crd.Name, ".")
		apis = append(apis, APIName(crd.Kind, crd.Version, group))
	}
	for _, api := range csv.Spec.APIServiceDefinitions.Owned {
		apis = append(apis, APIName(api.Kind, api.Version, api.Group))
	}
	// Parsed as the annotation is, so that even a malformed name reads back as it was claimed.
	return parse(strings.Join(apis, ","))
}

func parse(list string) sets.Set[string] {
	return sets.New(strings.Fields(strings.ReplaceAll(list, ",", " "))...)
}

// Format returns APIs as the olm.providedAPIs annotation lists them.
func Format(apis sets.Set[string]) string {
	return strings.Join(sets.List(apis), ",")
}

// APIName returns an API as the olm.providedAPIs annotation writes it.
func APIName(kind, version, group string) string {
	return kind + "." + version + "." + group
}

// AggregationLabel returns the label by which groups' roles of one level (admin, edit or view) take in an API's role.
func AggregationLabel(api, level string) string {
	hash := fnv.New64a()
	hash.Write([]byte(api))
	return fmt.Sprintf("olm.opgroup.permissions/aggregate-to-%x-%s", hash.Sum64(), level)
}
