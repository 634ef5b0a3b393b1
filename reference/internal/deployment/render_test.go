package deployment

import (
	"errors"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"
)

func parse[T any](t *testing.T, text string) *T {
	t.Helper()
	value := new(T)
	if err := yaml.UnmarshalStrict([]byte(text), value); err != nil {
		t.Fatal(err)
	}
	return value
}

func entryOf(pod corev1.PodSpec) v1alpha1.StrategyDeploymentSpec {
	labels := map[string]string{"app": "one"}
	return v1alpha1.StrategyDeploymentSpec{Name: "op", Spec: appsv1.DeploymentSpec{
		Selector: &metav1.LabelSelector{MatchLabels: labels},
		Template: corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: labels}, Spec: pod},
	}}
}

func TestConfigure(t *testing.T) {
	const (
		limited  = `containers: [{name: a, resources: {limits: {memory: 500Mi}}}]`
		node     = `nodeAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [{weight: 1, preference: {}}]}`
		antiPod  = `podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: zone}]}`
		attached = `affinity: {` + node + `, ` + antiPod + `}`
	)
	for _, c := range []struct{ name, pod, config, want string }{
		{"an empty config changes nothing", limited, `{}`, limited},
		{"empty resources change nothing", limited, `resources: {}`, limited},
		{
			"resources replace those of every container",
			`containers: [{name: a, resources: {limits: {memory: 500Mi}}}, {name: b}]`, `resources: {requests: {cpu: 1}}`,
			`containers: [{name: a, resources: {requests: {cpu: 1}}}, {name: b, resources: {requests: {cpu: 1}}}]`,
		},
		{
			"a variable is replaced where it stands",
			`containers: [{name: a, env: [{name: LEVEL, value: info}, {name: ARG, value: $(LEVEL)}]}]`,
			`env: [{name: EXTRA, value: "1"}, {name: LEVEL, value: debug}]`,
			`containers: [{name: a, env: [{name: LEVEL, value: debug}, {name: ARG, value: $(LEVEL)}, {name: EXTRA, value: "1"}]}]`,
		},
		{
			"envFrom and tolerations gain no duplicates",
			`{tolerations: [{key: a}], containers: [{name: a, envFrom: [{prefix: A}]}]}`,
			`{tolerations: [{key: b}, {key: a}, {key: b}], envFrom: [{prefix: A}, {prefix: B}]}`,
			`{tolerations: [{key: a}, {key: b}], containers: [{name: a, envFrom: [{prefix: A}, {prefix: B}]}]}`,
		},
		{
			"a volume is replaced, and may be mounted twice",
			`{volumes: [{name: v, emptyDir: {}}], containers: [{name: a, volumeMounts: [{name: v, mountPath: /old}]}]}`,
			`{volumes: [{name: v, secret: {secretName: s}}], volumeMounts: [{name: v, mountPath: /x}, {name: v, mountPath: /y}]}`,
			`{volumes: [{name: v, secret: {secretName: s}}],
			  containers: [{name: a, volumeMounts: [{name: v, mountPath: /x}, {name: v, mountPath: /y}]}]}`,
		},
		{
			"a mount displaces another at its path",
			`containers: [{name: a, volumeMounts: [{name: old, mountPath: /x/}]}]`, `volumeMounts: [{name: new, mountPath: /x}]`,
			`containers: [{name: a, volumeMounts: [{name: new, mountPath: /x}]}]`,
		},
		{"the node selector is replaced whole", `nodeSelector: {a: b}`, `nodeSelector: {c: d}`, `nodeSelector: {c: d}`},
		{"a part of the affinity is added", `affinity: {` + node + `}`, `affinity: {` + antiPod + `}`, attached},
		{"an empty part removes only itself", attached, `affinity: {podAntiAffinity: {}}`, `affinity: {` + node + `}`},
		{"an empty affinity removes all", attached, `affinity: {}`, `{}`},
		{"a selector that matches", `{}`, `{selector: {matchLabels: {app: one}}, nodeSelector: {c: d}}`, `nodeSelector: {c: d}`},
		{"a selector that does not", `{}`, `{selector: {matchLabels: {app: two}}, nodeSelector: {c: d}}`, `{}`},
	} {
		t.Run(c.name, func(t *testing.T) {
			d := &appsv1.Deployment{Spec: entryOf(*parse[corev1.PodSpec](t, c.pod)).Spec}
			if err := configure(d, parse[v1alpha1.SubscriptionConfig](t, c.config)); err != nil {
				t.Fatal(err)
			}
			if diff := cmp.Diff(*parse[corev1.PodSpec](t, c.want), d.Spec.Template.Spec); diff != "" {
				t.Errorf("pod (-want +got):\n%s", diff)
			}
		})
	}
}

func TestRenderRefusesAnInvalidSelector(t *testing.T) {
	config := parse[v1alpha1.SubscriptionConfig](t, `selector: {matchExpressions: [{key: a, operator: Near}]}`)
	if _, err := Render(&v1alpha1.ClusterServiceVersion{}, entryOf(corev1.PodSpec{}), config, nil); !errors.Is(err, ErrInvalidConfig) {
		t.Errorf("got %v, want ErrInvalidConfig", err)
	}
}

func TestRender(t *testing.T) {
	csv := parse[v1alpha1.ClusterServiceVersion](t, `metadata: {name: op.v1, namespace: ns, annotations: {olm.targetNamespaces: ns}}`)
	entry := entryOf(*parse[corev1.PodSpec](t, `containers: [{name: a, volumeMounts: [{name: apiservice-cert, mountPath: /own}]}]`))
	original := entry.DeepCopy()
	config := parse[v1alpha1.SubscriptionConfig](t, `
annotations: {olm.targetNamespaces: everywhere, team: x}
env: [{name: OPERATOR_CONDITION_NAME, value: other}]`)

	d, err := Render(csv, entry, config, &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: "op-service-cert"}})
	if err != nil {
		t.Fatal(err)
	}
	want := parse[corev1.Container](t, `
name: a
env: [{name: OPERATOR_CONDITION_NAME, value: op.v1}]
volumeMounts: [{name: apiservice-cert, mountPath: /own}, {name: webhook-cert, mountPath: /tmp/k8s-webhook-server/serving-certs}]`)
	if diff := cmp.Diff(*want, d.Spec.Template.Spec.Containers[0]); diff != "" {
		t.Errorf("container (-want +got):\n%s", diff)
	}
	if a := d.Spec.Template.Annotations; a["olm.targetNamespaces"] != "ns" || a["team"] != "x" || a["olmcahash"] == "" {
		t.Errorf("pod annotations are %v", a)
	}
	if diff := cmp.Diff(*original, entry); diff != "" {
		t.Errorf("the CSV's entry was changed:\n%s", diff)
	}
}
