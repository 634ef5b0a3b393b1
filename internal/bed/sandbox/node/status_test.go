package node

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
)

func TestPodStatus(t *testing.T) {
	const gate = "example.com/gate"
	failure := errors.New("failed")
	runs := func(c *container) { c.keepRunning(true) }
	for name, test := range map[string]struct {
		act func(*container)
		// gate is the status of the pod's readiness gate, if it has one.
		gate  corev1.ConditionStatus
		phase corev1.PodPhase
		ready bool
	}{
		"not started":       {act: func(*container) {}, phase: corev1.PodPending},
		"cannot pull":       {act: func(c *container) { c.wait("ImagePullBackOff", "") }, phase: corev1.PodPending},
		"running":           {act: runs, phase: corev1.PodRunning, ready: true},
		"failing its probe": {act: func(c *container) { c.keepRunning(false) }, phase: corev1.PodRunning},
		"gate closed":       {act: runs, gate: corev1.ConditionFalse, phase: corev1.PodRunning},
		"gate open":         {act: runs, gate: corev1.ConditionTrue, phase: corev1.PodRunning, ready: true},
		"completed":         {act: (*container).complete, phase: corev1.PodSucceeded},
		"crash looping":     {act: func(c *container) { _ = c.crash(corev1.RestartPolicyAlways, failure) }, phase: corev1.PodRunning},
		"crashed for good":  {act: func(c *container) { _ = c.crash(corev1.RestartPolicyNever, failure) }, phase: corev1.PodFailed},
	} {
		t.Run(name, func(t *testing.T) {
			pod := &corev1.Pod{Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "main"}}}}
			written := corev1.PodCondition{Type: gate, Status: test.gate, Message: "from a scenario"}
			pod.Status.Conditions = []corev1.PodCondition{written}
			if test.gate != "" {
				pod.Spec.ReadinessGates = []corev1.PodReadinessGate{{ConditionType: gate}}
			}
			running := &instance{containers: map[string]*container{}}
			test.act(running.container("main"))

			status := podStatus(pod, running)
			require.Equal(t, test.phase, status.Phase)
			require.Equal(t, test.ready, isTrue(status, corev1.PodReady))
			require.Contains(t, status.Conditions, written)

			pod.Status = *status
			require.Equal(t, status, podStatus(pod, running), "a second sync must have nothing to write")
		})
	}
}

func TestMisfit(t *testing.T) {
	node := &corev1.Node{Spec: corev1.NodeSpec{Taints: []corev1.Taint{{Key: "infra", Effect: corev1.TaintEffectNoSchedule}}}}
	node.Labels = map[string]string{corev1.LabelOSStable: "linux"}
	tolerant := []corev1.Toleration{{Key: "infra", Operator: corev1.TolerationOpExists}}
	on := func(os string, tolerations []corev1.Toleration) string {
		selector := map[string]string{corev1.LabelOSStable: os}
		return misfit(&corev1.Pod{Spec: corev1.PodSpec{NodeSelector: selector, Tolerations: tolerations}}, node)
	}
	require.Empty(t, on("linux", tolerant))
	require.Contains(t, on("windows", tolerant), "node selector")
	require.Contains(t, on("linux", nil), "taint infra")
}
