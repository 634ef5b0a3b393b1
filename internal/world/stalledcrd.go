package world

import (
	"context"
	"time"

	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/olmconform/olmconform/internal/world/observe"
)

const (
	stalledCRDInterval = time.Second
	wokenAnnotation    = "olmconform.io/woken"
)

// wakeIfStalled gets a CRD's deletion going again. The API server's first attempt fails if nobody
// has read the CRD's objects yet. Its retry can then meet a conflict with its own report of that
// failure, after which it waits five minutes unless something else about the CRD changes
// (apiextensions-apiserver, pkg/controller/finalizer).
func wakeIfStalled(ctx context.Context, c client.Client, crd *apiextensionsv1.CustomResourceDefinition) error {
	terminating := apihelpers.FindCRDCondition(crd, apiextensionsv1.Terminating)
	if terminating == nil || terminating.Reason != "InstanceDeletionFailed" {
		return nil
	}
	woken := crd.DeepCopy()
	metav1.SetMetaDataAnnotation(&woken.ObjectMeta, wokenAnnotation, crd.ResourceVersion)
	return client.IgnoreNotFound(c.Patch(ctx, woken, client.MergeFrom(crd)))
}

func (w *World) wakeStalledCRDs(ctx context.Context) {
	for _, crd := range observe.All[*apiextensionsv1.CustomResourceDefinition](w.View()) {
		if madeFor(crd, w.ID) {
			_ = wakeIfStalled(ctx, w.Client, crd) // It is tried again, and the wait for the CRD reports a failure.
		}
	}
}
