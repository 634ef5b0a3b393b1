// Package operator maintains Operators: cluster-wide views that list everything
// which belongs to one package in one namespace.
package operator

import (
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"reflect"
	"slices"

	operatorsv1 "github.com/operator-framework/api/pkg/operators/v1"
	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	operatorsv2 "github.com/operator-framework/api/pkg/operators/v2"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	apiregistrationv1 "k8s.io/kube-aggregator/pkg/apis/apiregistration/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/olmconform/olmconform/reference/internal/kube"
)

// componentKinds are the kinds that an Operator lists.
var componentKinds = []client.Object{
	&v1alpha1.Subscription{}, &v1alpha1.InstallPlan{}, &v1alpha1.ClusterServiceVersion{}, &operatorsv2.OperatorCondition{},
	&apiextensionsv1.CustomResourceDefinition{}, &apiregistrationv1.APIService{},
	&appsv1.Deployment{}, &corev1.Service{}, &corev1.Namespace{}, &corev1.Secret{}, &corev1.ConfigMap{}, &corev1.ServiceAccount{},
	&rbacv1.Role{}, &rbacv1.RoleBinding{}, &rbacv1.ClusterRole{}, &rbacv1.ClusterRoleBinding{},
}

// componentKeys returns the label keys by which obj is a component. A copied CSV never is one.
func componentKeys(obj client.Object) []string {
	if _, isCSV := obj.(*v1alpha1.ClusterServiceVersion); isCSV && kube.IsCopy(obj) {
		return nil
	}
	return slices.Collect(maps.Keys(kube.ComponentLabels(obj)))
}

// describe returns the status of the Operator that selects key, in a stable order.
func describe(key string, components []client.Object) *operatorsv1.Components {
	var refs []operatorsv1.RichReference
	for _, obj := range components {
		apiVersion, kind := kube.GVK(obj).ToAPIVersionAndKind()
		refs = append(refs, operatorsv1.RichReference{
			ObjectReference: &corev1.ObjectReference{APIVersion: apiVersion, Kind: kind, Namespace: obj.GetNamespace(), Name: obj.GetName()},
			Conditions:      conditionsOf(obj),
		})
	}
	slices.SortFunc(refs, func(a, b operatorsv1.RichReference) int {
		return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
	exists := metav1.LabelSelectorRequirement{Key: key, Operator: metav1.LabelSelectorOpExists}
	selector := &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{exists}}
	return &operatorsv1.Components{LabelSelector: selector, Refs: refs}
}

// conditionsOf returns obj's conditions, none of them without a type or a status.
func conditionsOf(obj client.Object) []operatorsv1.Condition {
	var conditions []operatorsv1.Condition
	if csv, ok := obj.(*v1alpha1.ClusterServiceVersion); ok {
		// A CSV's conditions are its history, and have neither. Its phase stands in for them.
		conditions = []operatorsv1.Condition{{
			Type:               operatorsv1.ConditionType(csv.Status.Phase),
			Status:             corev1.ConditionTrue,
			Reason:             string(csv.Status.Reason),
			Message:            csv.Status.Message,
			LastUpdateTime:     csv.Status.LastUpdateTime,
			LastTransitionTime: csv.Status.LastTransitionTime,
		}}
	} else if status := reflect.ValueOf(obj).Elem().FieldByName("Status"); status.IsValid() {
		// Each kind has a condition type of its own, but they agree on the JSON.
		data, err := json.Marshal(status.FieldByName("Conditions").Interface())
		utilruntime.Must(errors.Join(err, json.Unmarshal(data, &conditions)))
	}
	return slices.DeleteFunc(conditions, func(c operatorsv1.Condition) bool { return c.Type == "" || c.Status == "" })
}
