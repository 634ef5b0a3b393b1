package subscription

import (
	"fmt"
	"time"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"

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

// maxInlineBytes is how much of inline bundles a plan holds itself. Quoting can double that.
const maxInlineBytes = 512 << 10

// bundleRequests asks, by CSV name, for the bundles that plan's steps are to find in ConfigMaps:
// those that have an image, and inline ones if together they are large. plan may be nil.
func (ns *namespace) bundleRequests(installs []resolver.Install, plan *v1alpha1.InstallPlan) (map[string]unpack.Request, error) {
	inlineBytes := 0
	for _, install := range installs {
		for _, manifest := range plansteps.InlineManifests(install) {
			inlineBytes += len(manifest)
		}
	}
	requests, referred := map[string]unpack.Request{}, plansteps.ConfigMapsOf(plan)
	for _, install := range installs {
		req := unpack.Request{Catalog: catalogNamed(ns.catalogs, install.Source).Source, Reuse: plan != nil}
		_, isReferred := referred[install.Name]
		switch {
		case install.Bundle.BundlePath != "":
			if err := ns.describeJob(&req, install); err != nil {
				return nil, err
			}
		case isReferred || inlineBytes > maxInlineBytes:
			req.Manifests = plansteps.InlineManifests(install)
		default:
			continue
		}
		requests[install.Name] = req
	}
	return requests, nil
}

func (ns *namespace) describeJob(req *unpack.Request, install resolver.Install) (err error) {
	req.Image = install.Bundle.BundlePath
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
	return err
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

// unpackOutcome has an obstacle until all bundles that were asked for are there.
func (ns *namespace) unpackOutcome(installs []resolver.Install) (out outcome) {
	for _, install := range installs {
		result, wasAsked := ns.bundles[install.Name]
		switch {
		case result.Failed:
			out.obstacle = holding(unpackFailed, "BundleUnpackFailed", result.Message)
		case wasAsked && result.ConfigMap == nil && out.obstacle.Type == "":
			out.obstacle = holding(unpacking, "UnpackingInProgress", result.Message)
		}
		out.recheckAfter = sooner(out.recheckAfter, result.RecheckAfter)
	}
	return out
}
