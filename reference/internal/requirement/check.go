// Package requirement finds out whether a cluster has what a CSV needs before it may run.
package requirement

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/component-helpers/auth/rbac/validation"
	apiregistrationv1 "k8s.io/kube-aggregator/pkg/apis/apiregistration/v1"
	apiservicehelper "k8s.io/kube-aggregator/pkg/apis/apiregistration/v1/helper"

	"github.com/olmconform/olmconform/reference/internal/kube"
)

const (
	present      = v1alpha1.RequirementStatusReasonPresent
	notPresent   = v1alpha1.RequirementStatusReasonNotPresent
	notSatisfied = v1alpha1.RequirementStatusReasonPresentNotSatisfied
	notAvailable = v1alpha1.RequirementStatusReasonNotAvailable

	deploymentFound    v1alpha1.StatusReason = "DeploymentFound"
	deploymentNotFound v1alpha1.StatusReason = "DeploymentNotFound"
)

// cluster is the part of a cluster that one CSV's requirements name. What is missing is nil.
type cluster struct {
	version     *version.Version
	crds        map[string]*apiextensionsv1.CustomResourceDefinition
	apiServices map[string]*apiregistrationv1.APIService
	served      map[metav1.GroupVersionKind]bool
	accounts    map[string]*account
}

// account is a ServiceAccount with the rules that bindings give it.
type account struct {
	*corev1.ServiceAccount
	namespaceRules, clusterRules []rbacv1.PolicyRule
}

// Report is the outcome for each requirement.
type Report struct {
	Statuses []v1alpha1.RequirementStatus
	// Outdated says that a CRD which the CSV owns does not serve its version.
	Outdated bool
	// Unwatchable says that something is missing whose arrival no watch announces.
	Unwatchable bool
}

// Unmet names the requirements that are not met.
func (r Report) Unmet() []string {
	var unmet []string
	for _, status := range r.Statuses {
		if status.Status != present && status.Status != deploymentFound {
			unmet = append(unmet, status.Kind+" "+status.Name)
		}
	}
	return unmet
}

func check(csv *v1alpha1.ClusterServiceVersion, c cluster) Report {
	var report Report
	if csv.Spec.MinKubeVersion != "" {
		report.checkVersion(csv, c.version)
	}
	for _, crd := range csv.GetAllCRDDescriptions() {
		report.checkCRD(crd, c.crds[crd.Name], csv.OwnsCRD(crd.Name))
	}
	for _, api := range csv.GetRequiredAPIServiceDescriptions() {
		report.checkRequiredAPIService(api, c)
	}
	for _, api := range csv.GetOwnedAPIServiceDescriptions() {
		status := report.add(kindOf(&apiregistrationv1.APIService{}), api.GetName(), deploymentFound)
		servesAPI := func(entry v1alpha1.StrategyDeploymentSpec) bool { return entry.Name == api.DeploymentName }
		if !slices.ContainsFunc(csv.Spec.InstallStrategy.StrategySpec.DeploymentSpecs, servesAPI) {
			status.Status, status.Message = deploymentNotFound, fmt.Sprintf("the CSV has no deployment %q", api.DeploymentName)
		}
	}
	for _, gvk := range csv.Spec.NativeAPIs {
		status := report.add(gvk, gvk.Version+"."+gvk.Group, present)
		if !c.served[gvk] {
			status.Status, status.Message, report.Unwatchable = notPresent, "the cluster does not serve this API", true
		}
	}
	for _, name := range AccountNames(csv) {
		report.checkAccount(csv, name, c.accounts[name])
	}
	return report
}

// AccountNames returns the ServiceAccounts for which csv asks permissions, sorted.
func AccountNames(csv *v1alpha1.ClusterServiceVersion) []string {
	var names []string
	strategy := csv.Spec.InstallStrategy.StrategySpec
	for _, permission := range slices.Concat(strategy.Permissions, strategy.ClusterPermissions) {
		names = append(names, permission.ServiceAccountName)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// add appends an entry and returns it for amendment, until the next is added.
func (r *Report) add(gvk metav1.GroupVersionKind, name string, status v1alpha1.StatusReason) *v1alpha1.RequirementStatus {
	r.Statuses = append(r.Statuses, v1alpha1.RequirementStatus{
		Group: gvk.Group, Version: gvk.Version, Kind: gvk.Kind, Name: name, Status: status,
	})
	return &r.Statuses[len(r.Statuses)-1]
}

func (r *Report) checkVersion(csv *v1alpha1.ClusterServiceVersion, server *version.Version) {
	status := r.add(kindOf(csv), csv.Name, present)
	minimum, err := version.ParseGeneric(csv.Spec.MinKubeVersion)
	switch {
	case err != nil:
		status.Status, status.Message = notSatisfied, "minKubeVersion: "+err.Error()
	case server.LessThan(minimum):
		status.Status, status.Message = notSatisfied, fmt.Sprintf("minKubeVersion %s is above the server's version %s", minimum, server)
		r.Unwatchable = true
	}
}

func (r *Report) checkCRD(want v1alpha1.CRDDescription, crd *apiextensionsv1.CustomResourceDefinition, owned bool) {
	status := r.add(kindOf(&apiextensionsv1.CustomResourceDefinition{}), want.Name, notPresent)
	switch {
	case crd == nil:
		status.Message = "the CRD does not exist"
	case !apihelpers.HasServedCRDVersion(crd, want.Version):
		status.Message = fmt.Sprintf("the CRD does not serve version %q", want.Version)
		r.Outdated = r.Outdated || owned
	case !isEstablished(crd):
		status.Status, status.Message = notAvailable, "the CRD is not established"
	default:
		status.Status, status.UUID = present, string(crd.UID)
	}
}

func isEstablished(crd *apiextensionsv1.CustomResourceDefinition) bool {
	return apihelpers.IsCRDConditionTrue(crd, apiextensionsv1.Established) && apihelpers.IsCRDConditionTrue(crd, apiextensionsv1.NamesAccepted)
}

// IsAvailable reports whether an APIService exists and answers.
func IsAvailable(service *apiregistrationv1.APIService) bool {
	return service != nil && apiservicehelper.IsAPIServiceConditionTrue(service, apiregistrationv1.Available)
}

func (r *Report) checkRequiredAPIService(api v1alpha1.APIServiceDescription, c cluster) {
	status := r.add(kindOf(&apiregistrationv1.APIService{}), api.GetName(), notPresent)
	switch service := c.apiServices[api.GetName()]; {
	case !IsAvailable(service):
		status.Message = "the APIService is missing or not available"
	case !c.served[kindServedBy(api)]:
		status.Message, r.Unwatchable = fmt.Sprintf("the APIService does not serve kind %q", api.Kind), true
	default:
		status.Status, status.UUID = present, string(service.UID)
	}
}

func (r *Report) checkAccount(csv *v1alpha1.ClusterServiceVersion, name string, account *account) {
	status := r.add(kindOf(&corev1.ServiceAccount{}), name, present)
	if account == nil {
		status.Status, status.Message = notPresent, "the ServiceAccount does not exist"
		return
	}
	// Such an account goes when its owner does. An upgrade waits here until its plan has taken it over.
	isCSV := func(ref metav1.OwnerReference) bool { return ref.Kind == v1alpha1.ClusterServiceVersionKind }
	if slices.ContainsFunc(account.OwnerReferences, isCSV) && !kube.IsOwnedBy(account, csv) {
		status.Status, status.Message = notSatisfied, "the ServiceAccount is owned by another ClusterServiceVersion"
		return
	}
	strategy := csv.Spec.InstallStrategy.StrategySpec
	checkRules(status, "namespaced", strategy.Permissions, slices.Concat(account.namespaceRules, account.clusterRules))
	checkRules(status, "cluster", strategy.ClusterPermissions, account.clusterRules)
}

func checkRules(
	account *v1alpha1.RequirementStatus, scope string, permissions []v1alpha1.StrategyDeploymentPermissions, held []rbacv1.PolicyRule,
) {
	for _, permission := range permissions {
		if permission.ServiceAccountName != account.Name {
			continue
		}
		for _, rule := range permission.Rules {
			text, _ := json.Marshal(rule) // Lists of strings always marshal.
			dependent := v1alpha1.DependentStatus{
				Group: rbacv1.GroupName, Version: "v1", Kind: "PolicyRule",
				Status:  v1alpha1.DependentStatusReasonSatisfied,
				Message: fmt.Sprintf("%s rule:%s", scope, text),
			}
			if covered, _ := validation.Covers(held, []rbacv1.PolicyRule{rule}); !covered {
				dependent.Status = v1alpha1.DependentStatusReasonNotSatisfied
				account.Status, account.Message = notSatisfied, "the ServiceAccount lacks a rule"
			}
			account.Dependents = append(account.Dependents, dependent)
		}
	}
}

func kindOf(obj runtime.Object) metav1.GroupVersionKind {
	return metav1.GroupVersionKind(kube.GVK(obj))
}

func kindServedBy(api v1alpha1.APIServiceDescription) metav1.GroupVersionKind {
	return metav1.GroupVersionKind{Group: api.Group, Version: api.Version, Kind: api.Kind}
}
