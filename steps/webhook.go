package steps

import (
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/client-go/util/cert"
	apiregistrationv1 "k8s.io/kube-aggregator/pkg/apis/apiregistration/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/olmconform/olmconform/fixtures/fixtureoperator"
	"github.com/olmconform/olmconform/internal/world"
	"github.com/olmconform/olmconform/internal/world/observe"
)

var webhookSentences = topic{"Webhooks and certificates", []sentence{
	{"the (validating|mutating) webhook of {name} (intercepts|ignores) requests in {name}",
		`the validating webhook of "lantern" intercepts requests in "north"`,
		"Sends a dry-run request there, which the operator's pod refuses or marks.", (*scene).intercepts},
	{"{object} calls the Service {name} on port {number}",
		`the validating webhook of "lantern" calls the Service "lantern-service" on port 443`, "And the Service has that port.",
		(*scene).callsService},
	{"{object} trusts the certificate in {object}[, (which can only serve)]",
		`the validating webhook of "lantern" trusts the certificate in the Secret "lantern-service-cert"`,
		"For a webhook or an APIService: the certificate is valid now, for the Service's name, under the caBundle. " +
			"With `which can only serve`, it and its authority have a common name, and no use but their own.", (*scene).trusts},
	{"the certificate in {object} expires", `the certificate in the Secret "lantern-service-cert" expires`,
		"Puts an expired one in its place.", (*scene).expire},
}}

// probeLabel confines a fixture's webhooks to the suite's own requests, so that a broken one harms nothing.
const probeLabel = "olmconform.io/probe"

func webhookName(webhookType, pkg string) string {
	return webhookType + "." + pkg + ".test"
}

func addWebhook(d *draft, webhookType string) error {
	webhook := v1alpha1.WebhookDescription{
		GenerateName: webhookName(webhookType, d.Package), DeploymentName: d.Strategy().DeploymentSpecs[0].Name,
		ContainerPort: 443, TargetPort: new(intstr.FromInt32(fixtureoperator.WebhookPort)),
		AdmissionReviewVersions: []string{"v1"}, SideEffects: new(admissionv1.SideEffectClassNone), FailurePolicy: new(admissionv1.Fail),
		ObjectSelector: &metav1.LabelSelector{MatchLabels: map[string]string{probeLabel: d.Package}},
		Rules:          webhookRules("configmaps"),
	}
	switch webhookType {
	case "validating":
		webhook.Type, webhook.WebhookPath = v1alpha1.ValidatingAdmissionWebhook, new("/validate")
	case "mutating":
		webhook.Type, webhook.WebhookPath = v1alpha1.MutatingAdmissionWebhook, new("/mutate")
	case "conversion":
		webhook.Type, webhook.WebhookPath, webhook.Rules = v1alpha1.ConversionWebhook, new("/convert"), nil
		for _, api := range slices.Concat(d.CSV.Spec.CustomResourceDefinitions.Owned, d.CSV.Spec.CustomResourceDefinitions.Required) {
			webhook.ConversionCRDs = append(webhook.ConversionCRDs, api.Name)
		}
	}
	d.CSV.Spec.WebhookDefinitions = append(d.CSV.Spec.WebhookDefinitions, webhook)
	return oneOf(webhookType, "validating", "mutating", "conversion")
}

func setWebhookRules(d *draft, value string) {
	for i := range d.CSV.Spec.WebhookDefinitions {
		d.CSV.Spec.WebhookDefinitions[i].Rules = webhookRules(value)
	}
}

func webhookRules(value string) []admissionv1.RuleWithOperations {
	return mapItems(value, func(item, _ string) admissionv1.RuleWithOperations {
		resource, group, _ := strings.Cut(item, ".")
		return admissionv1.RuleWithOperations{
			Operations: []admissionv1.OperationType{admissionv1.Create},
			Rule:       admissionv1.Rule{APIGroups: []string{group}, APIVersions: []string{"*"}, Resources: []string{resource}},
		}
	})
}

func (s *scene) intercepts(webhookType, pkg, how, alias string) world.Probe {
	name := webhookName(webhookType, s.packageName(pkg))
	return func(ctx context.Context) error {
		probe := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{
			Namespace: s.NamespaceName(alias), Name: "probe", Labels: map[string]string{probeLabel: s.packageName(pkg)},
		}}
		if webhookType == "validating" {
			probe.Labels[fixtureoperator.DenyLabel] = "true"
		}
		err := s.Client.Create(ctx, probe, client.DryRunAll)
		// The API server words a webhook's refusal this way, and a failure to reach it otherwise.
		refused := err != nil && strings.Contains(err.Error(), fmt.Sprintf("admission webhook %q denied the request", name))
		marked := webhookType == "mutating" && probe.Annotations[fixtureoperator.MutatedAnnotation] != ""
		wanted := fmt.Sprintf("that the webhook %s %s a request in %q", name, how, alias)
		switch intercepted := refused || marked; {
		case err != nil && !refused:
			return mismatch(wanted, "%v", err)
		case intercepted != (how == "intercepts"):
			return mismatch(wanted, "intercepted=%t", intercepted)
		}
		return nil
	}
}

// endpoint is where the API server sends the calls of a webhook or an API service.
type endpoint struct {
	namespace, service string
	port               *int32
	caBundle           []byte
}

func endpointOf(object client.Object) (endpoint, error) {
	var configs []admissionv1.WebhookClientConfig
	switch o := object.(type) {
	case *admissionv1.ValidatingWebhookConfiguration:
		for _, webhook := range o.Webhooks {
			configs = append(configs, webhook.ClientConfig)
		}
	case *admissionv1.MutatingWebhookConfiguration:
		for _, webhook := range o.Webhooks {
			configs = append(configs, webhook.ClientConfig)
		}
	case *apiregistrationv1.APIService:
		if service := o.Spec.Service; service != nil {
			return endpoint{service.Namespace, service.Name, service.Port, o.Spec.CABundle}, nil
		}
	}
	if len(configs) != 1 || configs[0].Service == nil {
		return endpoint{}, errors.New("it does not call exactly one Service")
	}
	return endpoint{configs[0].Service.Namespace, configs[0].Service.Name, configs[0].Service.Port, configs[0].CABundle}, nil
}

func (s *scene) callsService(ref objectRef, service string, port int) world.Check {
	calls := each(s, ref, fmt.Sprintf("to call %s:%d", service, port), func(_ observe.View, object client.Object) string {
		e, err := endpointOf(object)
		if err != nil {
			return err.Error()
		}
		// The API server fills in an absent port.
		if e.namespace != s.NamespaceName("") || s.Plain(e.service) != service || int(*e.port) != port {
			return fmt.Sprintf("it calls %s/%s:%d", e.namespace, e.service, *e.port)
		}
		return ""
	})
	wanted := fmt.Sprintf("to have the port %d", port)
	return all(calls, each(s, named("Service", service, ""), wanted, func(_ observe.View, found *corev1.Service) string {
		if slices.ContainsFunc(found.Spec.Ports, func(p corev1.ServicePort) bool { return int(p.Port) == port }) {
			return ""
		}
		return fmt.Sprintf("the ports %v", found.Spec.Ports)
	}))
}

func (s *scene) trusts(ref, secret objectRef, onlyServes string) world.Check {
	return each(s, ref, "to trust the certificate in "+secret.text, func(view observe.View, object client.Object) string {
		e, err := endpointOf(object)
		if err == nil {
			err = each(s, secret, "to hold it", func(_ observe.View, found *corev1.Secret) string {
				chain, err := e.verify(found.Data[corev1.TLSCertKey])
				if err != nil {
					return err.Error()
				}
				if onlyServes != "" {
					return otherUse(chain[0], chain[len(chain)-1])
				}
				return ""
			})(view)
		}
		if mismatch, ok := errors.AsType[*world.Mismatch](err); ok {
			return mismatch.Seen
		} else if err != nil {
			return err.Error()
		}
		return ""
	})
}

// verify returns the chain from the certificate to its authority.
func (e endpoint) verify(certificate []byte) ([]*x509.Certificate, error) {
	roots, err := cert.NewPoolFromBytes(e.caBundle)
	if err != nil {
		return nil, fmt.Errorf("the caBundle: %w", err)
	}
	presented, err := cert.ParseCertsPEM(certificate)
	if err != nil {
		return nil, err
	}
	// A certificate made this second is valid, even by a cluster whose clock is a little ahead.
	soon := time.Now().Add(time.Minute)
	chains, err := presented[0].Verify(x509.VerifyOptions{Roots: roots, DNSName: e.service + "." + e.namespace + ".svc", CurrentTime: soon})
	if err != nil {
		return nil, err
	}
	return chains[0], nil
}

// otherUse describes what a certificate or its authority is good for, beyond serving and signing.
func otherUse(served, authority *x509.Certificate) string {
	switch {
	case served.Subject.CommonName == "" || authority.Subject.CommonName == "":
		return "a certificate without a common name"
	case served.KeyUsage&x509.KeyUsageCertSign != 0:
		return "a certificate that may sign others"
	case !slices.Equal(served.ExtKeyUsage, []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth}):
		return "a certificate that is not for servers alone"
	case slices.Contains(authority.ExtKeyUsage, x509.ExtKeyUsageClientAuth):
		return "an authority that may pass for a client"
	}
	return ""
}

func (s *scene) expire(ctx context.Context, ref objectRef) error {
	// It is valid from an hour ago.
	expired := cert.SelfSignedCertKeyOptions{Host: "expired.test", MaxAge: time.Minute}
	certificate, key, err := cert.GenerateSelfSignedCertKeyWithOptions(expired)
	if err != nil {
		return err
	}
	return change(ctx, s, ref, func(secret *corev1.Secret) error {
		if secret.Type != corev1.SecretTypeTLS {
			return fmt.Errorf("%s holds no certificate", ref)
		}
		secret.Data[corev1.TLSCertKey], secret.Data[corev1.TLSPrivateKeyKey] = certificate, key
		return nil
	})
}
