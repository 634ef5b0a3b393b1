package csv

import (
	"context"
	"fmt"
	"slices"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/olmconform/olmconform/reference/internal/certs"
	"github.com/olmconform/olmconform/reference/internal/crdupgrade"
	"github.com/olmconform/olmconform/reference/internal/kube"
	"github.com/olmconform/olmconform/reference/internal/requirement"
	"github.com/olmconform/olmconform/reference/internal/serving"
)

func cachedCRD(ctx context.Context, cache client.Reader, name string) *apiextensionsv1.CustomResourceDefinition {
	return kube.Cached[apiextensionsv1.CustomResourceDefinition](ctx, cache, "", name)
}

// speaksFor reports whether the CSV may intercept all of a CRD's objects. Any CSV can say that it owns one, so the
// CRD must have come with its plan, call it already, or be one that no plan brought and no one else converts.
func (f facts) speaksFor(crd *apiextensionsv1.CustomResourceDefinition) bool {
	isUnclaimed := crd.Labels[kube.ManagedLabel] != "true" && !crdupgrade.HasWorkingWebhook(crd)
	return slices.Contains(f.record.CRDs, crd.Name) || serving.ConvertsThrough(crd, f.csv) || isUnclaimed
}

// checkConversions stops a CSV that would convert someone else's CRD before anything is made for it.
func (i *installer) checkConversions(ctx context.Context) error {
	for _, owned := range i.csv.Spec.CustomResourceDefinitions.Owned {
		crd := cachedCRD(ctx, i.own, owned.Name)
		if crd == nil || serving.Converter(i.csv, crd.Name) == "" {
			continue
		}
		if !i.speaksFor(crd) {
			return fmt.Errorf("CRD %s %w: no InstallPlan gave it to this CSV to convert", crd.Name, kube.ErrForeign)
		}
		// Installs that own different versions of a CRD do not conflict by their APIs, yet it has one converter.
		for _, other := range kube.Originals(ctx, i.own, client.MatchingFields{requirement.ByAPI: crd.Name}) {
			if other.Namespace != i.csv.Namespace && other.Status.Phase != failed && serving.ConvertsThrough(crd, other) {
				return fmt.Errorf("the conversion of CRD %s %w: csv %s", crd.Name, kube.ErrForeign, client.ObjectKeyFromObject(other))
			}
		}
	}
	return nil
}

// registerConversion switches a conversion on once its server answers: until then, stored objects could not be read.
func (i *installer) registerConversion(ctx context.Context, webhook v1alpha1.WebhookDescription, s server) error {
	for _, name := range webhook.ConversionCRDs {
		before := cachedCRD(ctx, i.own, name)
		if before == nil || serving.Converter(i.csv, name) != webhook.GenerateName || !s.isReady && !serving.Calls(before, i.csv, s.name) {
			continue
		}
		if crdupgrade.AwaitsConversion(before) {
			var err error
			if before, err = kube.Fetch(ctx, i.own, before); err != nil { // The cache has no schemas.
				return err
			}
		}
		crd := before.DeepCopy()
		crdupgrade.StartConversion(crd, serving.Conversion(i.csv.Namespace, webhook, s.certificate.Data[certs.CAKey]))
		if err := i.scoped.PatchChange(ctx, before, crd); err != nil {
			return err
		}
	}
	return nil
}

// resetConversions keeps CRDs from calling a webhook that is going, which would make their objects unreadable.
func (r reconciler) resetConversions(ctx context.Context, csv *clusterServiceVersion) error {
	neighbours := kube.Originals(ctx, r.client, client.InNamespace(csv.Namespace))
	for _, owned := range csv.Spec.CustomResourceDefinitions.Owned {
		inherits := func(other *clusterServiceVersion) bool {
			return other.DeletionTimestamp == nil && serving.Converter(other, owned.Name) != ""
		}
		before := cachedCRD(ctx, r.client, owned.Name)
		if before == nil || serving.Converter(csv, owned.Name) == "" || !serving.ConvertsThrough(before, csv) {
			continue
		}
		if slices.ContainsFunc(neighbours, inherits) {
			continue
		}
		crd := before.DeepCopy()
		crd.Spec.Conversion = &apiextensionsv1.CustomResourceConversion{Strategy: apiextensionsv1.NoneConverter}
		if err := r.client.PatchChange(ctx, before, crd); client.IgnoreNotFound(err) != nil {
			return err
		}
	}
	return nil
}
