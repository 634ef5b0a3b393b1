// Package preflight tells, without changing anything, what taking over a cluster would mean.
package preflight

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	operatorsv1 "github.com/operator-framework/api/pkg/operators/v1"
	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/olmconform/olmconform/reference/internal/adoption"
	"github.com/olmconform/olmconform/reference/internal/certs"
	"github.com/olmconform/olmconform/reference/internal/deployment"
	"github.com/olmconform/olmconform/reference/internal/grant"
	"github.com/olmconform/olmconform/reference/internal/kube"
	"github.com/olmconform/olmconform/reference/internal/lists"
	"github.com/olmconform/olmconform/reference/internal/plansteps"
	"github.com/olmconform/olmconform/reference/internal/registrypod"
	"github.com/olmconform/olmconform/reference/internal/serving"
	"github.com/olmconform/olmconform/reference/internal/subscribed"
)

const packagesAPI = "v1.packages.operators.coreos.com"

// Report has one line for each finding.
type Report struct{ Adopted, Changed, Obstacles []string }

// Print writes the report for an administrator.
func (r Report) Print(w io.Writer) {
	section := func(title string, lines []string) {
		if len(lines) == 0 {
			lines = []string{"nothing"}
		}
		fmt.Fprintf(w, "%s:\n  %s\n", title, strings.Join(lines, "\n  "))
	}
	section("It would adopt", r.Adopted)
	section("It would change", r.Changed)
	section("In the way", r.Obstacles)
}

// strictReader keeps the first error other than a missing object, which look-ups written for a cache would only log.
type strictReader struct {
	client.Reader
	err error
}

func (r *strictReader) Get(ctx context.Context, key client.ObjectKey, obj client.Object, opts ...client.GetOption) error {
	if err := r.Reader.Get(ctx, key, obj, opts...); r.keep(client.IgnoreNotFound(err)) || err != nil {
		return apierrors.NewNotFound(corev1.Resource(""), key.Name)
	}
	return nil
}

func (r *strictReader) List(ctx context.Context, list client.ObjectList, opts ...client.ListOption) error {
	r.keep(r.Reader.List(ctx, list, opts...))
	return nil
}

func (r *strictReader) keep(err error) bool {
	if r.err == nil {
		r.err = err
	}
	return err != nil
}

type survey struct {
	Report
	cluster   *strictReader
	takenOver time.Time
	labelled  map[client.ObjectKey][]client.Object
}

// Survey reads a cluster on which the controller is to run in namespace.
func Survey(ctx context.Context, cluster client.Reader, namespace string) (Report, error) {
	s := survey{cluster: &strictReader{Reader: cluster}, takenOver: time.Now(), labelled: map[client.ObjectKey][]client.Object{}}
	if manifests := kube.Cached[rbacv1.ClusterRole](ctx, s.cluster, "", kube.Name); manifests != nil {
		s.takenOver = manifests.CreationTimestamp.Time
	}
	for _, obj := range kube.ListCachedKinds(ctx, s.cluster, adoption.Kinds, client.HasLabels{kube.OwnerLabel}) {
		if owner, ok := kube.LabelledOwner(obj, v1alpha1.ClusterServiceVersionKind); ok {
			s.labelled[owner] = append(s.labelled[owner], obj)
		}
	}
	notCopies, _ := labels.Parse("!" + v1alpha1.CopiedLabelKey)
	for _, csv := range kube.Originals(ctx, s.cluster, client.MatchingLabelsSelector{Selector: notCopies}) {
		if kube.Cached[corev1.ConfigMap](ctx, s.cluster, namespace, grant.NameFor(csv)) == nil {
			s.operator(ctx, csv)
		}
	}
	for _, plan := range kube.ListCached(ctx, s.cluster, &v1alpha1.InstallPlan{}) {
		switch phase := plan.Status.Phase; {
		case plansteps.IsOurs(plan), phase == v1alpha1.InstallPlanPhaseComplete, phase == v1alpha1.InstallPlanPhaseFailed:
		case len(plan.Status.Plan) == 0:
			s.Changed = append(s.Changed, name(plan)+" has no steps: another is made if one is needed")
		default:
			s.Adopted = append(s.Adopted, fmt.Sprintf("%s, in phase %s", name(plan), phase))
		}
	}
	for _, catalog := range kube.ListCached(ctx, s.cluster, &v1alpha1.CatalogSource{}) {
		if registrypod.IsNeeded(catalog) {
			s.Changed = append(s.Changed, name(catalog)+": a pod that another OLM made for it is replaced")
		}
	}
	return s.Report, s.cluster.err
}

func (s *survey) operator(ctx context.Context, csv *v1alpha1.ClusterServiceVersion) {
	if csv.OwnsAPIService(packagesAPI) {
		s.Obstacles = append(s.Obstacles, name(csv)+" is upstream's package server: delete it, since the controller serves that API")
		return
	}
	here := client.InNamespace(csv.Namespace)
	install := adoption.Install{CSV: csv, TakenOver: s.takenOver, Labelled: s.labelled[client.ObjectKeyFromObject(csv)]}
	install.Plans = kube.ListCached(ctx, s.cluster, &v1alpha1.InstallPlan{}, here)
	if groups := kube.ListCached(ctx, s.cluster, &operatorsv1.OperatorGroup{}, here); len(groups) == 1 {
		install.Group = groups[0]
	}
	if err := errors.Join(kube.Unreadable(csv), serving.ValidateWebhooks(csv)); err != nil {
		s.Obstacles = append(s.Obstacles, fmt.Sprintf("%s would fail: %q", name(csv), err))
		return
	}
	result := install.Derive(ctx, s.cluster)
	if result.IsAdopted {
		s.Adopted = append(s.Adopted, name(csv)+tally(install.Labelled))
	}
	if result.Unproven {
		s.Changed = append(s.Changed, name(csv)+": "+adoption.UnprovenNote)
	}
	var config *v1alpha1.SubscriptionConfig
	subscriptions := kube.ListCached(ctx, s.cluster, &v1alpha1.Subscription{}, here)
	if sub := subscribed.SubscriptionOf(csv, subscriptions); sub != nil {
		config = sub.Spec.Config
	}
	for _, entry := range csv.Spec.InstallStrategy.StrategySpec.DeploymentSpecs {
		s.deployment(ctx, csv, entry, config)
	}
}

// deployment notes it if the operator's pods would be replaced.
func (s *survey) deployment(
	ctx context.Context, csv *v1alpha1.ClusterServiceVersion, entry v1alpha1.StrategyDeploymentSpec, config *v1alpha1.SubscriptionConfig,
) {
	live := kube.Cached[appsv1.Deployment](ctx, s.cluster, csv.Namespace, entry.Name)
	if live == nil {
		return
	}
	if owner, _ := kube.LabelledOwner(live, v1alpha1.ClusterServiceVersionKind); owner.Name != csv.Name {
		return // Another version has it, for now.
	}
	var certificate *corev1.Secret
	if service := serving.Service(csv, entry); service != nil {
		found := kube.Cached[corev1.Secret](ctx, s.cluster, csv.Namespace, serving.SecretName(entry.Name))
		certificate = new(ptr.Deref(found, corev1.Secret{}))
		_, _ = certs.Refresh(certificate, service.Name, time.Now()) // A new one shows in the pods' template.
	}
	want, err := deployment.Render(csv, entry, config, certificate)
	if err != nil {
		s.Obstacles = append(s.Obstacles, fmt.Sprintf("%s would fail: %q", name(csv), err))
		return
	}
	kube.LabelOwner(want, csv)
	kube.AddProof(want, csv)
	updated := live.DeepCopy()
	if deployment.Update(updated, want); !equality.Semantic.DeepEqual(live.Spec.Template, updated.Spec.Template) {
		s.Changed = append(s.Changed, name(live)+" gets new pods: it is not as its CSV, its Subscription's config and its certificate say")
	}
}

func name(obj client.Object) string {
	return kube.GVK(obj).Kind + " " + client.ObjectKeyFromObject(obj).String()
}

func tally(objects []client.Object) string {
	counts := map[string]int{}
	for _, obj := range objects {
		counts[kube.GVK(obj).Kind]++
	}
	parts := lists.Map(slices.Sorted(maps.Keys(counts)), func(kind string) string { return fmt.Sprintf(", %d %s", counts[kind], kind) })
	return strings.Join(parts, "")
}
