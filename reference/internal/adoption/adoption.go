// Package adoption works out the grant record of a CSV that another OLM installed, or that a backup brought back.
//
// A record holds only what the operator holds already. Anyone who may write a Role in a namespace can label it, so
// such a Role is believed, and then restored or copied to new targets, only if it is known to date from the earlier OLM.
package adoption

import (
	"context"
	"slices"
	"time"

	operatorsv1 "github.com/operator-framework/api/pkg/operators/v1"
	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	apiregistrationv1 "k8s.io/kube-aggregator/pkg/apis/apiregistration/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/olmconform/olmconform/reference/internal/grant"
	"github.com/olmconform/olmconform/reference/internal/kube"
	"github.com/olmconform/olmconform/reference/internal/lists"
	"github.com/olmconform/olmconform/reference/internal/plansteps"
	"github.com/olmconform/olmconform/reference/internal/serving"
)

// Kinds are those that adoption looks at, where they are labelled for the CSV.
var Kinds = []client.Object{
	&admissionv1.ValidatingWebhookConfiguration{}, &admissionv1.MutatingWebhookConfiguration{}, &apiregistrationv1.APIService{},
	&rbacv1.RoleBinding{}, &rbacv1.Role{}, &rbacv1.ClusterRoleBinding{}, &rbacv1.ClusterRole{},
}

// UnprovenNote explains Result.Unproven to an administrator.
const UnprovenNote = "nothing shows that an InstallPlan gave it its permissions, so they do not follow its OperatorGroup " +
	"until it is upgraded, or its CSV is deleted and so installed again"

// Install is what a cluster shows of a CSV that has no record.
type Install struct {
	CSV *v1alpha1.ClusterServiceVersion
	// Group is nil unless the namespace has exactly one.
	Group *operatorsv1.OperatorGroup
	Plans []*v1alpha1.InstallPlan
	// Labelled are the objects of Kinds whose labels name the CSV.
	Labelled []client.Object
	// TakenOver is when this controller's manifests were applied.
	TakenOver time.Time
}

// Result is a record, and how far it goes.
type Result struct {
	Record grant.Record
	// IsAdopted is false for a CSV that was made by hand under this controller, and so gets no record.
	IsAdopted bool
	// Unproven says that the operator has permissions which stay where they are, and do not follow its group.
	Unproven bool
}

// Derive returns the record that the CSV is to have.
func (in Install) Derive(ctx context.Context, cluster client.Reader) Result {
	held := lists.Filter(in.Labelled, func(obj client.Object) bool { return !kube.HasProof(obj, in.CSV) })
	plan := lists.Find(in.Plans, in.wasInstalledBy)
	isOld := func(obj client.Object) bool {
		return obj.GetCreationTimestamp().Time.Before(in.TakenOver) || plan != nil && !madeAfter(obj, plan)
	}
	atHome := lists.Filter(held, func(obj client.Object) bool { return obj.GetNamespace() == in.CSV.Namespace })
	home, isOlder := lists.Filter(atHome, isOld), isOld(in.CSV)
	// Upstream copies any labelled Role to the targets. One that was not copied is none that it went by.
	isTrusted := plan != nil || isOlder && in.isHeldInTargets(ctx, cluster, home)

	var record grant.Record
	for _, obj := range held {
		if obj.GetNamespace() == "" && (isTrusted || isInUse(obj, held, in.CSV.Namespace)) {
			apiVersion, kind := kube.GVK(obj).ToAPIVersionAndKind()
			record.ClusterScoped = append(record.ClusterScoped, corev1.ObjectReference{APIVersion: apiVersion, Kind: kind, Name: obj.GetName()})
		}
		if rules := rulesOf(obj); len(rules) > 0 {
			record.Webhooks = append(record.Webhooks, v1alpha1.WebhookDescription{Rules: rules})
		}
	}
	for _, api := range in.CSV.Spec.APIServiceDefinitions.Owned {
		if has(held, "APIService", api.GetName()) && has(held, "ClusterRoleBinding", serving.DelegatorName(api.DeploymentName)) {
			record.APIServices = append(record.APIServices, api)
		}
	}
	if in.Group != nil {
		record.AppliedAs = in.Group.Spec.ServiceAccountName
	}
	if isTrusted {
		record.Rights = in.rights(ctx, cluster, home, held)
		for _, crd := range in.CSV.Spec.CustomResourceDefinitions.Owned {
			record.CRDs = lists.Union(record.CRDs, crd.Name)
		}
	}
	return Result{
		Record:    record,
		IsAdopted: isOlder || len(record.ClusterScoped) > 0,
		Unproven:  !isTrusted && slices.ContainsFunc(atHome, isPermission),
	}
}

// wasInstalledBy reports whether another OLM made the CSV for plan: this one, and not a later one of its name.
func (in Install) wasInstalledBy(plan *v1alpha1.InstallPlan) bool {
	isListed := slices.Contains(plan.Spec.ClusterServiceVersionNames, in.CSV.Name)
	return isListed && plan.Spec.Approved && !plansteps.IsOurs(plan) && !madeAfter(in.CSV, plan)
}

// madeAfter reports whether obj cannot be known to have existed when plan ended.
func madeAfter(obj client.Object, plan *v1alpha1.InstallPlan) bool {
	ended := plan.Status.GetCondition(v1alpha1.InstallPlanInstalled).LastTransitionTime
	return ended == nil || obj.GetCreationTimestamp().After(ended.Time)
}

func (in Install) isHeldInTargets(ctx context.Context, cluster client.Reader, home []client.Object) bool {
	if in.Group == nil {
		return true
	}
	for _, binding := range lists.Filter(home, isPermission) {
		for _, target := range in.Group.Status.Namespaces {
			copied := kube.Binding(metav1.ObjectMeta{Namespace: target, Name: binding.GetName()}, "")
			isThere := target == metav1.NamespaceAll || kube.ActiveNamespace(ctx, cluster, target) != nil
			if isThere && cluster.Get(ctx, client.ObjectKeyFromObject(copied), copied) != nil {
				return false
			}
		}
	}
	return true
}

// rights leaves out what the CSV's controller derives: the cluster-wide copies of Roles, and a server's bindings.
func (in Install) rights(ctx context.Context, cluster client.Reader, home, held []client.Object) (rights grant.Rights) {
	strategy := in.CSV.Spec.InstallStrategy.StrategySpec
	for _, permission := range slices.Concat(strategy.Permissions, strategy.ClusterPermissions) {
		account := kube.Cached[corev1.ServiceAccount](ctx, cluster, in.CSV.Namespace, permission.ServiceAccountName)
		if account != nil && account.Name != "default" {
			rights.ServiceAccounts = lists.Union(rights.ServiceAccounts, corev1.ServiceAccount{ObjectMeta: identity(account)})
		}
	}
	for _, obj := range held {
		isDelegator := func(d v1alpha1.StrategyDeploymentSpec) bool { return obj.GetName() == serving.DelegatorName(d.Name) }
		isDerived := has(home, "Role", obj.GetName()) || slices.ContainsFunc(strategy.DeploymentSpecs, isDelegator)
		if obj.GetNamespace() == "" && isDerived || obj.GetNamespace() != "" && !slices.Contains(home, obj) {
			continue
		}
		switch o := obj.(type) {
		case *rbacv1.Role:
			rights.Roles = append(rights.Roles, rbacv1.Role{ObjectMeta: identity(o), Rules: o.Rules})
		case *rbacv1.RoleBinding:
			binding := rbacv1.RoleBinding{ObjectMeta: identity(o), RoleRef: o.RoleRef, Subjects: o.Subjects}
			rights.RoleBindings = append(rights.RoleBindings, binding)
		case *rbacv1.ClusterRole:
			role := rbacv1.ClusterRole{ObjectMeta: identity(o), Rules: o.Rules, AggregationRule: o.AggregationRule}
			rights.ClusterRoles = append(rights.ClusterRoles, role)
		case *rbacv1.ClusterRoleBinding:
			binding := rbacv1.ClusterRoleBinding{ObjectMeta: identity(o), RoleRef: o.RoleRef, Subjects: o.Subjects}
			rights.ClusterRoleBindings = append(rights.ClusterRoleBindings, binding)
		}
	}
	return rights
}

// isInUse reports whether more than its labels ties a cluster-scoped object to an operator in namespace.
func isInUse(obj client.Object, held []client.Object, namespace string) bool {
	switch o := obj.(type) {
	case *rbacv1.ClusterRoleBinding:
		return len(o.Subjects) > 0 && !slices.ContainsFunc(o.Subjects, func(s rbacv1.Subject) bool { return s.Namespace != namespace })
	case *rbacv1.ClusterRole:
		return slices.ContainsFunc(held, func(other client.Object) bool {
			binding, ok := other.(*rbacv1.ClusterRoleBinding)
			return ok && binding.RoleRef.Name == o.Name && isInUse(binding, nil, namespace)
		})
	case *apiregistrationv1.APIService:
		return o.Spec.Service != nil && o.Spec.Service.Namespace == namespace
	}
	return serving.IsAdmission(obj)
}

// rulesOf returns the rules of a webhook configuration.
func rulesOf(obj client.Object) []admissionv1.RuleWithOperations {
	switch config := obj.(type) {
	case *admissionv1.ValidatingWebhookConfiguration:
		return lists.FlatMap(config.Webhooks, func(w admissionv1.ValidatingWebhook) []admissionv1.RuleWithOperations { return w.Rules })
	case *admissionv1.MutatingWebhookConfiguration:
		return lists.FlatMap(config.Webhooks, func(w admissionv1.MutatingWebhook) []admissionv1.RuleWithOperations { return w.Rules })
	}
	return nil
}

// isPermission reports whether obj is a binding that stands for one of a CSV's permissions.
func isPermission(obj client.Object) bool {
	_, isBinding := obj.(*rbacv1.RoleBinding)
	_, isGenerated := obj.GetLabels()[plansteps.GeneratedLabel]
	return isBinding && isGenerated
}

func has(objects []client.Object, kind, name string) bool {
	return slices.ContainsFunc(objects, func(obj client.Object) bool { return obj.GetName() == name && kube.GVK(obj).Kind == kind })
}

func identity(obj client.Object) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: obj.GetNamespace(), Name: obj.GetName(), Labels: obj.GetLabels()}
}
