package installplan

import (
	"context"
	"fmt"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/tools/pager"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/olmconform/olmconform/reference/internal/crdupgrade"
	"github.com/olmconform/olmconform/reference/internal/grant"
	"github.com/olmconform/olmconform/reference/internal/kube"
	"github.com/olmconform/olmconform/reference/internal/serving"
)

// applyCRD creates or safely upgrades a CRD. It uses the controller's rights even
// in a scoped plan, because OLM's docs tell admins never to give those to a tenant.
func (e *execution) applyCRD(ctx context.Context, op *operator, obj *unstructured.Unstructured) (v1alpha1.StepStatus, error) {
	wanted := &crdupgrade.CRD{}
	if err := kube.Decode(obj.Object, wanted); err != nil {
		return "", err
	}
	converts := serving.Converter(op.approved, wanted.Name) != ""
	lock := e.lockOf(wanted.Name)
	lock.RLock()
	current, err := kube.Fetch(ctx, e.client, wanted)
	lock.RUnlock()
	if apierrors.IsNotFound(err) {
		if converts {
			crdupgrade.AwaitConversion(&crdupgrade.CRD{}, wanted)
		}
		grant.MarkAlongside(wanted, client.ObjectKeyFromObject(op.approved))
		return v1alpha1.StepStatusWaitingForAPI, e.client.Create(ctx, wanted)
	}
	if err != nil {
		return "", err
	}
	if current.DeletionTimestamp != nil {
		return "", errStillGoing
	}
	next := upgraded(current, wanted, converts)
	if equality.Semantic.DeepEqual(current, next) {
		return v1alpha1.StepStatusPresent, nil
	}
	lock.Lock()
	defer lock.Unlock()
	if next, err = e.spareOthers(ctx, op, obj, current, next); err != nil {
		return "", err
	}
	if err := crdupgrade.Check(current, next, e.objectsOf(ctx, current)); err != nil {
		return "", err
	}
	if converts && !crdupgrade.HasWorkingWebhook(current) {
		crdupgrade.AwaitConversion(current, next)
	}
	return v1alpha1.StepStatusPresent, e.client.Update(ctx, current, next)
}

// upgraded returns current as a bundle wants it. Labels that name Operators
// are left to their own controller, so that a CRD which a thousand namespaces
// share is written once and not by each.
func upgraded(current, wanted *crdupgrade.CRD, converts bool) *crdupgrade.CRD {
	next := current.DeepCopy()
	next.Spec = wanted.Spec
	apiextensionsv1.SetObjectDefaults_CustomResourceDefinition(next)
	for key := range kube.ComponentLabels(wanted) {
		delete(wanted.Labels, key)
	}
	kube.Withdraw(next, kube.ComponentPrefix, grant.AlongsidePrefix)
	kube.AddLabels(next, wanted.Labels)
	kube.AddAnnotations(next, wanted.Annotations)

	// A bundle cannot know its webhook's Service and CA, so its copy would break conversion.
	if converts && crdupgrade.HasWorkingWebhook(current) {
		next.Spec.Conversion = current.Spec.Conversion
	}
	return next
}

func (e *execution) objectsOf(ctx context.Context, crd *crdupgrade.CRD) crdupgrade.EachObject {
	return func(version string, visit func(*unstructured.Unstructured) error) error {
		pages := pager.New(func(ctx context.Context, opts metav1.ListOptions) (runtime.Object, error) {
			list := &unstructured.UnstructuredList{}
			list.SetGroupVersionKind(schema.GroupVersionKind{Group: crd.Spec.Group, Version: version, Kind: crd.Spec.Names.Kind + "List"})
			return list, e.client.Live.List(ctx, list, client.Limit(opts.Limit), client.Continue(opts.Continue))
		})
		return pages.EachListItem(ctx, metav1.ListOptions{}, func(obj runtime.Object) error {
			return visit(obj.(*unstructured.Unstructured))
		})
	}
}

// awaitCRD follows a new CRD until the API server serves it.
func (e *execution) awaitCRD(ctx context.Context, op *operator, obj *unstructured.Unstructured) (v1alpha1.StepStatus, error) {
	var err error
	switch crd := kube.Cached[apiextensionsv1.CustomResourceDefinition](ctx, e.client, "", obj.GetName()); {
	case crd == nil: // It was deleted.
		_, err = e.applyCRD(ctx, op, obj)
	case apihelpers.IsCRDConditionTrue(crd, apiextensionsv1.Established):
		return v1alpha1.StepStatusCreated, nil
	case apihelpers.IsCRDConditionFalse(crd, apiextensionsv1.NamesAccepted):
		err = fmt.Errorf("its names are not accepted: %s", apihelpers.FindCRDCondition(crd, apiextensionsv1.NamesAccepted).Message)
	}
	return v1alpha1.StepStatusWaitingForAPI, err
}
