package deployment

import (
	"testing"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/olmconform/olmconform/reference/internal/kube"
)

func render(t *testing.T, config string) *appsv1.Deployment {
	t.Helper()
	entry := entryOf(*parse[corev1.PodSpec](t, `containers: [{name: a, image: op, readinessProbe: {httpGet: {port: 80}}}]`))
	entry.Spec.Replicas = new(int32(1))
	d, err := Render(&v1alpha1.ClusterServiceVersion{}, entry, parse[v1alpha1.SubscriptionConfig](t, config), nil)
	if err != nil {
		t.Fatal(err)
	}
	return d
}

func TestIsCurrent(t *testing.T) {
	container := func(d *appsv1.Deployment) *corev1.Container { return &d.Spec.Template.Spec.Containers[0] }
	for _, c := range []struct {
		name    string
		edit    func(*appsv1.Deployment)
		current bool
	}{
		{"the API server's defaults", func(d *appsv1.Deployment) {
			container(d).ReadinessProbe.TimeoutSeconds, container(d).ImagePullPolicy = 1, corev1.PullAlways
		}, true},
		{"a replica count", func(d *appsv1.Deployment) { d.Spec.Replicas = new(int32(0)) }, true},
		{"a rollout restart", func(d *appsv1.Deployment) { d.Spec.Template.Annotations[restartAnnotation] = "now" }, true},
		{"someone's annotation", func(d *appsv1.Deployment) { d.Annotations["theirs"] = "x" }, true},
		{"another image", func(d *appsv1.Deployment) { container(d).Image = "other" }, false},
		{"one more variable", func(d *appsv1.Deployment) { container(d).Env = append(container(d).Env, corev1.EnvVar{Name: "X"}) }, false},
		{"a lost annotation", func(d *appsv1.Deployment) { delete(d.Annotations, "team") }, false},
	} {
		t.Run(c.name, func(t *testing.T) {
			live, want := &appsv1.Deployment{}, render(t, `annotations: {team: x}`)
			Update(live, want)
			c.edit(live)
			if got := IsCurrent(live, want); got != c.current {
				t.Errorf("IsCurrent = %t, want %t", got, c.current)
			}
			if Update(live, want); !IsCurrent(live, want) {
				t.Error("one update was not enough")
			}
		})
	}
}

// written notes on live, as the API server would, which labels and annotations the controller has set.
func written(live *appsv1.Deployment, metadata string) {
	fields := metav1.NewFieldsV1(`{"f:metadata": {` + metadata + `}}`)
	live.ManagedFields = []metav1.ManagedFieldsEntry{{Manager: kube.Name, FieldsV1: fields}}
}

func TestUpdateWithdrawsConfig(t *testing.T) {
	live := &appsv1.Deployment{}
	Update(live, render(t, `{annotations: {team: x}, nodeSelector: {a: b}}`))
	written(live, `"f:annotations": {"f:team": {}}`)
	live.Annotations["theirs"], live.Spec.Template.Annotations[restartAnnotation] = "x", "now"

	Update(live, render(t, `{}`))
	require.Equal(t, map[string]string{"theirs": "x"}, live.Annotations)
	require.Nil(t, live.Spec.Template.Spec.NodeSelector)
	require.Equal(t, map[string]string{restartAnnotation: "now"}, live.Spec.Template.Annotations)
}

func TestUpdateWithdrawsOnlyItsOwnLabels(t *testing.T) {
	live, labelled := &appsv1.Deployment{}, render(t, `{}`)
	labelled.Labels["tier"] = "core"
	Update(live, labelled)
	written(live, `"f:labels": {"f:tier": {}}`)
	live.Labels["theirs"] = "x"

	Update(live, render(t, `{}`))
	if _, stays := live.Labels["tier"]; stays || live.Labels["theirs"] != "x" {
		t.Errorf("labels are %v, want theirs and no tier", live.Labels)
	}
}

func TestHealthOf(t *testing.T) {
	const (
		available = `{type: Available, status: "True"}`
		complete  = `{type: Progressing, status: "True", reason: NewReplicaSetAvailable}`
		timedOut  = `{type: Progressing, status: "False", reason: ProgressDeadlineExceeded}`
		healthy   = `conditions: [` + available + `, ` + complete + `]}`
		current   = `{observedGeneration: 2, `
	)
	for _, c := range []struct {
		name, status string
		want         State
	}{
		{"new", `{}`, RollingOut},
		{"healthy before its last change", `{observedGeneration: 1, availableReplicas: 1, ` + healthy, RollingOut},
		{"timed out before its last change", `{observedGeneration: 1, conditions: [` + timedOut + `]}`, RollingOut},
		{"served by the old pod", current + `replicas: 2, updatedReplicas: 1, availableReplicas: 1, ` + healthy, RollingOut},
		{"available before any pod is", current + `replicas: 1, updatedReplicas: 1, conditions: [` + available + `]}`, RollingOut},
		{"one of two pods lost", current + `replicas: 2, updatedReplicas: 2, availableReplicas: 1, ` + healthy, Ready},
		{"its only pod lost", current + `replicas: 1, updatedReplicas: 1, conditions: [` + complete + `]}`, Unavailable},
		{"timed out", current + `conditions: [` + timedOut + `]}`, Stalled},
	} {
		t.Run(c.name, func(t *testing.T) {
			d := parse[appsv1.Deployment](t, `{metadata: {generation: 2}, status: `+c.status+`}`)
			if got := HealthOf(d); got.State != c.want {
				t.Errorf("got %+v, want state %d", got, c.want)
			}
		})
	}
}
