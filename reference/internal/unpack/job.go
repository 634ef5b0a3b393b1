package unpack

import (
	"fmt"
	"math"
	"strconv"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/olmconform/olmconform/reference/internal/helperpod"
	"github.com/olmconform/olmconform/reference/internal/kube"
	"github.com/olmconform/olmconform/reference/internal/lists"
)

const (
	attemptAnnotation = "olmconform.io/attempt"
	// baseAnnotation holds the ConfigMap's resource version from before the Job ran.
	baseAnnotation = "olmconform.io/configmap-version"

	// keepSeconds is how long a finished Job stays. When a failed one goes, the next attempt starts.
	keepSeconds = 300
	podRetries  = 3
)

// judge returns the state of req, and whether to start a Job. job is the latest one, or nil.
func judge(req Request, configMap *corev1.ConfigMap, job *batchv1.Job, now time.Time) (_ Result, attempt bool) {
	if isCurrent(req, configMap, job) {
		return Result{ConfigMap: configMap}, false
	}
	pending := Result{Message: "unpacking bundle image " + req.Image}
	if job == nil || !suits(job, req) {
		return pending, true
	}
	failure := condition(job, batchv1.JobFailed)
	if failure == nil {
		if req.Timeout == 0 {
			return pending, false
		}
		// The Job may run under another namespace's longer time-out.
		if pending.RecheckAfter = job.CreationTimestamp.Add(req.Timeout + time.Second).Sub(now); pending.RecheckAfter > 0 {
			return pending, false
		}
		return failed(req, job, batchv1.JobReasonDeadlineExceeded, "it took longer than "+req.Timeout.String()), false
	}

	result := failed(req, job, failure.Reason, failure.Message)
	if req.RetryInterval > 0 {
		result.RecheckAfter = failure.LastTransitionTime.Add(req.RetryInterval).Sub(now)
	}
	isDue := req.RetryInterval > 0 && result.RecheckAfter <= 0
	deadline := job.Spec.ActiveDeadlineSeconds
	hadLessTime := deadline != nil && (req.Timeout == 0 || *deadline < seconds(req.Timeout))
	if isDue || hadLessTime || isWantedAnew(req, job, failure) {
		return pending, true
	}
	return result, false
}

// isWantedAnew reports whether a Subscription may have been made in answer to the failure. A time-out is reported
// before the Job has its condition, which waits for its pods to end. Times are whole seconds, so a tie counts.
func isWantedAnew(req Request, job *batchv1.Job, failure *batchv1.JobCondition) bool {
	afterTimeout := req.Timeout > 0 && !req.WantedSince.Before(job.CreationTimestamp.Add(req.Timeout))
	return afterTimeout || !req.WantedSince.Before(failure.LastTransitionTime.Time)
}

// isCurrent reports whether configMap holds what req.Image holds now. The Job fills
// it in one write, so there is no need to wait for the Job's own status.
func isCurrent(req Request, configMap *corev1.ConfigMap, job *batchv1.Job) bool {
	if len(configMap.Data)+len(configMap.BinaryData) == 0 {
		return false
	}
	if req.Reuse || helperpod.IsPinned(req.Image) {
		return true
	}
	return job != nil && (job.Annotations[baseAnnotation] != configMap.ResourceVersion || condition(job, batchv1.JobComplete) != nil)
}

func failed(req Request, job *batchv1.Job, reason, message string) Result {
	message = fmt.Sprintf("Job %s/%s could not unpack %s: %s: %s", job.Namespace, job.Name, req.Image, reason, message)
	return Result{Failed: true, Message: message}
}

// suits reports whether job has all the tolerations and pull secrets that req brings.
func suits(job *batchv1.Job, req Request) bool {
	pod := job.Spec.Template.Spec
	return len(lists.Union(pod.Tolerations, tolerationsOf(req)...)) == len(pod.Tolerations) &&
		len(helperpod.WithPullSecrets(pod.ImagePullSecrets, req.Catalog.Spec.Secrets)) == len(pod.ImagePullSecrets)
}

func newJob(req Request, ownImage string, configMap *corev1.ConfigMap, namespace *corev1.Namespace) *batchv1.Job {
	pod := corev1.PodSpec{
		RestartPolicy:      corev1.RestartPolicyNever,
		ServiceAccountName: configMap.Name,
		ImagePullSecrets:   helperpod.WithPullSecrets(nil, req.Catalog.Spec.Secrets),
		NodeSelector:       helperpod.LinuxNodes(),
		Tolerations:        tolerationsOf(req),
	}
	content := helperpod.CopyOut(&pod, ownImage, req.Image, "/manifests", "/metadata")
	extract := helperpod.Own("extract", ownImage,
		"bundle", "extract", "-m", content.MountPath, "-n", configMap.Namespace, "-c", configMap.Name, "-z", "--manifests-only")
	extract.Env = []corev1.EnvVar{{Name: "CONTAINER_IMAGE", Value: req.Image}}
	extract.VolumeMounts = []corev1.VolumeMount{content}
	pod.Containers = []corev1.Container{extract}
	helperpod.Restrict(&pod, namespace)

	labels := map[string]string{kube.ManagedLabel: "true", Label: configMap.Name}
	job := &batchv1.Job{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: configMap.Namespace, Name: configMap.Name, Labels: labels,
			Annotations: map[string]string{baseAnnotation: configMap.ResourceVersion},
		},
		Spec: batchv1.JobSpec{
			BackoffLimit:            new(int32(podRetries)),
			TTLSecondsAfterFinished: new(int32(keepSeconds)),
			Template:                corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: labels}, Spec: pod},
		},
	}
	if req.Timeout > 0 {
		job.Spec.ActiveDeadlineSeconds = new(seconds(req.Timeout))
	}
	kube.AddOwner(job, configMap)
	return job
}

// makeNextAttempt makes job the attempt after previous. It keeps what previous had, or
// namespaces with different needs would replace each other's Jobs for ever.
func makeNextAttempt(job, previous *batchv1.Job) {
	job.Name = kube.HashedName(job.Name, previous.UID)
	job.Annotations[attemptAnnotation] = strconv.Itoa(attemptOf(previous) + 1)

	pod, had := &job.Spec.Template.Spec, previous.Spec.Template.Spec
	pod.Tolerations = lists.Union(pod.Tolerations, had.Tolerations...)
	pod.ImagePullSecrets = lists.Union(pod.ImagePullSecrets, had.ImagePullSecrets...)
}

// tolerationsOf lets the Job run wherever the operator, the catalog or a control plane can.
func tolerationsOf(req Request) []corev1.Toleration {
	tolerations := lists.Union([]corev1.Toleration{
		{Key: corev1.LabelArchStable, Operator: corev1.TolerationOpExists},
		{Key: "node-role.kubernetes.io/master", Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoSchedule},
	}, req.Tolerations...)
	if config := req.Catalog.Spec.GrpcPodConfig; config != nil {
		return lists.Union(tolerations, config.Tolerations...)
	}
	return tolerations
}

func attemptOf(job *batchv1.Job) int {
	attempt, _ := strconv.Atoi(job.Annotations[attemptAnnotation])
	return attempt
}

func condition(job *batchv1.Job, conditionType batchv1.JobConditionType) *batchv1.JobCondition {
	for _, c := range job.Status.Conditions {
		if c.Type == conditionType && c.Status == corev1.ConditionTrue {
			return &c
		}
	}
	return nil
}

func seconds(d time.Duration) int64 {
	return int64(math.Ceil(d.Seconds()))
}
