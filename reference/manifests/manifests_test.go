package manifests

import (
	"bytes"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/pod-security-admission/api"
	"k8s.io/pod-security-admission/policy"

	"github.com/olmconform/olmconform/reference/internal/kube"
)

func TestManifestsAreValidAndRestricted(t *testing.T) {
	// YAML would read this namespace as a number, and the image's end as a comment.
	opts := Options{Namespace: "123", Image: `r.example/a:b"#`, Replicas: 2}
	var out bytes.Buffer
	require.NoError(t, Write(&out, opts))

	var deployment *appsv1.Deployment
	decoder := serializer.NewCodecFactory(kube.Scheme, serializer.EnableStrict).UniversalDeserializer()
	for document := range strings.SplitSeq(strings.TrimPrefix(out.String(), "---\n"), "\n---\n") {
		obj, _, err := decoder.Decode([]byte(document), nil, nil)
		require.NoError(t, err)
		if d, ok := obj.(*appsv1.Deployment); ok {
			deployment = d
		}
	}
	pod := deployment.Spec.Template
	require.Equal(t, opts, Options{deployment.Namespace, pod.Spec.Containers[0].Image, int(*deployment.Spec.Replicas)})

	evaluator, err := policy.NewEvaluator(policy.DefaultChecks(), nil)
	require.NoError(t, err)
	restricted := api.LevelVersion{Level: api.LevelRestricted, Version: api.LatestVersion()}
	result := policy.AggregateCheckResults(evaluator.EvaluatePod(restricted, &pod.ObjectMeta, &pod.Spec))
	require.True(t, result.Allowed, result.ForbiddenDetail())
}

func TestBadOptions(t *testing.T) {
	require.ErrorContains(t, Write(io.Discard, Options{Namespace: "Not_Valid", Image: "i"}), "namespace")
	require.ErrorContains(t, Write(io.Discard, Options{Namespace: "olm", Image: "two words"}), "image")
	require.ErrorContains(t, Write(io.Discard, Options{Namespace: "olm", Image: "i", Replicas: -1}), "replicas")
}
