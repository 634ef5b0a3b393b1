// Package unpack keeps bundles in ConfigMaps for as long as they are needed. Jobs do the pulling
// of images, so that the nodes' mirrors and credentials apply.
package unpack

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing/fstest"
	"time"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/olmconform/olmconform/internal/olm/bundle"
	"github.com/olmconform/olmconform/reference/internal/helperpod"
	"github.com/olmconform/olmconform/reference/internal/kube"
	"github.com/olmconform/olmconform/reference/internal/lists"
)

// Label marks a bundle's ConfigMap, Jobs and pods. Its value is the ConfigMap's name.
const Label = "operatorframework.io/bundle-unpack-ref"

// Kinds are those of the objects that carry Label.
var Kinds = []client.Object{
	&corev1.ConfigMap{}, &batchv1.Job{}, &corev1.Pod{}, &corev1.ServiceAccount{}, &rbacv1.Role{}, &rbacv1.RoleBinding{},
}

// Request asks for one bundle. Namespaces that share a catalog share the work.
type Request struct {
	Catalog *v1alpha1.CatalogSource
	// Manifests are the content of an inline bundle. The fields below are for the other kind.
	Manifests []string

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
	client    kube.Client
	image     string
	collector *collector
}

// Setup returns an Unpacker, and adds the controller that clears up after it. image holds olm-reference.
func Setup(mgr *kube.Manager, image string) *Unpacker {
	u := &Unpacker{client: mgr.Client, image: image, collector: newCollector(mgr.Client)}
	u.collector.setup(mgr)
	return u
}

// Unpack starts or continues the work on all that a namespace asks for, side by side, and
// returns the results under the requests' names. It never waits for a Job.
func (u *Unpacker) Unpack(ctx context.Context, namespace string, requests map[string]Request) (map[string]Result, error) {
	keys := map[string]client.ObjectKey{}
	for name, req := range requests {
		keys[name] = req.key()
	}
	u.collector.want(namespace, slices.Collect(maps.Values(keys))...)

	results := map[string]Result{}
	for _, name := range slices.Sorted(maps.Keys(requests)) {
		var err error
		if results[name], err = u.unpack(ctx, requests[name], keys[name]); err != nil {
			return results, fmt.Errorf("bundle %s: %w", name, err)
		}
	}
	return results, nil
}

// Release says that a namespace no longer waits for any bundle.
func (u *Unpacker) Release(namespace string) {
	u.collector.want(namespace)
}

// key names the ConfigMap after the image, as upstream does, or after the content.
func (req Request) key() client.ObjectKey {
	digest := sha256.Sum256([]byte(req.Image + strings.Join(req.Manifests, "\x00")))
	return client.ObjectKey{Namespace: req.Catalog.Namespace, Name: hex.EncodeToString(digest[:])[:validation.LabelValueMaxLength]}
}

func (u *Unpacker) unpack(ctx context.Context, req Request, key client.ObjectKey) (Result, error) {
	configMap := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name}}
	// A namespace's catalogs share the bundles that they have in common.
	catalogs := kube.ListCached[client.Object](ctx, u.client, req.Catalog, client.InNamespace(key.Namespace))
	err := u.client.For(req.Catalog, catalogs...).Ensure(ctx, configMap, func() error {
		kube.AddOwner(configMap, req.Catalog)
		metav1.SetMetaDataLabel(&configMap.ObjectMeta, Label, key.Name)
		if req.Image != "" || len(configMap.BinaryData) > 0 {
			return nil
		}
		return store(req.Manifests, configMap)
	})
	if err != nil || req.Image == "" {
		return Result{ConfigMap: configMap}, err
	}
	jobs := u.jobsOf(ctx, configMap)
	var job *batchv1.Job
	if len(jobs) > 0 {
		job = jobs[0]
	}
	result, attempt := judge(req, configMap, job, time.Now())
	if result.ConfigMap != nil || result.Failed {
		return result, nil
	}
	// Not only at the start: these may go late with an earlier ConfigMap of the same name.
	if err := u.client.For(configMap).Converge(ctx, accessTo(configMap)...); err != nil {
		return result, err
	}
	if attempt {
		return result, u.attempt(ctx, req, configMap, jobs)
	}
	result.Message += u.obstacles(ctx, job)
	return result, nil
}

// store gives configMap what a Job would, had the manifests come in an image.
func store(manifests []string, configMap *corev1.ConfigMap) error {
	files := fstest.MapFS{}
	for i, manifest := range manifests {
		files[fmt.Sprintf("manifests/%06d.yaml", i)] = &fstest.MapFile{Data: []byte(manifest)}
	}
	return bundle.ToConfigMap(files, configMap, bundle.Packing{Compress: true, ManifestsOnly: true})
}

// accessTo returns the account that may fill configMap, with its rights.
func accessTo(configMap *corev1.ConfigMap) []client.Object {
	name := configMap.Name
	meta := metav1.ObjectMeta{Namespace: configMap.Namespace, Name: name, Labels: map[string]string{Label: name}}
	rights := kube.RoleWithBinding(meta, kube.OneObject("", "configmaps", name, "get", "update"), kube.Account(meta.Namespace, name))
	return append(rights, &corev1.ServiceAccount{ObjectMeta: meta})
}

// jobsOf returns the attempts at filling configMap, latest first.
func (u *Unpacker) jobsOf(ctx context.Context, configMap *corev1.ConfigMap) []*batchv1.Job {
	labelled := client.MatchingLabels{Label: configMap.Name}
	jobs := kube.ListCached(ctx, u.client, &batchv1.Job{}, client.InNamespace(configMap.Namespace), labelled)
	jobs = lists.Filter(jobs, func(job *batchv1.Job) bool { return kube.IsOwnedBy(job, configMap) })
	slices.SortFunc(jobs, func(a, b *batchv1.Job) int { return cmp.Compare(attemptOf(b), attemptOf(a)) })
	return jobs
}

// attempt starts a Job. Of the earlier ones it keeps only the last failure, for its logs.
func (u *Unpacker) attempt(ctx context.Context, req Request, configMap *corev1.ConfigMap, earlier []*batchv1.Job) error {
	job := newJob(req, u.image, configMap, kube.Cached[corev1.Namespace](ctx, u.client, "", configMap.Namespace))
	if len(earlier) > 0 {
		makeNextAttempt(job, earlier[0])
		if condition(earlier[0], batchv1.JobFailed) != nil {
			earlier = earlier[1:]
		}
	}
	if err := client.IgnoreAlreadyExists(u.client.Create(ctx, job)); err != nil {
		return fmt.Errorf("cannot create the Job that unpacks %s: %w", req.Image, err)
	}
	return kube.Remove(ctx, u.client.For(configMap), earlier...)
}

// obstacles says why a Job's pods do not run, if they say so.
func (u *Unpacker) obstacles(ctx context.Context, job *batchv1.Job) string {
	labelled := client.MatchingLabels{batchv1.JobNameLabel: job.Name}
	for _, pod := range kube.ListCached(ctx, u.client, &corev1.Pod{}, client.InNamespace(job.Namespace), labelled) {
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
