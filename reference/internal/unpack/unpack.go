// Package unpack copies bundle images into ConfigMaps. Jobs do the pulling, so
// that the nodes' mirrors and credentials apply.
package unpack

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"time"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/olmconform/olmconform/reference/internal/helperpod"
	"github.com/olmconform/olmconform/reference/internal/kube"
	"github.com/olmconform/olmconform/reference/internal/lists"
)

// Label marks a bundle's ConfigMap, Jobs and pods. Its value is the ConfigMap's name.
const Label = "operatorframework.io/bundle-unpack-ref"

// Request asks for one bundle image. Namespaces that share a catalog share the work.
type Request struct {
	Catalog     *v1alpha1.CatalogSource
	Image       string
	Tolerations []corev1.Toleration
	// Timeout limits an attempt, and RetryInterval brings the next one forward. Zero turns either off.
	Timeout, RetryInterval time.Duration
	// WantedSince is when the newest Subscription was made. An older failure is tried again.
	WantedSince time.Time
	// Reuse accepts earlier content even if the image's tag may have moved since.
	Reuse bool
}

// Result is the state of a Request.
type Result struct {
	// ConfigMap holds the bundle. It is nil while the work is pending or has failed.
	ConfigMap *corev1.ConfigMap
	Failed    bool
	Message   string
	// RecheckAfter is when time alone will change the result, or zero.
	RecheckAfter time.Duration
}

// Unpacker runs unpack Jobs.
type Unpacker struct {
	Client kube.Client
	// Image holds olm-reference.
	Image string
}

// Unpack starts or continues the work on req. It never waits.
func (u Unpacker) Unpack(ctx context.Context, req Request) (Result, error) {
	name := fmt.Sprintf("%x", sha256.Sum256([]byte(req.Image)))[:63]
	configMap := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: req.Catalog.Namespace, Name: name}}
	// A namespace's catalogs share the bundles that they have in common.
	catalogs := kube.ListCached[client.Object](ctx, u.Client, req.Catalog, client.InNamespace(req.Catalog.Namespace))
	err := u.Client.For(req.Catalog, catalogs...).Ensure(ctx, configMap, func() error {
		kube.AddOwner(configMap, req.Catalog)
		metav1.SetMetaDataLabel(&configMap.ObjectMeta, Label, name)
		return nil
	})
	if err != nil {
		return Result{}, err
	}
	jobs := u.jobsOf(ctx, configMap)
	var job *batchv1.Job
	if len(jobs) > 0 {
		job = jobs[0]
	}
	result, attempt := judge(req, configMap, job, time.Now())
	if attempt {
		err = u.attempt(ctx, req, configMap, jobs)
	} else if result.ConfigMap == nil && !result.Failed {
		result.Message += u.obstacles(ctx, job)
	}
	return result, err
}

// jobsOf returns the attempts at filling configMap, latest first.
func (u Unpacker) jobsOf(ctx context.Context, configMap *corev1.ConfigMap) []*batchv1.Job {
	jobs := kube.ListCached(ctx, u.Client, &batchv1.Job{}, client.InNamespace(configMap.Namespace), client.MatchingLabels{Label: configMap.Name})
	jobs = lists.Filter(jobs, func(job *batchv1.Job) bool { return kube.IsOwnedBy(job, configMap) })
	slices.SortFunc(jobs, func(a, b *batchv1.Job) int { return cmp.Compare(attemptOf(b), attemptOf(a)) })
	return jobs
}

// attempt starts a Job. Of the earlier ones it keeps only the last failure, for its logs.
func (u Unpacker) attempt(ctx context.Context, req Request, configMap *corev1.ConfigMap, earlier []*batchv1.Job) error {
	meta := metav1.ObjectMeta{Namespace: configMap.Namespace, Name: configMap.Name}
	access := kube.RoleWithBinding(meta, kube.OneObject("", "configmaps", meta.Name, "get", "update"), kube.Account(meta.Namespace, meta.Name))
	if err := u.Client.For(configMap).Converge(ctx, append(access, &corev1.ServiceAccount{ObjectMeta: meta})...); err != nil {
		return err
	}
	job := newJob(req, u.Image, configMap)
	if len(earlier) > 0 {
		makeNextAttempt(job, earlier[0])
		if condition(earlier[0], batchv1.JobFailed) != nil {
			earlier = earlier[1:]
		}
	}
	if err := client.IgnoreAlreadyExists(u.Client.Create(ctx, job)); err != nil {
		return fmt.Errorf("cannot create the Job that unpacks %s: %w", req.Image, err)
	}
	return kube.Remove(ctx, u.Client.For(configMap), earlier...)
}

// obstacles says why a Job's pods do not run, if they say so.
func (u Unpacker) obstacles(ctx context.Context, job *batchv1.Job) string {
	for _, pod := range kube.ListCached(ctx, u.Client, &corev1.Pod{}, client.InNamespace(job.Namespace), client.MatchingLabels{batchv1.JobNameLabel: job.Name}) {
		for _, status := range pod.Status.InitContainerStatuses {
			if waiting := status.State.Waiting; waiting != nil && waiting.Message != "" && status.Name == helperpod.ExtractContainer {
				return ": the image cannot be pulled; see pod " + pod.Namespace + "/" + pod.Name
			}
		}
		for _, c := range pod.Status.Conditions {
			if c.Reason == corev1.PodReasonUnschedulable {
				return ": " + c.Message
			}
		}
	}
	return ""
}
