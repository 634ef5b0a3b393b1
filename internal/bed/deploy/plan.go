// Package deploy works out the objects and images that put a target inside a real cluster.
package deploy

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/olmconform/olmconform/fixtures/images"
	"github.com/olmconform/olmconform/internal/bed/process"
	"github.com/olmconform/olmconform/internal/bed/target"
	"github.com/olmconform/olmconform/internal/version"
)

// referencePlaceholder stands for the reference's image in manifests until that has been built.
const referencePlaceholder = "olmconform.invalid/olm-reference:unpublished"

// Plan is what it takes to deploy a target in a real cluster.
type Plan struct {
	// Objects name their images as the target's manifests do.
	Objects []*unstructured.Unstructured
	Images  []PlannedImage
	// Version is the reference's own, or else the names of the images that the objects run.
	Version string
}

// PlannedImage is an image that the suite publishes for a target.
type PlannedImage struct {
	// Name is how the plan's objects spell the image.
	Name string
	// Repository is where it goes in the cluster's registry.
	Repository string
	Image      v1.Image
}

// IsReference reports whether this is the image built for the reference controller.
func (p PlannedImage) IsReference() bool { return p.Name == referencePlaceholder }

// RepositoryAndTag has a tag made from the digest, so that no node runs a stale copy.
func (p PlannedImage) RepositoryAndTag() (string, error) {
	digest, err := images.Published(p.Image).Digest()
	if err != nil {
		return "", fmt.Errorf("reading the image %s: %w", p.Name, err)
	}
	return p.Repository + ":" + digest.Hex[:12], nil
}

// NewPlan reads a target's manifests and opens its images. It needs no cluster, so that a
// mistake in them shows before one is created. The plan is empty if the target deploys nothing.
func NewPlan(ctx context.Context, spec *target.Spec, builder images.Builder) (Plan, error) {
	if spec.Deploy == nil {
		if spec.Host != nil {
			const problem = "host processes run only beside the sandbox, and a real cluster needs a deploy section; " +
				"to judge the OLM that a cluster has with this file's known failures, pass the file to --known-failures"
			return Plan{}, spec.Errorf(target.At{"host"}, problem)
		}
		return Plan{}, nil
	}
	variables := map[string]string{target.ReferenceImageVariable: referencePlaceholder}
	// A program other than olmconform needs that binary only if its target says so.
	if binary, err := process.FindBinary(); err == nil {
		variables[target.BinaryVariable] = binary
	}
	deployment, err := spec.ExpandDeployment(variables)
	if err != nil {
		return Plan{}, err
	}
	var plan Plan
	if plan.Objects, err = target.ReadObjects(ctx, deployment.Manifests); err != nil {
		return Plan{}, err
	}
	if len(plan.Objects) == 0 {
		return Plan{}, spec.Errorf(target.At{"deploy", "manifests"}, "the manifests hold no objects")
	}

	versions := ContainerImages(plan.Objects)
	for i, file := range deployment.Images {
		at := target.At{"deploy", "images", i}
		if !mentionsImage(plan.Objects, file.Name) {
			return Plan{}, spec.Errorf(at, "the manifests never mention the image %q", file.Name)
		}
		image, err := openImage(file.Path)
		if err != nil {
			return Plan{}, spec.Errorf(at, "%w", err)
		}
		digest, err := image.Digest()
		if err != nil {
			return Plan{}, spec.Errorf(at, "%w", err)
		}
		delete(versions, file.Name)
		versions[file.Name+"@"+digest.String()] = true
		plan.Images = append(plan.Images, PlannedImage{Name: file.Name, Repository: fmt.Sprintf("target-%d", i+1), Image: image})
	}
	plan.Version = strings.Join(slices.Sorted(maps.Keys(versions)), ", ")
	if mentionsImage(plan.Objects, referencePlaceholder) {
		plan.Version = version.OfProgram(builder.ReferenceFile())
		image, err := builder.Reference()
		if err != nil {
			return Plan{}, err
		}
		plan.Images = append(plan.Images, PlannedImage{Name: referencePlaceholder, Repository: "olm-reference", Image: image})
	}
	return plan, nil
}

// WithPrerequisites puts first OLM's CRDs and the global catalog namespace, unless objects has its own.
func WithPrerequisites(objects []*unstructured.Unstructured, globalNamespace string) ([]*unstructured.Unstructured, error) {
	prerequisites, err := target.CRDs()
	if err != nil {
		return nil, err
	}
	namespace := &unstructured.Unstructured{}
	namespace.SetAPIVersion("v1")
	namespace.SetKind("Namespace")
	namespace.SetName(globalNamespace)

	missing := slices.DeleteFunc(append(prerequisites, namespace), func(prerequisite *unstructured.Unstructured) bool {
		return slices.ContainsFunc(objects, func(object *unstructured.Unstructured) bool {
			return object.GetKind() == prerequisite.GetKind() && object.GetName() == prerequisite.GetName()
		})
	})
	return append(missing, objects...), nil
}
