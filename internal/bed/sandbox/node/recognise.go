package node

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/olmconform/olmconform/fixtures/images"
	"github.com/olmconform/olmconform/internal/olm/bundle"
)

// role is what a container is there to do: one of the types below.
type role any

type (
	// configMapServer serves the catalog in a ConfigMap.
	configMapServer struct{ namespace, name string }
	// catalogServer serves the file-based catalog in a folder of an image.
	catalogServer struct {
		source *container
		dir    string
	}
	// unpacker copies a bundle image into a ConfigMap.
	unpacker struct {
		source          *container
		sourceName      string
		namespace, name string
		packing         bundle.Packing
	}
	// operator is the fixture operator.
	operator struct{ unready, crash bool }
	// unknownHelper is a pod that an implementation relies on, but that the node cannot act out.
	unknownHelper struct{ why string }
	// standIn does nothing and is ready at once.
	standIn struct{}
)

// recognise tells a container's role from its image and its command. The pod's init containers
// and the container itself must have been pulled.
func recognise(pod *corev1.Pod, spec corev1.Container, pulled map[string]*container) role {
	own := pulled[spec.Name]
	words := commandLine(spec, own)
	// Content that a helper does not carry itself is copied out of its last init container.
	var feeder corev1.Container
	if count := len(pod.Spec.InitContainers); count > 0 {
		feeder = pod.Spec.InitContainers[count-1]
	}
	fed := pulled[feeder.Name]

	switch {
	case slices.ContainsFunc(words, func(word string) bool { return path.Base(word) == "configmap-server" }):
		return configMapServer{
			namespace: flagValue(words, "-n", "--namespace", "--configMapNamespace"),
			name:      flagValue(words, "-c", "--configmap", "--configMapName"),
		}

	case wordAfter(words, "bundle") == "extract":
		if fed == nil || fed.image == nil {
			return unknownHelper{"the bundle is not an init container's image from the sandbox's registry"}
		}
		return unpacker{
			source: fed, sourceName: envValue(spec, "CONTAINER_IMAGE"),
			namespace: flagValue(words, "-n", "--namespace"),
			name:      flagValue(words, "-c", "--configmap", "--configmapname"),
			packing: bundle.Packing{
				Compress:      slices.Contains(words, "-z") || slices.Contains(words, "--gzip"),
				ManifestsOnly: slices.Contains(words, "--manifests-only"),
			},
		}

	case own.config.Labels[images.ConfigsLabel] != "" && (len(spec.Command) == 0 || slices.Contains(words, "serve")):
		return catalogServer{source: own, dir: own.config.Labels[images.ConfigsLabel]}

	case slices.Contains(words, "serve") && fed != nil && fed.image != nil:
		copying := commandLine(feeder, fed)
		dir := cmp.Or(flagValue(copying, "--catalog.from"), wordAfter(copying, "copy"), fed.config.Labels[images.ConfigsLabel])
		if dir == "" {
			return unknownHelper{fmt.Sprintf("init container %q copies the catalog in an unknown way", feeder.Name)}
		}
		return catalogServer{source: fed, dir: dir}

	case own.image != nil && wordAfter(words, images.FixturePath) == "operator":
		return operator{unready: slices.Contains(words, "--unready"), crash: slices.Contains(words, "--crash")}

	case isCatalogPod(pod) && len(pod.Spec.Containers) == 1 && (own.image == nil || len(spec.Command) > 0):
		return unknownHelper{fmt.Sprintf("the node knows no catalog server with image %q and command %q", spec.Image, words)}

	case isBundle(own) || isBundle(fed):
		return unknownHelper{fmt.Sprintf("the node knows no way to unpack a bundle with command %q", words)}
	}
	return standIn{}
}

func isCatalogPod(pod *corev1.Pod) bool {
	_, labelled := pod.Labels["olm.catalogSource"]
	return labelled || slices.ContainsFunc(pod.OwnerReferences, func(owner metav1.OwnerReference) bool {
		return owner.Kind == "CatalogSource"
	})
}

func isBundle(c *container) bool {
	return c != nil && c.config.Labels[bundle.AnnotationPrefix+"mediatype.v1"] != ""
}

// commandLine joins a container's command and args with its image's, by Kubernetes' rules.
func commandLine(spec corev1.Container, c *container) []string {
	switch {
	case len(spec.Command) > 0:
		return slices.Concat(spec.Command, spec.Args)
	case len(spec.Args) > 0:
		return slices.Concat(c.config.Entrypoint, spec.Args)
	}
	return slices.Concat(c.config.Entrypoint, c.config.Cmd)
}

func wordAfter(words []string, word string) string {
	if at := slices.Index(words, word); at >= 0 && at+1 < len(words) {
		return words[at+1]
	}
	return ""
}

// flagValue finds "name value" or "name=value" under any of a flag's names.
func flagValue(words []string, names ...string) string {
	for _, word := range words {
		name, value, joined := strings.Cut(word, "=")
		if !slices.Contains(names, name) {
			continue
		}
		if joined {
			return value
		}
		return wordAfter(words, name)
	}
	return ""
}

func envValue(spec corev1.Container, name string) string {
	for _, variable := range spec.Env {
		if variable.Name == name {
			return variable.Value
		}
	}
	return ""
}
