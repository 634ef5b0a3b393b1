package serving

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	"github.com/stretchr/testify/require"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/validation"
	"pgregory.net/rapid"
	"sigs.k8s.io/yaml"

	"github.com/olmconform/olmconform/reference/internal/kube/kubetest"
)

func parse[T any](t *testing.T, text string) T {
	t.Helper()
	var value T
	if err := yaml.UnmarshalStrict([]byte(text), &value); err != nil {
		t.Fatal(err)
	}
	return value
}

func csvWith(t *testing.T, spec string) *v1alpha1.ClusterServiceVersion {
	return parse[*v1alpha1.ClusterServiceVersion](t, `{spec: {
  install: {spec: {deployments: [{name: my.op, spec: {selector: {matchLabels: {app: op}}}}]}},
  customresourcedefinitions: {owned: [{name: lamps.example.com}]}, `+spec+`}}`)
}

func TestValidateWebhooks(t *testing.T) {
	rule := func(rule string) string {
		return `webhookdefinitions: [{deploymentName: my.op, rules: [` + rule + `]}]`
	}
	converts := func(crds string) string {
		return `webhookdefinitions: [{deploymentName: my.op, type: ConversionWebhook, conversionCRDs: [` + crds + `]}]`
	}
	for _, c := range []struct{ spec, want string }{
		{rule(`{apiGroups: [""], resources: ["*"]}`), ""},
		{rule(`{apiGroups: ["*"]}`), "all groups"},
		{rule(`{apiGroups: [operators.coreos.com]}`), "OLM group"},
		{rule(`{apiGroups: [admissionregistration.k8s.io], resources: ["*/*"]}`), "webhook configurations"},
		{rule(`{apiGroups: [admissionregistration.k8s.io], resources: [mutatingwebhookconfigurations]}`), "webhook configurations"},
		{`webhookdefinitions: [{generateName: a, deploymentName: my.op}, {generateName: a}]`, "two webhooks"},
		{`webhookdefinitions: [{deploymentName: absent}]`, "no deployment"},
		{converts("lamps.example.com"), ""},
		{converts(""), "empty"},
		{converts("others.example.com"), "does not own"},
		{converts("lamps.example.com") + `, installModes: [{type: OwnNamespace, supported: true}]`, "only AllNamespaces"},
	} {
		err := ValidateWebhooks(csvWith(t, c.spec))
		if (err == nil) != (c.want == "") || (err != nil && !strings.Contains(err.Error(), c.want)) {
			t.Errorf("%s: got %v, want %q", c.spec, err, c.want)
		}
	}
}

func TestService(t *testing.T) {
	csv := csvWith(t, `
  webhookdefinitions: [{deploymentName: my.op, targetPort: https}, {deploymentName: my.op, containerPort: 443},
    {deploymentName: other, containerPort: 1}],
  apiservicedefinitions: {owned: [{deploymentName: my.op, containerPort: 8443}]}`)
	want := parse[*corev1.Service](t, `
metadata: {name: my-op-service}
spec:
  selector: {app: op}
  ports: [{name: "443", protocol: TCP, port: 443, targetPort: https}, {name: "8443", protocol: TCP, port: 8443, targetPort: 8443}]`)
	if diff := cmp.Diff(want, Service(csv, csv.Spec.InstallStrategy.StrategySpec.DeploymentSpecs[0])); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
	if got := Service(csv, v1alpha1.StrategyDeploymentSpec{Name: "uncalled"}); got != nil {
		t.Errorf("a Deployment that nothing calls got %v", got)
	}
}

func TestAdmissionNameFollowsNamespaceNotContent(t *testing.T) {
	webhook := v1alpha1.WebhookDescription{GenerateName: "v.example.com"}
	first, elsewhere := Admission("a", webhook, nil, nil), Admission("b", webhook, nil, nil)
	webhook.TimeoutSeconds = new(int32(3))
	edited := Admission("a", webhook, nil, nil)
	if first.GetName() == elsewhere.GetName() || first.GetName() != edited.GetName() {
		t.Errorf("names are %s, elsewhere %s, edited %s", first.GetName(), elsewhere.GetName(), edited.GetName())
	}
	if first.GetLabels()[webhookHashLabel] == edited.GetLabels()[webhookHashLabel] {
		t.Error("the edit did not change the hash")
	}
}

func TestConfine(t *testing.T) {
	const rbac = `{apiGroups: [rbac.authorization.k8s.io]}`
	for _, c := range []struct{ name, rules, approved, want string }{
		{"approved", rbac, rbac, rbac},
		{"about its own CRDs", `{apiGroups: [example.com]}`, ``, `{apiGroups: [example.com]}`},
		{"edited in", rbac, `{apiGroups: [apps]}`, `{apiGroups: [rbac.authorization.k8s.io], scope: Namespaced}`},
		{"cluster-scoped only", `{apiGroups: [example.com, ""], scope: Cluster}, ` + rbac, rbac, rbac},
	} {
		t.Run(c.name, func(t *testing.T) {
			rules := func(list string) []admissionv1.RuleWithOperations {
				return parse[[]admissionv1.RuleWithOperations](t, "["+list+"]")
			}
			got := Confine(rules(c.rules), []string{"example.com"}, []v1alpha1.WebhookDescription{{Rules: rules(c.approved)}})
			if diff := cmp.Diff(rules(c.want), got); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
		})
	}
}

func TestKeepPortNames(t *testing.T) {
	want := parse[*corev1.Service](t, `spec: {ports: [{name: "443", port: 443, protocol: TCP}, {name: "53", port: 53, protocol: TCP}]}`)
	KeepPortNames(want, nil)
	KeepPortNames(want, parse[*corev1.Service](t, `spec: {ports: [{name: https, port: 443, protocol: TCP}, {name: dns, port: 53}]}`))
	require.Equal(t, []string{"https", "53"}, []string{want.Spec.Ports[0].Name, want.Spec.Ports[1].Name})
}

func TestWhatIsDerivedFromAValidNameIsValid(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		deployment, hook := kubetest.Name().Draw(t, "deployment"), kubetest.Name().Draw(t, "webhook")
		require.Empty(t, validation.IsDNS1035Label(ServiceName(deployment)))
		require.Empty(t, validation.IsDNS1123Subdomain(SecretName(deployment)))

		config := Admission("ns", v1alpha1.WebhookDescription{GenerateName: hook, DeploymentName: deployment}, nil, nil)
		require.Empty(t, validation.IsDNS1123Subdomain(config.GetName()))
		require.Empty(t, metavalidation.ValidateLabels(config.GetLabels(), nil))
		require.Equal(t, ServiceName(deployment), config.(*admissionv1.ValidatingWebhookConfiguration).Webhooks[0].ClientConfig.Service.Name)
	})
}
