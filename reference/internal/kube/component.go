package kube

import (
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
)

// ComponentPrefix starts each label key that makes an object a component of an Operator.
const ComponentPrefix = "operators.coreos.com/"

// ComponentKey returns the label key that the named Operator selects.
func ComponentKey(operator string) string {
	operator = operator[:min(len(operator), validation.LabelValueMaxLength)]
	return ComponentPrefix + strings.TrimRight(operator, "._-")
}

// ComponentLabel returns the label key that makes an object a component of the
// Operator for a package in a namespace.
func ComponentLabel(pkg, namespace string) string {
	return ComponentKey(pkg + "." + namespace)
}

// PackageComponent returns ComponentLabel as a set, which is empty if the package's name cannot be part of a label key.
func PackageComponent(pkg, namespace string) map[string]string {
	key := ComponentLabel(pkg, namespace)
	if len(validation.IsQualifiedName(key)) > 0 {
		return nil
	}
	return map[string]string{key: ""}
}

// ComponentLabels returns the labels by which obj is a component of Operators.
func ComponentLabels(obj metav1.Object) map[string]string {
	labels := map[string]string{}
	for key, value := range obj.GetLabels() {
		if strings.HasPrefix(key, ComponentPrefix) {
			labels[key] = value
		}
	}
	return labels
}
