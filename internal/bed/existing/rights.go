package existing

import (
	"context"
	"fmt"
	"strings"

	authorizationv1 "k8s.io/api/authorization/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

const manage = "get list watch create update patch delete"

// neededRights apply across the cluster. Resources are written as kubectl takes them.
var neededRights = []struct{ verbs, resources string }{
	{manage, "namespaces pods services serviceaccounts configmaps secrets deployments.apps jobs.batch"},
	{manage, "subscriptions.operators.coreos.com catalogsources.operators.coreos.com installplans.operators.coreos.com"},
	{manage, "clusterserviceversions.operators.coreos.com operatorgroups.operators.coreos.com"},
	{manage, "operators.operators.coreos.com operatorconditions.operators.coreos.com"},
	{manage, "customresourcedefinitions.apiextensions.k8s.io apiservices.apiregistration.k8s.io"},
	{manage, "rolebindings.rbac.authorization.k8s.io clusterrolebindings.rbac.authorization.k8s.io"},
	{manage + " escalate bind", "roles.rbac.authorization.k8s.io clusterroles.rbac.authorization.k8s.io"},
	{"list watch delete", "validatingwebhookconfigurations.admissionregistration.k8s.io"},
	{"list watch delete", "mutatingwebhookconfigurations.admissionregistration.k8s.io"},
	{"list watch delete", "networkpolicies.networking.k8s.io poddisruptionbudgets.policy priorityclasses.scheduling.k8s.io"},
	{"get create patch delete", "olmconfigs.operators.coreos.com"},
	{"get create patch", "limitranges resourcequotas"},
	{"create delete", "validatingadmissionpolicies.admissionregistration.k8s.io"},
	{"create delete", "validatingadmissionpolicybindings.admissionregistration.k8s.io"},
	{"get list", "packagemanifests.packages.operators.coreos.com"},
	// Each scenario's own kinds have a group of their own, so only a wildcard can cover them.
	{"get create", "widgets.example.test"},
	{"list", "nodes endpointslices.discovery.k8s.io events"},
	{"patch", "pods/status catalogsources.operators.coreos.com/status subscriptions.operators.coreos.com/status"},
	{"patch", "operatorgroups.operators.coreos.com/status resourcequotas/status"},
	{"create", "pods/portforward subjectaccessreviews.authorization.k8s.io"},
}

func (c *Cluster) missingRights(ctx context.Context, _ Needs) ([]string, error) {
	administrator, err := c.may(ctx, "*", "*.*")
	if err != nil {
		return nil, err
	}
	var problems []string
	for _, right := range neededRights {
		for resource := range strings.FieldsSeq(right.resources) {
			if administrator && !strings.Contains(resource, "/") {
				continue // Another authorizer may still keep administrators from tunnels and the like.
			}
			var denied []string
			for verb := range strings.FieldsSeq(right.verbs) {
				allowed, err := c.may(ctx, verb, resource)
				if err != nil {
					return nil, err
				}
				if !allowed {
					denied = append(denied, verb)
				}
			}
			if len(denied) > 0 {
				problems = append(problems, fmt.Sprintf("you may not %s %s", strings.Join(denied, ", "), resource))
			}
		}
	}
	return problems, nil
}

func (c *Cluster) may(ctx context.Context, verb, resource string) (bool, error) {
	resource, subresource, _ := strings.Cut(resource, "/")
	parsed := schema.ParseGroupResource(resource)
	review, err := c.client.AuthorizationV1().SelfSubjectAccessReviews().Create(ctx, &authorizationv1.SelfSubjectAccessReview{
		Spec: authorizationv1.SelfSubjectAccessReviewSpec{ResourceAttributes: &authorizationv1.ResourceAttributes{
			Verb: verb, Group: parsed.Group, Resource: parsed.Resource, Subresource: subresource,
		}},
	}, metav1.CreateOptions{})
	if err != nil {
		return false, err
	}
	return review.Status.Allowed, nil
}
