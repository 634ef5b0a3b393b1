package target

import (
	"errors"
	"regexp"
	"slices"
	"strings"
)

// ReferenceImageVariable is, in a deployment's manifest commands, the reference controller's image.
// The suite builds and publishes that image if the manifests use it.
const ReferenceImageVariable = "REFERENCE_IMAGE"

// ImageWord is a run of the characters that an image's name can have.
var ImageWord = regexp.MustCompile(`[\w.:/@-]+`)

// Deployment describes an implementation that runs inside a real cluster.
type Deployment struct {
	// Manifests are created in order.
	Manifests []Manifests `yaml:"manifests"`
	// Images are those that the nodes cannot pull by themselves.
	Images []Image `yaml:"images"`
}

// Image is an image on disk that the suite publishes for the cluster.
type Image struct {
	// Name is how the manifests spell the image. The published name replaces it.
	Name string `yaml:"name"`
	// Path is an archive from "docker save", or an OCI layout directory, with one image in it.
	Path string `yaml:"path"`
}

func (d *Deployment) validate(p *problems) {
	p.require(len(d.Manifests) > 0, At{"deploy", "manifests"}, "deploy needs manifests")
	for i, manifests := range d.Manifests {
		p.require((manifests.Path == "") != (len(manifests.Command) == 0), At{"deploy", "manifests", i}, "give either path or command")
	}
	named := map[string]bool{}
	for i, image := range d.Images {
		at := At{"deploy", "images", i}
		p.require(image.Name != "" && image.Path != "", at, "an image needs name and path")
		// A bare word such as "olm" is also the name of namespaces, accounts and containers.
		p.require(image.Name == "" || ImageWord.FindString(image.Name) == image.Name && strings.ContainsAny(image.Name, "/:"),
			append(at, "name"), "%q is not an image name with a registry or a tag", image.Name)
		p.require(!named[image.Name], append(at, "name"), "the image %q is listed twice", image.Name)
		named[image.Name] = true
	}
}

// ExpandDeployment returns a copy of Deploy in which ${NAME} is replaced, from variables or else from
// the environment, and every program and file has been found and has an absolute path.
func (s *Spec) ExpandDeployment(variables map[string]string) (*Deployment, error) {
	e := expander{problems: problems{spec: s}, variables: variables}
	expanded := &Deployment{Manifests: e.manifests("deploy", s.Deploy.Manifests), Images: slices.Clone(s.Deploy.Images)}
	for i := range expanded.Images {
		expanded.Images[i].Path = e.file(At{"deploy", "images", i, "path"}, expanded.Images[i].Path)
	}
	return expanded, errors.Join(e.all...)
}
