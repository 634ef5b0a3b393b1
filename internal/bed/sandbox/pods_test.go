package sandbox_test

import (
	"errors"
	"fmt"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/olmconform/olmconform/fixtures/images"
	"github.com/olmconform/olmconform/internal/bed/cluster"
)

const anyImage = "elsewhere.invalid/operator:v1"

func newPod(name, image string) *corev1.Pod {
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{"app": name}},
		Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "main", Image: image}}},
	}
}

func (c corner) create(pod *corev1.Pod) {
	c.Helper()
	c.ok(c.kube.CoreV1().Pods(c.namespace).Create(c.Context(), pod, metav1.CreateOptions{}))
}

func (c corner) patchStatus(name, status string) {
	c.Helper()
	patch := fmt.Appendf(nil, `{"status":%s}`, status)
	c.ok(c.kube.CoreV1().Pods(c.namespace).Patch(c.Context(), name, types.StrategicMergePatchType, patch, metav1.PatchOptions{}, "status"))
}

// publish returns a function that takes an image as its builder returns it, and gives its reference.
func (c corner) publish(name string) func(v1.Image, error) string {
	return func(image v1.Image, err error) string {
		c.Helper()
		require.NoError(c, err)
		require.NoError(c, c.box.Registry().Publish(c.Context(), name, image))
		return c.box.Registry().Reference(name)
	}
}

func followsReadinessGates(c corner) {
	pod := newPod("gated", anyImage)
	pod.Spec.ReadinessGates = []corev1.PodReadinessGate{{ConditionType: "example.com/gate"}}
	c.create(pod)
	c.awaitPod("gated", "Running")
	c.patchStatus("gated", `{"conditions":[{"type":"example.com/gate","status":"True"}]}`)
	c.awaitPod("gated", "Running ready")
	c.patchStatus("gated", `{"conditions":[{"type":"example.com/gate","status":"False"}]}`)
	c.awaitPod("gated", "Running")

	pods := c.kube.CoreV1().Pods(c.namespace)
	require.NoError(c, pods.Delete(c.Context(), "gated", metav1.DeleteOptions{GracePeriodSeconds: new(int64(3600))}))
	c.eventually(func() error {
		if _, err := pods.Get(c.Context(), "gated", metav1.GetOptions{}); !apierrors.IsNotFound(err) {
			return errors.New("the pod is still there")
		}
		return nil
	})
}

func keepsAFailedPhase(c corner) {
	c.serveCatalog("evicted", "lantern")
	c.patchStatus("evicted", `{"phase":"Failed","reason":"Evicted","conditions":[{"type":"Ready","status":"False"}]}`)
	c.awaitSilence(c.connect("evicted"))
	require.Equal(c, "Evicted", c.awaitPod("evicted", "Failed").Status.Reason)
}

func waitsForConfigMapsAndSecrets(c corner) {
	pod := newPod("needy", anyImage)
	pod.Spec.Volumes = []corev1.Volume{
		{Name: "needed", VolumeSource: corev1.VolumeSource{Secret: &corev1.SecretVolumeSource{SecretName: "needed"}}},
		{Name: "spare", VolumeSource: corev1.VolumeSource{Secret: &corev1.SecretVolumeSource{SecretName: "spare", Optional: new(true)}}},
		{Name: "unmounted", VolumeSource: corev1.VolumeSource{Secret: &corev1.SecretVolumeSource{SecretName: "unmounted"}}},
	}
	pod.Spec.Containers[0].VolumeMounts = []corev1.VolumeMount{{Name: "needed", MountPath: "/needed"}, {Name: "spare", MountPath: "/spare"}}
	pod.Spec.Containers[0].Env = []corev1.EnvVar{{Name: "LEVEL", ValueFrom: &corev1.EnvVarSource{
		ConfigMapKeyRef: &corev1.ConfigMapKeySelector{LocalObjectReference: corev1.LocalObjectReference{Name: "needed"}, Key: "level"},
	}}}
	needed := metav1.ObjectMeta{Name: "needed"}
	configMaps := c.kube.CoreV1().ConfigMaps(c.namespace)
	c.ok(configMaps.Create(c.Context(), &corev1.ConfigMap{ObjectMeta: needed}, metav1.CreateOptions{}))
	c.create(pod)
	c.awaitPod("needy", "Pending ContainerCreating")
	c.ok(c.kube.CoreV1().Secrets(c.namespace).Create(c.Context(), &corev1.Secret{ObjectMeta: needed}, metav1.CreateOptions{}))
	c.awaitPod("needy", "Pending CreateContainerConfigError")
	withKey := &corev1.ConfigMap{ObjectMeta: needed, Data: map[string]string{"level": "1"}}
	c.ok(configMaps.Update(c.Context(), withKey, metav1.UpdateOptions{}))
	c.awaitPod("needy", "Running ready")
}

func waitsForImagesAndPullSecrets(c corner) {
	c.create(newPod("early", c.box.Registry().Reference("late:v1")))
	c.awaitPod("early", "Pending ImagePullBackOff")
	c.publish("late:v1")(images.Builder{}.Operator())
	c.awaitPod("early", "Running ready")

	private := c.publish(cluster.PrivatePrefix + "operator:v1")(images.Builder{}.Operator())
	account := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Name: "puller"}}
	account.ImagePullSecrets = []corev1.LocalObjectReference{{Name: "pull"}}
	c.ok(c.kube.CoreV1().ServiceAccounts(c.namespace).Create(c.Context(), account, metav1.CreateOptions{}))
	entitled := newPod("entitled", private)
	entitled.Spec.ServiceAccountName = account.Name
	c.create(entitled)
	c.awaitPod("entitled", "Pending ImagePullBackOff")
	c.ok(c.kube.CoreV1().Secrets(c.namespace).Create(c.Context(), &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Name: "pull"},
		Type:       corev1.SecretTypeDockerConfigJson,
		Data:       map[string][]byte{corev1.DockerConfigJsonKey: c.box.Registry().PullSecret()},
	}, metav1.CreateOptions{}))
	c.awaitPod("entitled", "Running ready")

	c.create(newPod("stranger", private))
	c.awaitPod("stranger", "Pending ImagePullBackOff")
}

func followsATagOnlyWhenToldTo(c corner) {
	imageID := func(name, image string, policy corev1.PullPolicy) string {
		pod := newPod(name, image)
		pod.Spec.Containers[0].ImagePullPolicy = policy
		c.create(pod)
		return c.awaitPod(name, "Running ready").Status.ContainerStatuses[0].ImageID
	}
	image := c.publish("moving:v1")(catalogImage("first"))
	first := imageID("first", image, corev1.PullAlways)
	c.publish("moving:v1")(catalogImage("second"))
	require.Equal(c, first, imageID("stored", image, corev1.PullIfNotPresent))
	require.NotEqual(c, first, imageID("fresh", image, corev1.PullAlways))
}

func admitsWhatItCannotActOut(c corner) {
	pod := newPod("foreign", anyImage)
	pod.Labels["olm.catalogSource"] = "foreign"
	c.create(pod)
	require.Equal(c, cluster.CannotActOut, c.awaitPod("foreign", "Pending CannotActOut").Status.Reason)
}
