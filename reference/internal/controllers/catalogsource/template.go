package catalogsource

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/distribution/reference"
	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/version"
)

const (
	templateAnnotation = "olm.catalogImageTemplate"

	templatesResolved = "TemplatesHaveResolved"
	resolvedImage     = "ResolvedImage"

	// versionRecheck stands in for a watch: nothing announces that Kubernetes has been upgraded.
	versionRecheck = time.Minute
)

// expandTemplate fills in the cluster's version. It fails unless that makes the name of an image.
func expandTemplate(template string, cluster *version.Version) (string, error) {
	image := strings.NewReplacer(
		"{kube_major_version}", fmt.Sprint(cluster.Major()),
		"{kube_minor_version}", fmt.Sprint(cluster.Minor()),
		"{kube_patch_version}", fmt.Sprint(cluster.Patch()),
	).Replace(template)
	if _, err := reference.Parse(image); err != nil {
		return image, fmt.Errorf("%s names no image: %w; its variables are {kube_major_version}, {kube_minor_version} and {kube_patch_version}",
			templateAnnotation, err)
	}
	return image, nil
}

// followTemplate returns the image that source should name, and says in its status what became of its template.
func (r *reconciler) followTemplate(ctx context.Context, source *v1alpha1.CatalogSource) (string, error) {
	template, conditions := source.Annotations[templateAnnotation], &source.Status.Conditions
	if template == "" {
		meta.RemoveStatusCondition(conditions, templatesResolved)
		meta.RemoveStatusCondition(conditions, resolvedImage)
		return source.Spec.Image, nil
	}
	cluster, err := r.server.Current(ctx)
	if err != nil {
		return source.Spec.Image, err
	}
	expanded, err := expandTemplate(template, cluster)
	image, status, reason, message := expanded, metav1.ConditionTrue, "AllTemplatesResolved", "the template names an image"
	if err != nil {
		image, status, reason, message = source.Spec.Image, metav1.ConditionFalse, "UnableToResolve", err.Error()
	}
	meta.SetStatusCondition(conditions, metav1.Condition{Type: templatesResolved, Status: status, Reason: reason, Message: message})
	meta.SetStatusCondition(conditions, metav1.Condition{Type: resolvedImage, Status: status, Reason: reason, Message: expanded})
	return image, nil
}
