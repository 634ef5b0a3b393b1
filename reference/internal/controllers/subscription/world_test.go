package subscription

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	operatorsv1 "github.com/operator-framework/api/pkg/operators/v1"
	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	registryapi "github.com/operator-framework/operator-registry/pkg/api"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/olmconform/olmconform/reference/internal/catalogcache"
	"github.com/olmconform/olmconform/reference/internal/kube"
	"github.com/olmconform/olmconform/reference/internal/lists"
	"github.com/olmconform/olmconform/reference/internal/plansteps"
	"github.com/olmconform/olmconform/reference/internal/resolver"
	"github.com/olmconform/olmconform/reference/internal/unpack"
)

var packages = []string{"app", "lib", "solo"}

// world acts out the API server and the other controllers around decide. In its catalog, app requires lib.
type world struct {
	observed
	t    require.TestingT
	head int
	uids int
	// extra is what every bundle ships beside its CSV.
	extra []string
	// refusal is the API server's answer to a plan's steps.
	refusal error
}

func newWorld(t require.TestingT) *world {
	w := &world{t: t, observed: observed{name: "ns", now: time.Unix(1_000_000, 0), groups: []*operatorsv1.OperatorGroup{{}}}}
	w.publish(1)
	return w
}

// publish gives each package the versions up to head, each replacing the one before.
func (w *world) publish(head int) {
	content := &catalogcache.Content{Bundles: map[string][]*registryapi.Bundle{}}
	for _, pkg := range packages {
		for v := 1; v <= head; v++ {
			b := &registryapi.Bundle{
				PackageName: pkg, ChannelName: "stable", Version: fmt.Sprint(v, ".0.0"), Object: w.extra,
				CsvName: fmt.Sprint(pkg, v), Replaces: fmt.Sprint(pkg, v-1),
			}
			const layout = `{"apiVersion": %q, "kind": "ClusterServiceVersion", "metadata": {"name": %q}, "spec": {"version": %q}}`
			b.CsvJson = fmt.Sprintf(layout, v1alpha1.ClusterServiceVersionAPIVersion, b.CsvName, b.Version)
			if pkg == "app" {
				b.Dependencies = []*registryapi.Dependency{{Type: "olm.package", Value: `{"packageName": "lib", "version": ">0.0.0"}`}}
			}
			content.Bundles[pkg] = append(content.Bundles[pkg], b)
		}
	}
	content.Index = resolver.NewCatalog(nil, content.Bundles)
	source := &v1alpha1.CatalogSource{Spec: v1alpha1.CatalogSourceSpec{SourceType: v1alpha1.SourceTypeGrpc, Address: "registry"}}
	source.Namespace, source.Name = "ns", "main"
	w.head, w.catalogs = head, []catalogcache.Catalog{{Source: source, Content: content}}
}

func (w *world) admit(obj client.Object) {
	w.uids++
	obj.SetUID(types.UID(fmt.Sprint(w.uids)))
}

func named[T client.Object](objects []T, name string) T {
	return lists.Find(objects, func(obj T) bool { return obj.GetName() == name })
}

func without[T client.Object](objects []T, name string) []T {
	return lists.Filter(objects, func(obj T) bool { return obj.GetName() != name })
}

func (w *world) subscribe(pkg, startingCSV string, approval v1alpha1.Approval) *v1alpha1.Subscription {
	sub := &v1alpha1.Subscription{ObjectMeta: metav1.ObjectMeta{Name: pkg}, Spec: &v1alpha1.SubscriptionSpec{
		Package: pkg, CatalogSource: "main", CatalogSourceNamespace: "ns", StartingCSV: startingCSV, InstallPlanApproval: approval,
	}}
	w.admit(sub)
	w.subscriptions = append(w.subscriptions, sub)
	return sub
}

// unsubscribe also collects the plans that are left with no owner.
func (w *world) unsubscribe(name string) {
	w.subscriptions = without(w.subscriptions, name)
	w.plans = lists.Filter(w.plans, func(plan *v1alpha1.InstallPlan) bool {
		return slices.ContainsFunc(w.subscriptions, func(sub *v1alpha1.Subscription) bool { return kube.IsOwnedBy(plan, sub) })
	})
}

// pass reconciles once, and returns how many writes that took.
func (w *world) pass() (writes int) {
	snapshot := func() string {
		encoded, _ := json.Marshal([]any{w.subscriptions, lists.Map(w.plans, (*v1alpha1.InstallPlan).GetObjectMeta)})
		return string(encoded)
	}
	before, ns := snapshot(), newNamespace(w.observed)
	next := ns.decide()
	for ; next.action != nil; next = ns.decide() {
		writes += w.perform(ns, next.action)
	}
	require.Equal(w.t, before, snapshot(), "what was read must not be changed")
	w.plans = ns.plans
	for _, change := range next.statuses {
		change.before.Status = change.after.Status
	}
	for _, plan := range next.surplus {
		w.plans = without(w.plans, plan.Name)
	}
	return writes + len(next.statuses) + len(next.surplus)
}

func (w *world) perform(ns *namespace, action action) (writes int) {
	switch a := action.(type) {
	case resolve:
		installs, err := resolver.Resolve(a.problem, func() error { return nil })
		ns.answer = &answer{installs: installs, err: err}
		return 0
	case fetchBundles:
		ns.bundles = map[string]unpack.Result{}
		for name, req := range a.requests {
			data := map[string]string{"all": strings.Join(req.Manifests, "\n")}
			ns.bundles[name] = unpack.Result{ConfigMap: &corev1.ConfigMap{Data: data}}
		}
		return 0
	case withdrawPlan:
		require.True(w.t, isOffer(a.plan), "only an offer may be withdrawn")
		ns.withdrew(a.plan)
	case approvePlan:
		ns.advanced(a.after)
	case startPlan:
		plan := a.plan.DeepCopy()
		if plan.UID == "" {
			require.Nil(w.t, ns.plan(plan.Name))
			w.admit(plan)
		}
		if ns.failed, ns.failure = action, w.refusal; w.refusal == nil {
			plan.Status = a.status
		}
		ns.advanced(plan)
	}
	return 1
}

// apply carries out the approved plans, and lets successors take over if those may. It reports whether anything changed.
func (w *world) apply(takeOver bool) (changed bool) {
	for _, plan := range slices.Backward(w.plans) {
		if !isRunning(plan) {
			continue
		}
		for _, step := range plan.Status.Plan {
			switch manifest := []byte(step.Resource.Manifest); step.Resource.Kind {
			case v1alpha1.ClusterServiceVersionKind:
				w.csvs = addIfNew(w, w.csvs, &v1alpha1.ClusterServiceVersion{}, manifest)
			case v1alpha1.SubscriptionKind:
				sub := &v1alpha1.Subscription{}
				w.subscriptions = addIfNew(w, w.subscriptions, sub, manifest)
				sub.Annotations = map[string]string{plansteps.GeneratedByAnnotation: plan.Name}
			}
		}
		plan.Status.Phase, changed = v1alpha1.InstallPlanPhaseComplete, true
	}
	for _, csv := range w.csvs {
		if takeOver && named(w.csvs, csv.Spec.Replaces) != nil {
			w.csvs, changed = without(w.csvs, csv.Spec.Replaces), true
		}
	}
	return changed
}

func addIfNew[T client.Object](w *world, objects []T, obj T, manifest []byte) []T {
	require.NoError(w.t, json.Unmarshal(manifest, obj))
	w.admit(obj)
	if len(without(objects, obj.GetName())) < len(objects) {
		return objects
	}
	return append(objects, obj)
}

func (w *world) approve() (changed bool) {
	if plan := lists.Find(w.plans, isOffer); plan != nil && !plan.Spec.Approved {
		plan.Spec.Approved, changed = true, true
	}
	return changed
}

// settle runs everything but the user until nothing changes.
func (w *world) settle() {
	for range 50 {
		if wrote, applied := w.pass() > 0, w.apply(true); !wrote && !applied {
			return
		}
	}
	require.Fail(w.t, "the namespace never goes quiet")
}

// summary is "installed>current state [true conditions]".
func summary(sub *v1alpha1.Subscription) string {
	var conditions []v1alpha1.SubscriptionConditionType
	for _, c := range sub.Status.Conditions {
		if c.Status == corev1.ConditionTrue {
			conditions = append(conditions, c.Type)
		}
	}
	slices.Sort(conditions)
	return fmt.Sprintf("%s>%s %s %v", sub.Status.InstalledCSV, sub.Status.CurrentCSV, sub.Status.State, conditions)
}
