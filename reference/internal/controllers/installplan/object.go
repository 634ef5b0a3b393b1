package installplan

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/olmconform/olmconform/reference/internal/grant"
	"github.com/olmconform/olmconform/reference/internal/kube"
	"github.com/olmconform/olmconform/reference/internal/lists"
	"github.com/olmconform/olmconform/reference/internal/serving"
)

// fieldManager is responsible for the fields that bundles set.
const fieldManager = kube.Name + "/bundle"

// apply creates one of op's objects or, as far as it is op's, updates the object of that name in place.
func (e *execution) apply(ctx context.Context, op *operator, shipped *unstructured.Unstructured) (v1alpha1.StepStatus, error) {
	if err := makeApplicable(shipped, op.approved); err != nil {
		return "", err
	}
	fresh, err := withPullSecrets(shipped, nil)
	if err != nil {
		return "", err
	}
	grant.MarkOwner(fresh, op.approved)
	if err := e.scoped.Create(ctx, fresh, client.FieldOwner(fieldManager)); !apierrors.IsAlreadyExists(err) {
		return v1alpha1.StepStatusCreated, err
	}
	live, err := kube.Fetch(ctx, e.client, shipped)
	if err != nil {
		return "", err
	}
	if live.GetDeletionTimestamp() != nil {
		return "", errStillGoing
	}
	return v1alpha1.StepStatusPresent, e.meet(ctx, op, live, shipped)
}

// meet settles what becomes of live, which has the name of an object that op ships.
func (e *execution) meet(ctx context.Context, op *operator, live, shipped *unstructured.Unstructured) error {
	others := lists.Filter(e.client.HoldersOf(ctx, live), func(holder *v1alpha1.ClusterServiceVersion) bool {
		return holder.UID != op.approved.UID && !kube.Replaces(ctx, e.client, op.approved, holder)
	})
	c := e.scoped.For(op.approved, lists.Map(others, func(csv *v1alpha1.ClusterServiceVersion) client.Object { return csv })...)
	standing := c.StandingOf(ctx, live)
	relative := lists.Find(others, op.isRelatedTo)
	switch {
	case live.GetKind() == "ServiceAccount" && (standing != kube.Own || len(others) > 0):
		return shareAccount(ctx, c, op, live, shipped, len(others) > 0)
	case standing == kube.Own:
		return update(ctx, c, op, live, shipped)
	case relative != nil && op.approved.Spec.Version.GT(relative.Spec.Version.Version):
		return update(ctx, c, op, live, shipped)
	case relative != nil, len(others) > 0 && hasContent(live, shipped):
		return join(ctx, c, op, live)
	case len(others) > 0 && e.wasGivenBefore(ctx, op, live):
		return update(ctx, c, op, live, shipped)
	case len(others) == 0 && standing == kube.Shared && (op.hasComponent(live) || live.GetNamespace() == ""):
		// An OLM wrote it without owning it, or it has lost its owner. It may be a user's, so it gets none.
		return c.Apply(ctx, fieldManager, live, shipped)
	case hasContent(live, shipped):
		return nil
	}
	return kube.NotOurs(live)
}

// isRelatedTo reports whether other is an install of the same package.
func (op *operator) isRelatedTo(other *v1alpha1.ClusterServiceVersion) bool {
	_, ok := other.Labels[kube.ComponentLabel(op.pkg, other.Namespace)]
	return ok
}

func (op *operator) hasComponent(obj client.Object) bool {
	_, ok := obj.GetLabels()[kube.ComponentLabel(op.pkg, op.approved.Namespace)]
	return ok
}

// wasGivenBefore reports whether a version that op replaces shipped live too. Labels name only one of those who did.
func (e *execution) wasGivenBefore(ctx context.Context, op *operator, live client.Object) bool {
	records := e.grants.Mentioning(ctx, kube.GVK(live).Kind, client.ObjectKeyFromObject(live))
	return slices.ContainsFunc(records, func(record *corev1.ConfigMap) bool {
		holder, _ := kube.LabelledOwner(record, v1alpha1.ClusterServiceVersionKind)
		return holder == client.ObjectKey{Namespace: op.approved.Namespace, Name: op.approved.Spec.Replaces}
	})
}

// update makes live what a first install of shipped would be, apart from what others have added to it.
func update(ctx context.Context, c kube.Client, op *operator, live, shipped *unstructured.Unstructured) error {
	want, err := withPullSecrets(shipped, live)
	if err != nil {
		return err
	}
	want.SetOwnerReferences(lists.Filter(live.GetOwnerReferences(), func(ref metav1.OwnerReference) bool {
		return ref.Kind == v1alpha1.ClusterServiceVersionKind
	}))
	kube.AddLabels(want, kube.ComponentLabels(live))
	grant.MarkOwner(want, op.approved)
	if mustRecreate(live, want) {
		return c.Recreate(ctx, live, want, client.FieldOwner(fieldManager))
	}
	return c.Apply(ctx, fieldManager, live, want)
}

// join keeps another operator's object for as long as op needs it too. For one that is cluster-scoped, op's record does that.
func join(ctx context.Context, c kube.Client, op *operator, live *unstructured.Unstructured) error {
	joined := live.DeepCopy()
	if live.GetNamespace() != "" {
		kube.AddOwner(joined, op.approved)
	}
	return c.PatchChange(ctx, live, joined)
}

// hasContent reports whether live has all that shipped says outside its metadata.
func hasContent(live, shipped *unstructured.Unstructured) bool {
	content := shipped.DeepCopy()
	delete(content.Object, "metadata")
	return kube.Satisfies(live, content)
}

// mustRecreate reports whether want changes a field that no update may, in a kind that holds no one's data.
// It goes by the fields and never by an error, which may as well be a policy's refusal.
func mustRecreate(live, want *unstructured.Unstructured) bool {
	differ := func(read func(*unstructured.Unstructured) any) bool {
		return !equality.Semantic.DeepEqual(read(live), read(want))
	}
	is := func(value string, path ...string) func(*unstructured.Unstructured) any {
		return func(obj *unstructured.Unstructured) any {
			found, _, _ := unstructured.NestedString(obj.Object, path...)
			return found == value
		}
	}
	switch kind := live.GetKind(); {
	case strings.HasSuffix(kind, "RoleBinding"):
		name, _, _ := unstructured.NestedString(want.Object, "roleRef", "name")
		return differ(is("Role", "roleRef", "kind")) || differ(is(name, "roleRef", "name"))
	case kind == "PriorityClass":
		value := func(obj *unstructured.Unstructured) any {
			number, _, _ := unstructured.NestedInt64(obj.Object, "value")
			return number
		}
		return differ(value) || differ(is(string(corev1.PreemptNever), "preemptionPolicy"))
	case kind == "Service":
		return differ(is(corev1.ClusterIPNone, "spec", "clusterIP"))
	}
	return false
}

// makeApplicable rewrites what server-side apply could not follow from one version to the next.
func makeApplicable(obj *unstructured.Unstructured, csv *v1alpha1.ClusterServiceVersion) error {
	switch obj.GetKind() {
	case "Secret":
		// The server stores stringData as data, where an apply would never withdraw it.
		plain, _, err := unstructured.NestedNullCoercingStringMap(obj.Object, "stringData")
		delete(obj.Object, "stringData")
		if len(plain) > 0 && obj.Object["data"] == nil {
			obj.Object["data"] = map[string]any{}
		}
		for key, value := range plain {
			err = errors.Join(err, unstructured.SetNestedField(obj.Object, base64.StdEncoding.EncodeToString([]byte(value)), "data", key))
		}
		return err
	case "Service":
		// Only a lone port may lack a name, and the Service in front of a webhook gains another.
		ports, _, _ := unstructured.NestedFieldNoCopy(obj.Object, "spec", "ports")
		isInFront := slices.ContainsFunc(csv.Spec.InstallStrategy.StrategySpec.DeploymentSpecs, func(d v1alpha1.StrategyDeploymentSpec) bool {
			return serving.Service(csv, d) != nil && serving.ServiceName(d.Name) == obj.GetName()
		})
		if ports, _ := ports.([]any); isInFront && len(ports) == 1 {
			if port, ok := ports[0].(map[string]any); ok && port["name"] == nil {
				port["name"] = fmt.Sprint(port["port"])
			}
		}
	}
	return nil
}
