package stage

import (
	"regexp"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/olmconform/olmconform/internal/olm/content"
	"github.com/olmconform/olmconform/internal/world/observe"
)

// lacks has, by kind, what a kubelet, the sandbox's node or admission says of an object that a pod needs.
var lacks = []struct {
	kind   string
	saying *regexp.Regexp
}{
	{"Secret", regexp.MustCompile(`(?i)\bsecrets? "([^"]+)" (not found|has no key)`)},
	{"ConfigMap", regexp.MustCompile(`(?i)\bconfigmaps? "([^"]+)" (not found|has no key)`)},
	{"PriorityClass", regexp.MustCompile(`no PriorityClass with name (\S+) (was found)`)},
	{"RuntimeClass", regexp.MustCompile(`RuntimeClass "([^"]+)" (not found)`)},
}

// missingPrerequisite returns a skip if a pod waits for something that is not the bundle's to supply.
func (s *Stage) missingPrerequisite(view observe.View) error {
	for _, reason := range slices.Concat(waitingContainers(view), refusedPods(view)) {
		for _, lack := range lacks {
			match := lack.saying.FindStringSubmatch(reason)
			if match == nil {
				continue
			}
			kind, name := lack.kind, match[1]
			isIt := func(object content.Object) bool { return object.GetKind() == kind && object.GetName() == name }
			switch b := s.earlier(0); {
			case !s.isOpenShift && (name == serviceCAConfigMap || name == userCriticalClass || isLeftToOpenShift(view, name)):
				return NotCheckable("a pod of %s needs the %s %q, which OpenShift supplies; try --platform openshift", b.Name, kind, name)
			case match[2] != "has no key" && !slices.ContainsFunc(b.Objects, isIt):
				const unmade = "a pod of %s needs the %s %q, which the bundle does not hold; " +
					"if its users or its own code make that, give it with --apply"
				return NotCheckable(unmade, b.Name, kind, name)
			}
		}
	}
	return nil
}

// refusedPods says why admission has not let Deployments make their pods.
func refusedPods(view observe.View) (reasons []string) {
	for _, deployment := range observe.All[*appsv1.Deployment](view) {
		for _, c := range deployment.Status.Conditions {
			if c.Type == appsv1.DeploymentReplicaFailure && c.Status == corev1.ConditionTrue {
				reasons = append(reasons, "Deployment "+deployment.Name+": "+c.Message)
			}
		}
	}
	return reasons
}

func isLeftToOpenShift(view observe.View, name string) bool {
	asksForIt := func(service *corev1.Service) bool { return servingCertificateName(service) == name }
	isFilled := func(configMap *corev1.ConfigMap) bool { return configMap.Name == name && bundleKeyFor(configMap) != "" }
	return slices.ContainsFunc(observe.All[*corev1.Service](view), asksForIt) ||
		slices.ContainsFunc(observe.All[*corev1.ConfigMap](view), isFilled)
}
