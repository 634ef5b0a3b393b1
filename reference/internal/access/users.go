package access

import (
	"slices"
	"strconv"
	"strings"

	operatorsv1 "github.com/operator-framework/api/pkg/operators/v1"
	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	rbacv1 "k8s.io/api/rbac/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	apiregistrationv1 "k8s.io/kube-aggregator/pkg/apis/apiregistration/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/olmconform/olmconform/reference/internal/grant"
	"github.com/olmconform/olmconform/reference/internal/kube"
	"github.com/olmconform/olmconform/reference/internal/membership"
)

var (
	readVerbs  = []string{"get", "list", "watch"}
	writeVerbs = []string{"create", "update", "patch", "delete"}
)

// API is a resource that an operator provides.
type API struct {
	// Definition names the CRD or APIService. It owns the API's roles, which so outlive any one install.
	Definition client.Object

	group, version, kind, plural string
}

// APIs returns those of csv's APIs that its plan brought. To claim someone
// else's API must not open it to every namespace's editors.
func APIs(csv *v1alpha1.ClusterServiceVersion, record grant.Record) []API {
	var apis []API
	for _, crd := range csv.Spec.CustomResourceDefinitions.Owned {
		if slices.Contains(record.CRDs, crd.Name) {
			plural, group, _ := strings.Cut(crd.Name, ".")
			definition := &apiextensionsv1.CustomResourceDefinition{ObjectMeta: metav1.ObjectMeta{Name: crd.Name}}
			apis = append(apis, API{definition, group, crd.Version, crd.Kind, plural})
		}
	}
	for _, api := range record.APIServices {
		if csv.OwnsAPIService(api.GetName()) {
			definition := &apiregistrationv1.APIService{ObjectMeta: metav1.ObjectMeta{Name: api.GetName()}}
			apis = append(apis, API{definition, api.Group, api.Version, api.Kind, api.Name})
		}
	}
	return apis
}

// Roles returns the API's admin, edit and view roles. OperatorGroups' roles take
// them in, and so do the cluster's roles of those names unless config says otherwise.
func (a API) Roles(config *operatorsv1.OLMConfig) []*rbacv1.ClusterRole {
	_, isCRD := a.Definition.(*apiextensionsv1.CustomResourceDefinition)
	prefix := a.plural
	if isCRD {
		prefix = a.Definition.GetName()
	}
	role := func(suffix, level string, rules ...rbacv1.PolicyRule) *rbacv1.ClusterRole {
		labels := map[string]string{
			membership.AggregationLabel(membership.APIName(a.kind, a.version, a.group), level): "true",
			"rbac.authorization.k8s.io/aggregate-to-" + level:                                  strconv.FormatBool(a.isAggregated(config)),
		}
		meta := metav1.ObjectMeta{Name: prefix + "-" + a.version + "-" + suffix, Labels: labels}
		return &rbacv1.ClusterRole{ObjectMeta: meta, Rules: rules}
	}
	allow := func(verbs ...string) rbacv1.PolicyRule {
		return rbacv1.PolicyRule{Verbs: verbs, APIGroups: []string{a.group}, Resources: []string{a.plural}}
	}
	roles := []*rbacv1.ClusterRole{
		role("admin", "admin", allow(rbacv1.VerbAll)),
		role("edit", "edit", allow(writeVerbs...)),
		role("view", "view", allow(readVerbs...)),
	}
	if isCRD {
		roles = append(roles, role("crdview", "view", kube.OneObject(apiextensionsv1.GroupName, "customresourcedefinitions", prefix, "get")...))
	}
	return roles
}

func (a API) isAggregated(config *operatorsv1.OLMConfig) bool {
	if config == nil || config.Spec.Features == nil {
		return true
	}
	aggregation := config.Spec.Features.RoleAggregation
	return !aggregation.Disable || slices.Contains(aggregation.EnableAPIs, operatorsv1.GroupKind{Group: a.group, Kind: a.kind})
}
