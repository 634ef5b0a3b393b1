// Package registrypod describes the pods that serve catalogs: where they are
// reached, what they look like, and which of them a CatalogSource has.
package registrypod

import (
	"errors"
	"fmt"
	"strconv"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"

	"github.com/olmconform/olmconform/reference/internal/kube"
)

// Port is where every registry listens.
const Port = 50051

// Address returns where source's registry is reached, or why its spec is invalid.
// It depends on the spec alone, so a damaged status cannot mislead it.
func Address(source *v1alpha1.CatalogSource) (string, error) {
	switch spec := source.Spec; {
	case kube.Unreadable(source) != nil:
		return "", kube.Unreadable(source)
	case IsNeeded(source):
		return Service(source).Address(), nil
	case UsesConfigMap(source):
		return "", fmt.Errorf("sourceType %s needs spec.configMap", spec.SourceType)
	case spec.SourceType != v1alpha1.SourceTypeGrpc:
		return "", fmt.Errorf("sourceType %q is none of grpc, configmap and internal", spec.SourceType)
	case spec.Address == "":
		return "", errors.New("sourceType grpc needs spec.image or spec.address")
	default:
		return spec.Address, nil
	}
}

// Service identifies the Service in front of source's pod.
func Service(source *v1alpha1.CatalogSource) *v1alpha1.RegistryServiceStatus {
	return &v1alpha1.RegistryServiceStatus{
		Protocol:         "grpc",
		ServiceName:      serviceName(source),
		ServiceNamespace: source.Namespace,
		Port:             strconv.Itoa(Port),
	}
}

// IsNeeded reports whether OLM runs source's registry.
func IsNeeded(source *v1alpha1.CatalogSource) bool {
	if kube.Unreadable(source) != nil {
		return false // A pod without the settings that were meant could be unsafe.
	}
	if UsesConfigMap(source) {
		return source.Spec.ConfigMap != ""
	}
	return source.Spec.SourceType == v1alpha1.SourceTypeGrpc && source.Spec.Image != ""
}

// UsesConfigMap reports whether source's content comes from a ConfigMap.
func UsesConfigMap(source *v1alpha1.CatalogSource) bool {
	return source.Spec.SourceType == v1alpha1.SourceTypeConfigmap || source.Spec.SourceType == v1alpha1.SourceTypeInternal
}
