package subscription

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	corev1 "k8s.io/api/core/v1"

	"github.com/olmconform/olmconform/reference/internal/kube"
	"github.com/olmconform/olmconform/reference/internal/lists"
	"github.com/olmconform/olmconform/reference/internal/plansteps"
	"github.com/olmconform/olmconform/reference/internal/resolver"
	"github.com/olmconform/olmconform/reference/internal/unpack"
)

// An OperatorGroup's settings for unpack Jobs.
const (
	timeoutAnnotation       = "operatorframework.io/bundle-unpack-timeout"
	retryIntervalAnnotation = "operatorframework.io/bundle-unpack-min-retry-interval"
	defaultUnpackTimeout    = 10 * time.Minute
)

// unpack returns the content of the bundle images among installs, by CSV name,
// or the outcome to report until all are there. They are unpacked side by side.
func (r *reconciler) unpack(ctx context.Context, ns *namespace, installs []resolver.Install, reuse bool) (map[string]*corev1.ConfigMap, *outcome, error) {
	unpacked := map[string]*corev1.ConfigMap{}
	var stopped outcome
	var recheckAfter time.Duration
	for _, install := range installs {
		if install.Bundle.BundlePath == "" {
			continue
		}
		req, err := ns.unpackRequest(install)
		if err != nil {
			return nil, cannotUnpack(err), nil
		}
		req.Reuse = reuse
		result, err := r.unpacker.Unpack(ctx, req)
		switch {
		case kube.IsRace(err):
			return nil, &outcome{undecided: true}, err
		case err != nil:
			return nil, cannotUnpack(err), err
		case result.Failed:
			stopped = obstructed(v1alpha1.SubscriptionBundleUnpackFailed, "BundleUnpackFailed", result.Message)
		case result.ConfigMap == nil && stopped.obstacle.Type == "":
			stopped = obstructed(v1alpha1.SubscriptionBundleUnpacking, "UnpackingInProgress", result.Message)
		}
		unpacked[install.Name], recheckAfter = result.ConfigMap, sooner(recheckAfter, result.RecheckAfter)
	}
	if stopped.obstacle.Type == "" {
		return unpacked, nil, nil
	}
	stopped.recheckAfter = recheckAfter
	return nil, &stopped, nil
}

func cannotUnpack(err error) *outcome {
	return new(obstructed(v1alpha1.SubscriptionBundleUnpackFailed, "ErrorPreventedUnpacking", err.Error()))
}

func (ns *namespace) unpackRequest(install resolver.Install) (req unpack.Request, err error) {
	req.Catalog, req.Image = ns.catalog(install.Source).Source, install.Bundle.BundlePath
	for _, sub := range ns.subscriptions {
		if install.Subscribed && sub.Spec.Package != install.Package {
			continue
		}
		if sub.Spec.Config != nil {
			req.Tolerations = append(req.Tolerations, sub.Spec.Config.Tolerations...)
		}
		if sub.CreationTimestamp.After(req.WantedSince) {
			req.WantedSince = sub.CreationTimestamp.Time
		}
	}
	if req.Timeout, err = ns.groupDuration(timeoutAnnotation, defaultUnpackTimeout); err == nil {
		req.RetryInterval, err = ns.groupDuration(retryIntervalAnnotation, 0)
	}
	return req, err
}

// groupDuration reads an annotation of the OperatorGroup. One that is absent or negative gives fallback.
func (ns *namespace) groupDuration(annotation string, fallback time.Duration) (time.Duration, error) {
	text, ok := ns.groups[0].Annotations[annotation]
	d, err := time.ParseDuration(text)
	if ok && err != nil {
		return 0, fmt.Errorf("annotation %s of OperatorGroup %s: %w", annotation, ns.groups[0].Name, err)
	}
	if !ok || d < 0 {
		return fallback, nil
	}
	return d, nil
}

// statusOf returns the status of a new plan for installs, or the outcome to report for a broken bundle.
func statusOf(ns *namespace, installs []resolver.Install, unpacked map[string]*corev1.ConfigMap) (status v1alpha1.InstallPlanStatus, _ *outcome) {
	for _, install := range installs {
		// A first install keeps its channel's edge, and so takes over from a CSV that was made by hand.
		install.Replaces = cmp.Or(install.Replaces, install.Bundle.Replaces)
		steps, err := plansteps.For(install, ns.name, unpacked[install.Name])
		if err != nil && unpacked[install.Name] == nil {
			return status, unresolved(err)
		} else if err != nil {
			return status, cannotUnpack(err)
		}
		status.Plan = append(status.Plan, steps...)
		status.CatalogSources = lists.Union(status.CatalogSources, install.Source.Name)
		if unpacked[install.Name] != nil {
			status.BundleLookups = append(status.BundleLookups, v1alpha1.BundleLookup{
				Path: install.Bundle.BundlePath, Identifier: install.Name, Replaces: install.Replaces, Properties: install.Properties(),
				CatalogSourceRef: &corev1.ObjectReference{Namespace: install.Source.Namespace, Name: install.Source.Name},
			})
		}
	}
	plansteps.Order(status.Plan)
	return status, nil
}
