package existing

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/olmconform/olmconform/fixtures/images"
	"github.com/olmconform/olmconform/internal/bed/cluster"
)

// packagesAPI is the APIService of an OLM's package server.
const packagesAPI = "v1.packages.operators.coreos.com"

const preflightTimeout = 2 * time.Minute

// olmKinds are the kinds through which people use an OLM.
var olmKinds = []schema.GroupVersionKind{
	v1alpha1.SchemeGroupVersion.WithKind(v1alpha1.SubscriptionKind),
	v1alpha1.SchemeGroupVersion.WithKind(v1alpha1.ClusterServiceVersionKind),
	v1alpha1.SchemeGroupVersion.WithKind(v1alpha1.CatalogSourceKind),
	v1alpha1.SchemeGroupVersion.WithKind(v1alpha1.InstallPlanKind),
	{Group: v1alpha1.GroupName, Version: "v1", Kind: "OperatorGroup"},
}

// Needs is what a run asks of a cluster, apart from rights.
type Needs struct {
	// NoOLM is for a run that installs its own target. Otherwise the cluster must have an OLM, with
	// these CRDs and this namespace.
	NoOLM                  bool
	CRDs                   []string
	GlobalCatalogNamespace string
	// Repository, if set, must accept fixture images, and Images must have programs for every node.
	Repository *Repository
	Images     images.Builder
}

// Preflight changes nothing, and returns an error that lists all that the cluster lacks.
func (c *Cluster) Preflight(ctx context.Context, needs Needs) error {
	ctx, cancel := context.WithTimeout(ctx, preflightTimeout)
	defer cancel()
	checks := []func(context.Context, Needs) ([]string, error){c.missingRights, c.missingPrograms, c.missingOLM}
	if needs.NoOLM {
		checks[len(checks)-1] = c.otherOLM
	}
	var problems []string
	for _, check := range checks {
		found, err := check(ctx, needs)
		if apierrors.IsForbidden(err) && len(problems) > 0 {
			continue // The missing right is already listed.
		}
		if err != nil {
			return fmt.Errorf("checking the cluster at %s: %w", c.config.Host, err)
		}
		problems = append(problems, found...)
	}
	if needs.Repository != nil {
		if err := needs.Repository.checkPush(); err != nil {
			problems = append(problems, err.Error())
		}
	}
	if len(problems) > 0 {
		return fmt.Errorf("the cluster at %s is not ready for the suite:\n  - %s", c.config.Host, strings.Join(problems, "\n  - "))
	}
	return nil
}

func (c *Cluster) missingPrograms(ctx context.Context, needs Needs) ([]string, error) {
	if needs.Repository == nil {
		return nil, nil
	}
	architectures, err := c.Architectures(ctx)
	if _, lack := needs.Images.For(architectures...); lack != nil {
		return []string{fmt.Sprintf("its nodes are %s, and %v", strings.Join(architectures, " and "), lack)}, err
	}
	return nil, err
}

// Architectures lists those of the nodes that could get a fixture's pod. It is empty for a cluster
// without such nodes, which may scale up on demand.
func (c *Cluster) Architectures(ctx context.Context) ([]string, error) {
	nodes, err := c.client.CoreV1().Nodes().List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	return architecturesOf(nodes.Items), nil
}

func architecturesOf(nodes []corev1.Node) []string {
	repels := func(taint corev1.Taint) bool {
		// Kubernetes' own taints tell of a state that may pass.
		return taint.Effect != corev1.TaintEffectPreferNoSchedule && !strings.HasPrefix(taint.Key, "node.kubernetes.io/")
	}
	architectures := sets.New[string]()
	for _, node := range nodes {
		if node.Labels[corev1.LabelOSStable] != "windows" && !slices.ContainsFunc(node.Spec.Taints, repels) {
			architectures.Insert(node.Labels[corev1.LabelArchStable])
		}
	}
	return sets.List(architectures.Delete(""))
}

func (c *Cluster) missingOLM(ctx context.Context, needs Needs) ([]string, error) {
	present, err := c.list(ctx, crdKind.WithVersion("v1"))
	if err != nil {
		return nil, err
	}
	missing := sets.New(needs.CRDs...)
	for _, crd := range present {
		missing.Delete(crd.GetName())
	}
	var problems []string
	if missing.Len() > 0 {
		problems = append(problems, fmt.Sprintf("it lacks the CRDs %s: install an OLM, or let --target reference deploy one",
			strings.Join(sets.List(missing), ", ")))
	}
	_, err = c.client.CoreV1().Namespaces().Get(ctx, needs.GlobalCatalogNamespace, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		const advice = "name the right one as globalCatalogNamespace in a target file"
		return append(problems, fmt.Sprintf("it has no namespace %q for global catalogs: %s", needs.GlobalCatalogNamespace, advice)), nil
	}
	return problems, err
}

// otherOLM finds signs of an OLM in use. A second one would act on its users' operators.
func (c *Cluster) otherOLM(ctx context.Context, _ Needs) ([]string, error) {
	leftovers, err := c.list(ctx, deploymentKind.WithVersion("v1"), client.HasLabels{cluster.InstalledLabel})
	if err != nil {
		return nil, err
	}
	if len(leftovers) > 0 {
		return []string{fmt.Sprintf(`it holds the target of run %s: wait for that run to end, or use "olmconform cleanup"`,
			leftovers[0].GetLabels()[cluster.RunLabel])}, nil
	}
	signs, err := c.foreignOLMObjects(ctx)
	if err != nil {
		return nil, err
	}
	servers, err := c.list(ctx, apiServiceKind.WithVersion("v1"), client.MatchingFields{"metadata.name": packagesAPI})
	if err != nil {
		return nil, err
	}
	for _, server := range servers {
		signs = append(signs, describe(server))
	}
	if len(signs) == 0 {
		return nil, nil
	}
	const advice = "judge that one with --target installed"
	return []string{fmt.Sprintf("it already has an OLM (%s), so no other is deployed: %s", summarize(signs), advice)}, nil
}

// foreignOLMObjects names the objects of OLM's kinds that no run made.
func (c *Cluster) foreignOLMObjects(ctx context.Context) ([]string, error) {
	namespaces, err := c.list(ctx, namespaceKind.WithVersion("v1"), client.HasLabels{cluster.RunLabel})
	if err != nil {
		return nil, err
	}
	// A namespace that came with a target is open to anyone, unlike a scenario's.
	scenarios := sets.New[string]()
	for _, namespace := range namespaces {
		if namespace.GetLabels()[cluster.InstalledLabel] == "" {
			scenarios.Insert(namespace.GetName())
		}
	}
	var foreign []string
	for _, kind := range olmKinds {
		objects, err := c.list(ctx, kind)
		if err != nil {
			return nil, err
		}
		for _, object := range objects {
			labels := object.GetLabels()
			if labels[cluster.RunLabel] == "" && labels[v1alpha1.CopiedLabelKey] == "" && !scenarios.Has(object.GetNamespace()) {
				foreign = append(foreign, describe(object))
			}
		}
	}
	return foreign, nil
}
