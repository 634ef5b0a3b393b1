// Package helperpod has the parts that registry pods and unpack Jobs share.
package helperpod

import (
	"path"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/olmconform/olmconform/reference/internal/lists"
)

const (
	// ExtractContainer names the first init container that runs a foreign image.
	ExtractContainer = "extract-content"

	// program is where the controller's image has olm-reference.
	program = "/olm-reference"
	// user is the one that catalog images are built for.
	user = 1001
	// userRangeAnnotation is on a namespace whose pods OpenShift gives a user id, and refuses any other.
	userRangeAnnotation = "openshift.io/sa.scc.uid-range"
)

// Foreign returns a container that runs a catalog or bundle image. A tag may
// move, so it is pulled every time.
func Foreign(name, image string) corev1.Container {
	pull := corev1.PullAlways
	if IsPinned(image) {
		pull = corev1.PullIfNotPresent
	}
	return corev1.Container{
		Name:                     name,
		Image:                    image,
		ImagePullPolicy:          pull,
		SecurityContext:          &corev1.SecurityContext{ReadOnlyRootFilesystem: new(false)},
		TerminationMessagePolicy: corev1.TerminationMessageFallbackToLogsOnError,
		Resources: corev1.ResourceRequirements{Requests: corev1.ResourceList{
			corev1.ResourceCPU:    resource.MustParse("10m"),
			corev1.ResourceMemory: resource.MustParse("50Mi"),
		}},
	}
}

// Own returns a container that runs a command of olm-reference, which is in image.
func Own(name, image string, args ...string) corev1.Container {
	container := Foreign(name, image)
	container.ImagePullPolicy = corev1.PullIfNotPresent
	container.Command = append([]string{program}, args...)
	container.SecurityContext.ReadOnlyRootFilesystem = new(true)
	return container
}

// CopyOut adds init containers that copy folders out of a foreign image, and returns
// the mount that holds each under its base name. Such an image may have no program
// at all, so olm-reference is first copied to where those containers can run it.
func CopyOut(pod *corev1.PodSpec, ownImage, image string, dirs ...string) corev1.VolumeMount {
	tools, content := emptyDir(pod, "olm-utilities"), emptyDir(pod, "olm-content")

	install := Own("extract-utilities", ownImage, "copy", program, tools.MountPath)
	install.VolumeMounts = []corev1.VolumeMount{tools}
	pod.InitContainers = append(pod.InitContainers, install)

	for i, dir := range dirs {
		extract := Foreign(ExtractContainer, image)
		if i > 0 {
			extract.Name += "-" + strconv.Itoa(i)
		}
		extract.Command = []string{tools.MountPath + program, "copy", dir, path.Join(content.MountPath, path.Base(path.Join("/", dir)))}
		extract.VolumeMounts = []corev1.VolumeMount{tools, content}
		pod.InitContainers = append(pod.InitContainers, extract)
	}
	return content
}

func emptyDir(pod *corev1.PodSpec, name string) corev1.VolumeMount {
	source := corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}
	pod.Volumes = append(pod.Volumes, corev1.Volume{Name: name, VolumeSource: source})
	return corev1.VolumeMount{Name: name, MountPath: "/" + name}
}

// Restrict makes pod valid under the restricted Pod Security level. The controller's own image names
// a user. A foreign one may not, and gets one unless the cluster assigns users in namespace, which may be nil.
func Restrict(pod *corev1.PodSpec, namespace *corev1.Namespace) {
	pod.SecurityContext = &corev1.PodSecurityContext{
		RunAsNonRoot:   new(true),
		SeccompProfile: &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault},
	}
	isAssigned := namespace != nil && namespace.Annotations[userRangeAnnotation] != ""
	for _, container := range slices.Concat(pod.InitContainers, pod.Containers) {
		if isOwn := len(container.Command) > 0 && container.Command[0] == program; !isOwn && !isAssigned {
			pod.SecurityContext.RunAsUser = new(int64(user))
		}
		container.SecurityContext.AllowPrivilegeEscalation = new(false)
		container.SecurityContext.Capabilities = &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}}
	}
}

// IsPinned reports whether image is named by digest, so that its content cannot change.
func IsPinned(image string) bool {
	return strings.Contains(image, "@")
}

// LinuxNodes returns the default node selector.
func LinuxNodes() map[string]string {
	return map[string]string{corev1.LabelOSStable: "linux"}
}

// WithPullSecrets returns secrets and those of the named ones that are neither blank nor among them.
func WithPullSecrets(secrets []corev1.LocalObjectReference, names []string) []corev1.LocalObjectReference {
	for _, name := range names {
		if name != "" {
			secrets = lists.Union(secrets, corev1.LocalObjectReference{Name: name})
		}
	}
	return secrets
}
