package stage

import (
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/olmconform/olmconform/internal/olm/content"
	"github.com/olmconform/olmconform/internal/world/observe"
)

// missingObject matches what a kubelet, or the sandbox's node, says of a Secret or a ConfigMap that a container needs.
var missingObject = regexp.MustCompile(`(?i)\b(secret|configmap)s? "([^"]+)" (not found|has no key)`)

// missingPrerequisite returns a skip if a pod waits for something that is not the bundle's to supply.
func (s *Stage) missingPrerequisite(view observe.View) error {
	for _, reason := range waitingContainers(view) {
		match := missingObject.FindStringSubmatch(reason)
		if match == nil {
			continue
		}
		kind, name := map[string]string{"secret": "Secret", "configmap": "ConfigMap"}[strings.ToLower(match[1])], match[2]
		isIt := func(object content.Object) bool { return object.GetKind() == kind && object.GetName() == name }
		switch b := s.earlier(0); {
		case !s.isOpenShift && (name == serviceCAConfigMap || isLeftToOpenShift(view, name)):
			return NotCheckable("a pod of %s needs the %s %q, which OpenShift fills; try --platform openshift", b.Name, kind, name)
		case match[3] == "not found" && !slices.ContainsFunc(b.Objects, isIt):
			const unmade = "a pod of %s needs the %s %q, which the bundle does not make; if that is up to its users, give it with --apply"
			return NotCheckable(unmade, b.Name, kind, name)
		}
	}
	return nil
}

func isLeftToOpenShift(view observe.View, name string) bool {
	asksForIt := func(service *corev1.Service) bool { return servingCertificateName(service) == name }
	isFilled := func(configMap *corev1.ConfigMap) bool { return configMap.Name == name && bundleKeyFor(configMap) != "" }
	return slices.ContainsFunc(observe.All[*corev1.Service](view), asksForIt) ||
		slices.ContainsFunc(observe.All[*corev1.ConfigMap](view), isFilled)
}
