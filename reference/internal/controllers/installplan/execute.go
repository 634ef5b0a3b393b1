package installplan

import (
	"context"
	"errors"
	"fmt"
	"slices"

	operatorsv1 "github.com/operator-framework/api/pkg/operators/v1"
	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/olmconform/olmconform/reference/internal/grant"
	"github.com/olmconform/olmconform/reference/internal/kube"
	"github.com/olmconform/olmconform/reference/internal/membership"
	"github.com/olmconform/olmconform/reference/internal/metrics"
	"github.com/olmconform/olmconform/reference/internal/plansteps"
)

var errStillGoing = errors.New("an earlier one is still being deleted")

// execution is one pass over a plan's steps. Every step can be done twice, so a
// pass may be cut short anywhere.
type execution struct {
	*reconciler
	plan    *v1alpha1.InstallPlan
	group   *operatorsv1.OperatorGroup
	account string
	// scoped writes with the rights that the plan runs with.
	scoped kube.Client
	// objects has the object of each step.
	objects []*unstructured.Unstructured
	// operators are the plan's CSVs, by name.
	operators map[string]*operator
}

// operator is a CSV of the plan and what it is given.
type operator struct {
	// approved is the CSV as planned. It gains a UID once it exists.
	approved *v1alpha1.ClusterServiceVersion
	// pkg is empty in a plan made by hand.
	pkg    string
	labels map[string]string
}

// execute does the steps that are still to do, in order, and stops at the first that fails.
func (r *reconciler) execute(ctx context.Context, plan *v1alpha1.InstallPlan, group *operatorsv1.OperatorGroup) error {
	e, err := r.newExecution(ctx, plan, group)
	if err != nil {
		return err
	}
	if err := e.checkAdmission(ctx); err != nil {
		return err
	}
	for i, step := range plan.Status.Plan {
		stepCtx := kube.OnWarning(ctx, func(text string) {
			metrics.PlanWarnings.Inc()
			note := fmt.Sprintf("%s %s: %.700s", step.Resource.Kind, step.Resource.Name, text)
			r.client.Events.Eventf(plan, e.objects[i], corev1.EventTypeWarning, "AppliedWithWarnings", "Apply", "%s", note)
		})
		status, err := e.do(stepCtx, step, e.objects[i].DeepCopy())
		if err != nil {
			return fmt.Errorf("%s %s: %w", e.objects[i].GetKind(), step.Resource.Name, err)
		}
		step.Status = status
	}
	for _, op := range e.operators {
		if err := e.record(ctx, op, true); err != nil {
			return err
		}
	}
	return nil
}

func (r *reconciler) newExecution(ctx context.Context, plan *v1alpha1.InstallPlan, group *operatorsv1.OperatorGroup) (*execution, error) {
	e := &execution{reconciler: r, plan: plan, group: group, operators: map[string]*operator{}}
	if ref := plan.Status.AttenuatedServiceAccountRef; ref != nil {
		e.account = ref.Name
	}
	var err error
	if e.scoped, err = r.client.As(plan.Namespace, e.account); err != nil {
		return nil, err
	}
	e.objects, err = plansteps.Load(plan, func(key client.ObjectKey) (*corev1.ConfigMap, error) {
		configMap := &corev1.ConfigMap{}
		return configMap, r.client.Get(ctx, key, configMap)
	})
	if err != nil {
		return nil, err
	}
	targets := plansteps.TargetsOf(plan)
	for i, obj := range e.objects {
		if err := e.place(obj); err != nil {
			if errors.Is(err, errUnsupported) {
				plan.Status.Plan[i].Status = v1alpha1.StepStatusUnsupportedResource
			}
			return nil, fmt.Errorf("%s %s: %w", obj.GetKind(), obj.GetName(), err)
		}
		if obj.GetKind() != v1alpha1.ClusterServiceVersionKind {
			continue
		}
		op := &operator{approved: &v1alpha1.ClusterServiceVersion{}, labels: map[string]string{kube.ManagedLabel: "true"}}
		if op.pkg = targets.PackageOf(obj.GetName()); op.pkg != "" {
			op.labels = kube.Merge(op.labels, kube.PackageComponent(op.pkg, plan.Namespace))
		}
		if err := kube.Decode(obj.Object, op.approved); err != nil {
			return nil, fmt.Errorf("%s %s: %w", obj.GetKind(), obj.GetName(), err)
		}
		e.operators[obj.GetName()] = op
	}
	return e, nil
}

// checkAdmission keeps a plan from changing CRDs, which is done with the
// controller's rights, for an operator that its account may not install.
func (e *execution) checkAdmission(ctx context.Context) error {
	changesCRDs := slices.ContainsFunc(e.plan.Status.Plan, func(step *v1alpha1.Step) bool {
		return step.Resource.Kind == kube.CRDKind && !isDone(step)
	})
	if e.account == "" || !changesCRDs {
		return nil
	}
	for _, obj := range e.objects {
		if obj.GetKind() == v1alpha1.ClusterServiceVersionKind {
			if err := e.scoped.CheckCreate(ctx, obj); err != nil {
				return fmt.Errorf("%s %s: %w", obj.GetKind(), obj.GetName(), err)
			}
		}
	}
	return nil
}

func (e *execution) do(ctx context.Context, step *v1alpha1.Step, obj *unstructured.Unstructured) (v1alpha1.StepStatus, error) {
	op := e.operators[step.Resolving]
	if op == nil {
		return "", fmt.Errorf("the plan has no ClusterServiceVersion named %q for it", step.Resolving)
	}
	kube.AddLabels(obj, op.labels)
	switch kind := obj.GetKind(); {
	case kind == v1alpha1.ClusterServiceVersionKind:
		return e.applyCSV(ctx, step, op, obj)
	case isDone(step):
		return step.Status, nil
	case kind == kube.CRDKind && step.Status == v1alpha1.StepStatusWaitingForAPI:
		return e.awaitCRD(ctx, op, obj)
	case kind == kube.CRDKind:
		return e.applyCRD(ctx, op, obj)
	case kind == v1alpha1.SubscriptionKind:
		kube.AddAnnotations(obj, map[string]string{plansteps.GeneratedByAnnotation: e.plan.Name})
		if err := e.scoped.Create(ctx, obj); !apierrors.IsAlreadyExists(err) {
			return v1alpha1.StepStatusCreated, err
		}
		return v1alpha1.StepStatusPresent, nil
	}
	return e.apply(ctx, op, obj)
}

// applyCSV creates a CSV unless it exists, and learns its UID, which later steps need.
func (e *execution) applyCSV(
	ctx context.Context, step *v1alpha1.Step, op *operator, obj *unstructured.Unstructured,
) (v1alpha1.StepStatus, error) {
	if isDone(step) {
		// A CSV that was deleted meanwhile is made again, with all that it owned.
		made := &metav1.PartialObjectMetadata{TypeMeta: op.approved.TypeMeta}
		if err := e.client.Live.Get(ctx, client.ObjectKeyFromObject(obj), made); !apierrors.IsNotFound(err) && !kube.IsCopy(made) {
			op.approved.UID = made.UID
			return step.Status, err
		}
		e.redo(step.Resolving)
	}
	status := v1alpha1.StepStatusCreated
	existing := &metav1.PartialObjectMetadata{TypeMeta: op.approved.TypeMeta}
	// These save the CSV's controller a write.
	controllerutil.AddFinalizer(obj, kube.CSVFinalizer)
	membership.AnnotateTargets(obj, e.group)
	err := e.scoped.Create(ctx, obj)
	op.approved.UID = obj.GetUID()
	if apierrors.IsAlreadyExists(err) {
		status, err = v1alpha1.StepStatusPresent, e.client.Live.Get(ctx, client.ObjectKeyFromObject(obj), existing)
		op.approved.UID = existing.UID
	}
	switch {
	case err != nil:
		return "", err
	case existing.DeletionTimestamp != nil:
		return "", errStillGoing
	case kube.IsCopy(existing):
		existing.TypeMeta = op.approved.TypeMeta
		if err := kube.Remove(ctx, e.client, existing); err != nil {
			return "", err
		}
		return e.applyCSV(ctx, step, op, obj) // At once: by the next pass, the copy would be back.
	}
	return status, e.record(ctx, op, false)
}

func (e *execution) redo(csvName string) {
	for _, step := range e.plan.Status.Plan {
		if step.Resolving == csvName && step.Resource.Kind != kube.CRDKind {
			step.Status = v1alpha1.StepStatusUnknown
		}
	}
}

// recordOf returns all that the plan gives to op.
func (e *execution) recordOf(op *operator) (grant.Record, error) {
	spec := op.approved.Spec
	record := grant.Record{AppliedAs: e.account, APIServices: spec.APIServiceDefinitions.Owned, Webhooks: spec.WebhookDefinitions}
	for i, step := range e.plan.Status.Plan {
		if step.Resolving == op.approved.Name {
			if err := record.Add(e.objects[i]); err != nil {
				return record, err
			}
		}
	}
	return record, nil
}

// record notes what op is given. Cluster-scoped objects are noted before they exist, so that none can be
// orphaned, and so are the webhooks and APIs that the CSV waits to have approved. Rights are noted once all are granted.
func (e *execution) record(ctx context.Context, op *operator, granted bool) error {
	record, err := e.recordOf(op)
	if err != nil {
		return err
	}
	if !granted {
		known, err := e.grants.Get(ctx, op.approved)
		if err != nil || known.UID != "" || len(record.ClusterScoped) == 0 && !op.approved.HasCAResources() {
			return err
		}
		record.Rights = grant.Rights{}
	}
	if equality.Semantic.DeepEqual(record, grant.Record{AppliedAs: e.account}) {
		return nil // There is nothing to restore or to take back.
	}
	return e.grants.Put(ctx, op.approved, record)
}

func isDone(step *v1alpha1.Step) bool {
	return step.Status == v1alpha1.StepStatusCreated || step.Status == v1alpha1.StepStatusPresent
}
