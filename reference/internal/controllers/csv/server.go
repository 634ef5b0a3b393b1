package csv

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	apiregistrationv1 "k8s.io/kube-aggregator/pkg/apis/apiregistration/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/olmconform/olmconform/reference/internal/access"
	"github.com/olmconform/olmconform/reference/internal/certs"
	"github.com/olmconform/olmconform/reference/internal/deployment"
	"github.com/olmconform/olmconform/reference/internal/kube"
	"github.com/olmconform/olmconform/reference/internal/requirement"
	"github.com/olmconform/olmconform/reference/internal/serving"
)

// checkAPIServices stops a CSV that claims someone else's API before anything is made for it.
func (i *installer) checkAPIServices(ctx context.Context) error {
	for _, api := range i.csv.Spec.APIServiceDefinitions.Owned {
		if live := kube.Cached[apiregistrationv1.APIService](ctx, i.own, "", api.GetName()); live != nil {
			if err := i.checkOwner(ctx, live); err != nil {
				return err
			}
		}
	}
	return nil
}

// prepareServer gives a Deployment that serves webhooks or APIs its Service,
// rights and certificate. It returns the certificate's Secret, or nil for any other Deployment.
func (i *installer) prepareServer(ctx context.Context, entry v1alpha1.StrategyDeploymentSpec) (*corev1.Secret, error) {
	service := serving.Service(i.csv, entry)
	if service == nil {
		return nil, nil
	}
	if err := i.apply(ctx, service); err != nil {
		return nil, err
	}
	if err := i.grant(ctx, access.ForServer(i.csv, i.record, entry)); err != nil {
		return nil, err
	}

	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: i.csv.Namespace, Name: serving.SecretName(entry.Name)}}
	var term certs.Term
	err := i.ensure(ctx, secret, func() (err error) {
		old := secret.Data
		term, err = certs.Refresh(secret, service.Name, time.Now())
		i.rollout.rotated = i.rollout.rotated || (old != nil && !equality.Semantic.DeepEqual(old, secret.Data))
		return err
	})
	if status := &i.csv.Status; status.CertsRotateAt == nil || term.RotateAt.Before(status.CertsRotateAt.Time) {
		status.CertsLastUpdated, status.CertsRotateAt = &metav1.Time{Time: term.Issued}, &metav1.Time{Time: term.RotateAt}
	}
	return secret, err
}

// registerServer tells the API server of the webhooks and APIs that the named Deployment serves.
func (i *installer) registerServer(ctx context.Context, name string, certificate *corev1.Secret) error {
	for _, webhook := range i.csv.Spec.WebhookDefinitions {
		if webhook.DeploymentName == name {
			if err := i.registerWebhook(ctx, webhook, certificate.Data[certs.CAKey]); err != nil {
				return err
			}
		}
	}
	for _, api := range i.csv.GetOwnedAPIServiceDescriptions() {
		if api.DeploymentName == name {
			if err := i.registerAPI(ctx, api, certificate.Data[certs.CAKey]); err != nil {
				return err
			}
		}
	}
	return nil
}

func (i *installer) registerWebhook(ctx context.Context, webhook v1alpha1.WebhookDescription, caBundle []byte) error {
	if webhook.Type == v1alpha1.ConversionWebhook {
		return i.registerConversion(ctx, webhook, caBundle)
	}
	targets, err := i.group.NamespaceLabelSelector()
	if err != nil {
		return err
	}
	webhook.Rules = serving.Confine(i.csv, webhook.Rules, i.record.Webhooks)
	return i.apply(ctx, serving.Admission(i.csv.Namespace, webhook, targets, caBundle))
}

func (i *installer) registerAPI(ctx context.Context, api v1alpha1.APIServiceDescription, caBundle []byte) error {
	want := serving.APIService(api, i.csv.Namespace, serving.ServiceName(api.DeploymentName), caBundle)
	if config := subscriptionOf(i.csv, kube.ListCached(ctx, i.own, &v1alpha1.Subscription{}, client.InNamespace(i.csv.Namespace))).Spec.Config; config != nil {
		want.Annotations = config.Annotations
	}
	if !requirement.IsAvailable(kube.Cached[apiregistrationv1.APIService](ctx, i.own, "", want.Name)) {
		unavailable := deployment.Health{State: deployment.Unavailable, Message: fmt.Sprintf("waiting for APIService %s to become available", want.Name)}
		// Behind a Deployment that is not ready, this is no news.
		i.rollout.health = cmp.Or(i.rollout.health, unavailable)
	}
	return i.apply(ctx, want)
}

func (i *installer) registerConversion(ctx context.Context, webhook v1alpha1.WebhookDescription, caBundle []byte) error {
	for _, name := range webhook.ConversionCRDs {
		crd := kube.Cached[apiextensionsv1.CustomResourceDefinition](ctx, i.own, "", name)
		if crd == nil || serving.Converter(i.csv, name) != webhook.GenerateName {
			continue
		}
		// Installs that own different versions of a CRD do not conflict by their APIs, yet it has one converter.
		for _, other := range kube.Originals(ctx, i.own, client.MatchingFields{requirement.ByAPI: name}) {
			if other.Namespace != i.csv.Namespace && other.Status.Phase != failed && serving.ConvertsThrough(crd, other) {
				return fmt.Errorf("the conversion of CRD %s %w: csv %s", name, kube.ErrForeign, client.ObjectKeyFromObject(other))
			}
		}
		if err := setConversion(ctx, i.scoped, crd, serving.Conversion(i.csv.Namespace, webhook, caBundle)); err != nil {
			return err
		}
	}
	return nil
}

func setConversion(ctx context.Context, c kube.Client, before *apiextensionsv1.CustomResourceDefinition, conversion *apiextensionsv1.CustomResourceConversion) error {
	crd := before.DeepCopy()
	crd.Spec.Conversion = conversion
	return c.PatchChange(ctx, before, crd)
}
