package check

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/cucumber/godog"
	"github.com/operator-framework/api/pkg/operators/v1alpha1"

	"github.com/olmconform/olmconform/internal/bed/cluster"
	"github.com/olmconform/olmconform/internal/olm/content"
	"github.com/olmconform/olmconform/internal/world"
	"github.com/olmconform/olmconform/internal/world/stage"
)

// trial is the state of one scenario of a check.
type trial struct {
	*subject
	check *Check
	// isFirst marks the subject that carries the warnings about the whole check.
	isFirst bool
	w       *world.World
	stage   *stage.Stage
	// released are the bundles that the catalog has offered so far.
	released []*content.Bundle
	// current is the bundle that the catalog offers, and previous the one before it.
	current, previous *content.Bundle
	offer             *content.Offer
	catalogSource     *v1alpha1.CatalogSource
	subscription      *v1alpha1.Subscription
}

// Register adds the steps that Scenarios uses. They compare a cluster with a bundle's own manifests,
// so they have no place in the specification's vocabulary.
func (c *Check) Register(sc *godog.ScenarioContext, w *world.World) {
	t := &trial{check: c, w: w, stage: stage.New(w)}
	sc.Before(func(ctx context.Context, running *godog.Scenario) (context.Context, error) {
		i := slices.IndexFunc(c.subjects, func(s *subject) bool { return s.Name == running.Uri })
		if i < 0 {
			return ctx, fmt.Errorf("%s is no subject of this check", running.Uri)
		}
		t.subject, t.isFirst = c.subjects[i], i == 0
		return ctx, nil
	})
	const quoted = `("(?:[^"\\]|\\.)*")`
	sc.Step(`^its packages and channels are valid$`, t.catalogIsValid)
	sc.Step(`^the bundle `+quoted+` is valid$`, t.bundleIsValid)
	sc.Step(`^a catalog with the bundle `+quoted+` and whatever it may depend on$`, t.createCatalog)
	sc.Step(`^the catalog moves on to the bundle `+quoted+`, with its edges in channel `+quoted+`$`, t.moveCatalogOn)
	sc.Step(`^its package is subscribed to in (\w+) mode$`, t.subscribe)
	sc.Step(`^the bundle ".*" is installed$`, t.isInstalled)
	sc.Step(`^its Deployments have the resources that its CSV asks for$`, t.resourcesAreKept)
	sc.Step(`^its Subscription is given a variable, a volume and a toleration$`, t.configure)
	sc.Step(`^its Deployments carry that config within (\d+) seconds$`, t.configIsApplied)
	sc.Step(`^its Deployments roll out without its CSV failing$`, t.rollsOut)
	sc.Step(`^its Operator reports that its CSV succeeded$`, t.statusIsReported)
	sc.Step(`^its Subscription and its CSV are deleted$`, t.uninstall)
	sc.Step(`^nothing that was made for its CSV is left$`, t.nothingIsLeft)
}

func (t *trial) warn(warnings ...string) { t.w.Warnings = append(t.w.Warnings, warnings...) }

func (t *trial) catalogIsValid() error {
	t.warn(t.Warnings...)
	if t.isFirst && t.w.Bed.Cluster.Kind() == cluster.Sandbox {
		t.warn("in the sandbox an operator's own containers do not run; use --cluster kind to run them")
	}
	return t.Fault
}

func (t *trial) bundleIsValid(label string) error {
	b := t.bundles[label]
	if b.Manifests == nil {
		return stage.NotCheckable("%s", b.Missing)
	}
	found := validate(b)
	t.warn(found.warnings...)
	if b.Installable() {
		unserved, err := stage.Unserved(t.w, b)
		if err != nil {
			return err
		}
		for _, kind := range unserved {
			if !stage.IsAddOn(kind) && slices.Contains(upstreamKinds, kind.Kind) {
				found.faults = append(found.faults, fmt.Sprintf(
					"it holds a %s of %q, which this version of Kubernetes does not serve", kind.Kind, kind.GroupVersion()))
			}
		}
	}
	if len(found.faults) > 0 {
		return errors.New(strings.Join(found.faults, "\n"))
	}
	return nil
}
