package registrypod

import (
	"testing"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/pod-security-admission/api"
	"k8s.io/pod-security-admission/policy"
	"sigs.k8s.io/yaml"
)

func catalog(t *testing.T, spec string) *v1alpha1.CatalogSource {
	t.Helper()
	source := &v1alpha1.CatalogSource{}
	text := `{metadata: {namespace: ns, name: my.catalog}, status: {configMapReference: {resourceVersion: "1"}}, spec: {` + spec + "}}"
	require.NoError(t, yaml.Unmarshal([]byte(text), source))
	return source
}

func TestAddress(t *testing.T) {
	for spec, want := range map[string]string{
		"sourceType: grpc, image: i":                   "my-catalog.ns.svc:50051",
		"sourceType: grpc, image: i, address: ignored": "my-catalog.ns.svc:50051",
		"sourceType: internal, configMap: c":           "my-catalog.ns.svc:50051",
		"sourceType: grpc, address: elsewhere":         "elsewhere",
		"sourceType: grpc, configMap: c":               "",
		"sourceType: configmap, address: a":            "",
		"sourceType: other, image: i":                  "",
	} {
		got, err := Address(catalog(t, spec))
		require.Equal(t, want, got, spec)
		require.Equal(t, want == "", err != nil, spec)
	}
}

func TestPodSecurity(t *testing.T) {
	evaluator, err := policy.NewEvaluator(policy.DefaultChecks(), nil)
	require.NoError(t, err)
	for _, test := range []struct {
		spec, level string
		restricted  bool
	}{
		{"sourceType: configmap, configMap: c", "", true},
		{"sourceType: grpc, image: i", "", false},
		{"sourceType: grpc, image: i", "restricted", true},
		{"sourceType: grpc, image: i, grpcPodConfig: {extractContent: {catalogDir: /configs}}", "restricted", true},
		{"sourceType: grpc, image: i, grpcPodConfig: {securityContextConfig: restricted}", "", true},
		{"sourceType: grpc, image: i, grpcPodConfig: {securityContextConfig: legacy}", "restricted", false},
	} {
		var env Environment
		env.Namespace.Labels = map[string]string{podSecurityLabel: test.level}
		pod, restricted := New(catalog(t, test.spec), env), api.LevelVersion{Level: api.LevelRestricted, Version: api.LatestVersion()}
		results := evaluator.EvaluatePod(restricted, &pod.ObjectMeta, &pod.Spec)
		require.Equal(t, test.restricted, policy.AggregateCheckResults(results).Allowed, "%+v", test)
	}
}

func TestAUserIsSetOnlyWhereItIsNeededAndAllowed(t *testing.T) {
	var plain, assigning Environment
	assigning.Namespace.Annotations = map[string]string{"openshift.io/sa.scc.uid-range": "1000650000/10000"}
	for spec, want := range map[string]*int64{
		"sourceType: configmap, configMap: c":                                                                 nil,
		"sourceType: grpc, image: i, grpcPodConfig: {securityContextConfig: restricted}":                      new(int64(1001)),
		"sourceType: grpc, image: i, grpcPodConfig: {securityContextConfig: restricted, extractContent: {} }": new(int64(1001)),
	} {
		require.Equal(t, want, New(catalog(t, spec), plain).Spec.SecurityContext.RunAsUser, spec)
		require.Nil(t, New(catalog(t, spec), assigning).Spec.SecurityContext.RunAsUser, spec)
	}
}

func TestPodConfig(t *testing.T) {
	const config = "{nodeSelector: {zone: west}, memoryTarget: 1G, priorityClassName: high}"
	pod := New(catalog(t, `sourceType: grpc, image: "i@sha256:0", grpcPodConfig: `+config), Environment{})
	require.Equal(t, map[string]string{"zone": "west"}, pod.Spec.NodeSelector)
	require.Equal(t, "high", pod.Spec.PriorityClassName)
	require.Equal(t, corev1.PullIfNotPresent, pod.Spec.Containers[0].ImagePullPolicy)
	require.Equal(t, []corev1.EnvVar{{Name: "GOMEMLIMIT", Value: "1000000000B"}}, pod.Spec.Containers[0].Env)
}

func TestHashFollowsWhatThePodServes(t *testing.T) {
	source := catalog(t, "sourceType: configmap, configMap: c")
	hash := func() string { return New(source, Environment{}).Labels[HashLabel] }
	first := hash()
	source.Spec.DisplayName = "renamed"
	require.Equal(t, first, hash())
	source.Status.ConfigMapResource.ResourceVersion = "2"
	require.NotEqual(t, first, hash())
}
