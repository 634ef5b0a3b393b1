package reference

import (
	"context"
	"fmt"
	"slices"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	appsv1 "k8s.io/api/apps/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"
	"k8s.io/client-go/rest"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/olmconform/olmconform/reference/internal/kube"
)

// The names and namespaces under which implementations of OLM are usually deployed.
var (
	olmDeployments = []string{"olm-operator", "catalog-operator", kube.Name}
	olmNamespaces  = []string{"olm", "openshift-operator-lifecycle-manager"}
)

// checkCluster refuses a cluster that lacks OLM's API or already runs another OLM,
// since two would undo each other's writes.
func checkCluster(ctx context.Context, cfg *rest.Config, namespace string) error {
	c, err := client.New(cfg, client.Options{Scheme: kube.Scheme})
	if err != nil {
		return err
	}
	if _, err := c.IsObjectNamespaced(&v1alpha1.Subscription{}); meta.IsNoMatchError(err) {
		return fmt.Errorf("the cluster lacks OLM's CRDs; apply the output of `olm-reference manifests` first: %w", err)
	}
	return refuseOtherOLM(ctx, c, namespace)
}

func refuseOtherOLM(ctx context.Context, c client.Client, namespace string) error {
	for _, name := range olmDeployments {
		var deployments appsv1.DeploymentList
		if err := c.List(ctx, &deployments, client.MatchingFields{"metadata.name": name}); err != nil {
			return fmt.Errorf("looking for another OLM: %w", err)
		}
		for _, d := range deployments.Items {
			isSelf := d.Name == kube.Name && d.Namespace == namespace
			if isSelf || ptr.Deref(d.Spec.Replicas, 1) == 0 {
				continue
			}
			other, err := isOLM(ctx, c, &d)
			if err != nil {
				return fmt.Errorf("looking for another OLM: %w", err)
			}
			if other {
				return fmt.Errorf("another OLM runs on this cluster: remove Deployment %s/%s or scale it to zero", d.Namespace, d.Name)
			}
		}
	}
	return nil
}

// isOLM asks for more than a name, or any tenant could keep the controller from starting.
func isOLM(ctx context.Context, c client.Client, d *appsv1.Deployment) (bool, error) {
	if slices.Contains(olmNamespaces, d.Namespace) {
		return true, nil
	}
	review := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
		User: serviceaccount.MakeUsername(d.Namespace, d.Spec.Template.Spec.ServiceAccountName),
		ResourceAttributes: &authorizationv1.ResourceAttributes{
			Verb: "update", Group: v1alpha1.GroupName, Resource: "installplans", Subresource: "status",
		},
	}}
	err := c.Create(ctx, review)
	return review.Status.Allowed, err
}
