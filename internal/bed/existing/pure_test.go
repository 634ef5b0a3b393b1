package existing

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
)

func TestReadyBackendFollowsThePortNameToAReadyPod(t *testing.T) {
	service := &corev1.Service{}
	service.Spec.Ports = []corev1.ServicePort{{Name: "metrics", Port: 80}, {Name: "grpc", Port: 50051}}
	endpoint := func(pod string, ready bool) discoveryv1.Endpoint {
		conditions := discoveryv1.EndpointConditions{Ready: &ready}
		return discoveryv1.Endpoint{TargetRef: &corev1.ObjectReference{Name: pod}, Conditions: conditions}
	}
	slices := []discoveryv1.EndpointSlice{{
		Ports:     []discoveryv1.EndpointPort{{Name: new("metrics"), Port: new(int32(8080))}, {Name: new("grpc"), Port: new(int32(9000))}},
		Endpoints: []discoveryv1.Endpoint{endpoint("starting", false), endpoint("serving", true)},
	}}

	pod, port, err := readyBackend(service, 50051, slices)
	require.NoError(t, err)
	require.Equal(t, "serving", pod)
	require.EqualValues(t, 9000, port)

	_, _, err = readyBackend(service, 443, slices)
	require.ErrorContains(t, err, "has no port 443")
	slices[0].Endpoints = slices[0].Endpoints[:1]
	_, _, err = readyBackend(service, 50051, slices)
	require.ErrorContains(t, err, "has no ready pod")
}

func TestBreakdown(t *testing.T) {
	for _, test := range []struct {
		waiting  string
		exitCode int32
		want     string
	}{
		{"ContainerCreating", 0, ""},
		{"ErrImagePull", 0, ""},
		{"ImagePullBackOff", 0, "has no image"},
		{"CrashLoopBackOff", 0, ""},
		{"CrashLoopBackOff", 2, "keeps exiting with status 2"},
	} {
		err := breakdown(&corev1.Pod{Status: corev1.PodStatus{ContainerStatuses: []corev1.ContainerStatus{{
			State:                corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: test.waiting}},
			LastTerminationState: corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{ExitCode: test.exitCode}},
		}}}})
		if test.want == "" {
			require.NoError(t, err, test.waiting)
		} else {
			require.ErrorContains(t, err, test.want)
		}
	}
}

func TestRepositoryKeepsEveryImageUnderOneName(t *testing.T) {
	repository, err := NewRepository("registry.example.com:5000/team/olm")
	require.NoError(t, err)
	require.Equal(t, "registry.example.com:5000/team/olm:private_catalog__v1", repository.Reference("private/catalog:v1"))

	// A short name would mean a public registry that the user never chose.
	for _, bad := range []string{"olm", "team/olm", "https://registry.example.com/olm", "registry.example.com/olm:v1"} {
		_, err := NewRepository(bad)
		require.ErrorContains(t, err, "REGISTRY/PATH", bad)
	}
}

func TestOpenRefusesAKubeconfigThatNamesNoCluster(t *testing.T) {
	empty := filepath.Join(t.TempDir(), "empty")
	require.NoError(t, os.WriteFile(empty, nil, 0o600))
	for file, want := range map[string]string{"": "--kubeconfig FILE", empty: "has no current context", empty + ".gone": "no such file"} {
		_, err := Open(file, nil)
		require.ErrorContains(t, err, want)
	}
}
