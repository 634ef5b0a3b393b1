package node

import (
	"strings"
	"testing"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/olmconform/olmconform/fixtures/images"
	"github.com/olmconform/olmconform/internal/olm/bundle"
)

func TestRecognise(t *testing.T) {
	own := func(config v1.Config) *container { return &container{image: empty.Image, config: config} }
	var (
		foreign      = &container{}
		catalogImage = own(v1.Config{Labels: map[string]string{images.ConfigsLabel: "/configs"}})
		bundleImage  = own(v1.Config{Labels: map[string]string{bundle.AnnotationPrefix + "mediatype.v1": "registry+v1"}})
		fixtureImage = own(v1.Config{Entrypoint: []string{images.FixturePath, "operator"}})
	)
	for name, test := range map[string]struct {
		image, initImage           *container
		command, args, initCommand string
		catalogPod                 bool
		want                       role
	}{
		"upstream's ConfigMap server": {
			image: foreign, command: "configmap-server -c offers -n shop", catalogPod: true,
			want: configMapServer{namespace: "shop", name: "offers"},
		},
		"a ConfigMap server as a subcommand, with long flags": {
			image: foreign, command: "/olm-reference", args: "configmap-server --configmap=offers --namespace shop",
			want: configMapServer{namespace: "shop", name: "offers"},
		},
		"a catalog image": {
			image: catalogImage, catalogPod: true,
			want: catalogServer{source: catalogImage, dir: "/configs"},
		},
		"upstream's extractContent": {
			image: foreign, command: "/bin/opm", args: "serve /extracted/catalog", catalogPod: true,
			initImage: catalogImage, initCommand: "/utilities/copy-content --catalog.from=/elsewhere --catalog.to=/extracted/catalog",
			want: catalogServer{source: catalogImage, dir: "/elsewhere"},
		},
		"extractContent by copy": {
			image: foreign, command: "/olm-reference serve /content", catalogPod: true,
			initImage: catalogImage, initCommand: "/util/olm-reference copy /elsewhere /content",
			want: catalogServer{source: catalogImage, dir: "/elsewhere"},
		},
		"upstream's unpack Job": {
			image: foreign, command: "opm alpha bundle extract -m /bundle/ -n shop -c 1a2b -z",
			initImage: bundleImage, initCommand: "/util/cpb /bundle",
			want: unpacker{source: bundleImage, namespace: "shop", name: "1a2b", packing: bundle.Packing{Compress: true}},
		},
		"the fixture operator":                           {image: fixtureImage, want: operator{}},
		"an unready fixture operator":                    {image: fixtureImage, args: "--unready", want: operator{unready: true}},
		"a real operator":                                {image: foreign, command: "/manager serve --leader-elect", want: standIn{}},
		"a catalog pod with an image that is no catalog": {image: fixtureImage, catalogPod: true, want: operator{}},

		"a catalog from another registry": {image: foreign, catalogPod: true, want: unknownHelper{}},
		"an unknown catalog server":       {image: catalogImage, command: "/bin/other", catalogPod: true, want: unknownHelper{}},
		"a bundle from another registry":  {image: foreign, command: "opm bundle extract", initImage: foreign, want: unknownHelper{}},
		"an unknown unpacker":             {image: foreign, command: "/bin/unpack", initImage: bundleImage, want: unknownHelper{}},
	} {
		t.Run(name, func(t *testing.T) {
			spec := corev1.Container{Name: "main", Command: strings.Fields(test.command), Args: strings.Fields(test.args)}
			pod := &corev1.Pod{Spec: corev1.PodSpec{Containers: []corev1.Container{spec}}}
			pulled := map[string]*container{"main": test.image}
			if test.initImage != nil {
				pod.Spec.InitContainers = []corev1.Container{{Name: "init", Command: strings.Fields(test.initCommand)}}
				pulled["init"] = test.initImage
			}
			if test.catalogPod {
				pod.Labels = map[string]string{"olm.catalogSource": "offers"}
			}
			got := recognise(pod, spec, pulled)
			if _, unknown := test.want.(unknownHelper); unknown {
				require.IsType(t, test.want, got)
			} else {
				require.Equal(t, test.want, got)
			}
		})
	}
}
