package csv

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	apiregistrationv1 "k8s.io/kube-aggregator/pkg/apis/apiregistration/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/olmconform/olmconform/reference/internal/access"
	"github.com/olmconform/olmconform/reference/internal/certs"
	"github.com/olmconform/olmconform/reference/internal/deployment"
	"github.com/olmconform/olmconform/reference/internal/kube"
	"github.com/olmconform/olmconform/reference/internal/lists"
	"github.com/olmconform/olmconform/reference/internal/requirement"
	"github.com/olmconform/olmconform/reference/internal/serving"
)

// server is a Deployment that serves webhooks or APIs.
type server struct {
	name        string
	certificate *corev1.Secret
	isReady     bool
}

// checkAPIServices stops a CSV that claims someone else's API before anything is made for it. Without a plan's
// approval that includes a new version of a group that the cluster serves, which clients would come to prefer.
func (i *installer) checkAPIServices(ctx context.Context) error {
	isForeign := func(live *apiregistrationv1.APIService) bool { return i.own.StandingOf(ctx, live) == kube.Foreign }
	for _, api := range i.csv.Spec.APIServiceDefinitions.Owned {
		live := kube.Cached[apiregistrationv1.APIService](ctx, i.own, "", api.GetName())
		if live != nil && isForeign(live) {
			return kube.NotOurs(live)
		}
		isApproved := slices.ContainsFunc(i.record.APIServices, func(a v1alpha1.APIServiceDescription) bool { return a.Group == api.Group })
		if live != nil || isApproved {
			continue
		}
		served := lists.Filter(kube.ListCached(ctx, i.own, &apiregistrationv1.APIService{}), func(other *apiregistrationv1.APIService) bool {
			return other.Spec.Group == api.Group && isForeign(other)
		})
		if len(served) > 0 {
			return fmt.Errorf("API group %q %w", api.Group, kube.ErrForeign)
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
	serving.KeepPortNames(service, kube.Cached[corev1.Service](ctx, i.own, service.Namespace, service.Name))
	if err := i.apply(ctx, service); err != nil {
		return nil, err
	}
	if err := i.grant(ctx, access.ForServer(i.csv, i.record, entry)); err != nil {
		return nil, err
	}

	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: i.csv.Namespace, Name: serving.SecretName(entry.Name)}}
	var term certs.Term
	err := i.scoped.Ensure(ctx, secret, func() (err error) {
		i.claim(secret)
		old := secret.Data
		term, err = certs.Refresh(secret, service.Name, time.Now())
		i.rollout.rotated = i.rollout.rotated || (old != nil && !equality.Semantic.DeepEqual(old, secret.Data))
		return err
	})
	if err != nil {
		return nil, err
	}
	if status := &i.csv.Status; status.CertsRotateAt == nil || term.RotateAt.Before(status.CertsRotateAt.Time) {
		status.CertsLastUpdated, status.CertsRotateAt = &metav1.Time{Time: term.Issued}, &metav1.Time{Time: term.RotateAt}
	}
	return secret, nil
}

// registerServer tells the API server of the webhooks and APIs that a Deployment serves.
func (i *installer) registerServer(ctx context.Context, s server) error {
	for _, webhook := range i.csv.Spec.WebhookDefinitions {
		if webhook.DeploymentName == s.name {
			if err := i.registerWebhook(ctx, webhook, s); err != nil {
				return err
			}
		}
	}
	for _, api := range i.csv.GetOwnedAPIServiceDescriptions() {
		if api.DeploymentName == s.name {
			if err := i.registerAPI(ctx, api, s.certificate.Data[certs.CAKey]); err != nil {
				return err
			}
		}
	}
	return nil
}

func (i *installer) registerWebhook(ctx context.Context, webhook v1alpha1.WebhookDescription, s server) error {
	if webhook.Type == v1alpha1.ConversionWebhook {
		return i.registerConversion(ctx, webhook, s)
	}
	targets, err := i.group.NamespaceLabelSelector()
	if err != nil {
		return err
	}
	var ownGroups []string
	for _, owned := range i.csv.Spec.CustomResourceDefinitions.Owned {
		if crd := cachedCRD(ctx, i.own, owned.Name); crd != nil && i.speaksFor(crd) {
			ownGroups = append(ownGroups, crd.Spec.Group)
		}
	}
	webhook.Rules = serving.Confine(webhook.Rules, ownGroups, i.record.Webhooks)
	want := serving.Admission(i.csv.Namespace, webhook, targets, s.certificate.Data[certs.CAKey])
	if existing := i.configurationFor(ctx, want); existing != nil {
		want.SetName(existing.GetName())
	}
	return i.apply(ctx, want)
}

// configurationFor returns the configuration that the operator has for want's webhook already, whatever another OLM named it.
func (i *installer) configurationFor(ctx context.Context, want client.Object) client.Object {
	for _, csv := range append([]*clusterServiceVersion{i.csv}, i.ancestors...) {
		existing := lists.Filter(labelledFor(ctx, i.own, csv, []client.Object{want}), func(config client.Object) bool {
			return serving.AreForSameWebhook(config, want)
		})
		if len(existing) > 0 {
			return slices.MinFunc(existing, kube.ByName)
		}
	}
	return nil
}

func (i *installer) registerAPI(ctx context.Context, api v1alpha1.APIServiceDescription, caBundle []byte) error {
	want := serving.APIService(api, i.csv.Namespace, serving.ServiceName(api.DeploymentName), caBundle)
	if config := i.cachedSubscription(ctx).Spec.Config; config != nil {
		want.Annotations = config.Annotations
	}
	if !requirement.IsAvailable(kube.Cached[apiregistrationv1.APIService](ctx, i.own, "", want.Name)) {
		message := fmt.Sprintf("waiting for APIService %s to become available", want.Name)
		// Behind a Deployment that is not ready, this is no news.
		i.rollout.health = cmp.Or(i.rollout.health, deployment.Health{State: deployment.Unavailable, Message: message})
	}
	return i.apply(ctx, want)
}
