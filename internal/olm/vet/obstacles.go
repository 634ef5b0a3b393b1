package vet

import (
	"fmt"
	"slices"

	"github.com/olmconform/olmconform/internal/olm/content"
)

// anyVersion stands for the kinds of add-ons, and for those that OLM tells by their kind alone.
const anyVersion = ""

// upstreamKinds are the kinds that upstream OLM installs from a bundle, with the version that Kubernetes serves.
// opm also allows a PodMonitor, but OLM does not install it.
var upstreamKinds = map[string]string{
	"ClusterServiceVersion": anyVersion, "CustomResourceDefinition": "apiextensions.k8s.io/v1",
	"ClusterRole": anyVersion, "ClusterRoleBinding": anyVersion, "Role": anyVersion, "RoleBinding": anyVersion,
	"ServiceAccount": anyVersion, "Service": anyVersion, "Secret": anyVersion, "ConfigMap": anyVersion,
	"NetworkPolicy": "networking.k8s.io/v1", "PodDisruptionBudget": "policy/v1", "PriorityClass": "scheduling.k8s.io/v1",
	"PrometheusRule": anyVersion, "ServiceMonitor": anyVersion, "VerticalPodAutoscaler": anyVersion,
	"ConsoleYAMLSample": anyVersion, "ConsoleQuickStart": anyVersion, "ConsoleCLIDownload": anyVersion,
	"ConsoleLink": anyVersion, "ConsolePlugin": anyVersion,
}

// Obstacles returns the faults that keep a bundle with manifests from being installed at all. Unlike Bundle, it costs nothing.
func Obstacles(b *content.Bundle) []string {
	obstacles := slices.Concat(Outdated(b), b.Faults)
	for _, object := range b.Objects {
		if _, known := upstreamKinds[object.GetKind()]; !known {
			const refused = "a bundle may not hold a %s: upstream OLM fails the plan with UnsupportedResource"
			obstacles = append(obstacles, object.Document.Errorf(refused, object.GetKind()).Error())
		}
	}
	return obstacles
}

// Outdated returns those obstacles that a bundle may not have had when it was published.
func Outdated(b *content.Bundle) []string {
	var obstacles []string
	if b.CSV != nil && len(b.InstallModes()) == 0 {
		obstacles = append(obstacles, "it supports no install mode")
	}
	for _, object := range b.Objects {
		if served := upstreamKinds[object.GetKind()]; served != anyVersion && object.GetAPIVersion() != served {
			const removed = "it holds a %s of %q, which this version of Kubernetes does not serve"
			if text := fmt.Sprintf(removed, object.GetKind(), object.GetAPIVersion()); !slices.Contains(obstacles, text) {
				obstacles = append(obstacles, text)
			}
		}
	}
	return obstacles
}

// IsExcused reports whether a bundle's faults are not those of today's release: it is an earlier version, which can no longer
// be changed, or it heads a channel that was left behind when Kubernetes or OLM moved on.
func IsExcused(source *content.Source, b *content.Bundle) bool {
	age := source.AgeOf(b)
	return age == content.Earlier || age == content.Head && len(Outdated(b)) > 0
}
