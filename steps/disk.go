package steps

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/util/diff"

	"github.com/olmconform/olmconform/fixtures"
	"github.com/olmconform/olmconform/internal/olm/catalog"
	"github.com/olmconform/olmconform/internal/olm/content"
	"github.com/olmconform/olmconform/internal/world"
	"github.com/olmconform/olmconform/internal/world/observe"
	"github.com/olmconform/olmconform/internal/world/stage"
)

// onDisk is where the content of a catalog made by these sentences is kept.
const onDisk = "disk"

const openShiftTemplate = "the cluster acts as OpenShift"

var diskSentences = topic{"Your own bundles", []sentence{
	{"a catalog[ {name}] offering[ only {bundle} of] what is in {names}",
		`a catalog offering what is in "bundles/1.0.0" and "dependencies"`,
		"Paths are relative to the feature file, and may be anything that `olmconform check` reads from disk. " +
			"Later steps name these packages and versions as they do fixtures. " +
			"With `only`, the catalog has that bundle and whatever it may depend on. " +
			"The scenario must be `@exclusive`, since the bundles keep their real names.", (*scene).offerFromDisk},
	{"the catalog[ {name}] moves on to[ only {bundle} of] what is in {names}", `the catalog moves on to what is in "bundles"`,
		"Replaces all that such a catalog offers.", (*scene).moveOnFromDisk},
	{openShiftTemplate, openShiftTemplate,
		"From now on serving certificates are issued, and OpenShift's APIs have stand-ins. The scenario must be `@exclusive`.",
		(*scene).actAsOpenShift},
	{"{bundle} and its dependencies are installed[, (if they still can be)]", `"lantern" 1.0.0 and its dependencies are installed`,
		"For a bundle from disk. Waits as long as its size warrants, and gives up early if the target refuses it. " +
			"With `if they still can be`, a failure skips the scenario.", (*scene).fullyInstalled},
	{"the examples of {bundle} are created", `the examples of "lantern" 1.0.0 are created`,
		"Those of the CSV's `alm-examples` that its CRDs admit, in the place of any earlier ones.", (*scene).createExamples},
	{"the examples have survived", "the examples have survived",
		"They are the objects that were created. In the sandbox they also have every field that they were given.",
		(*scene).examplesSurvive},
	{"{bundle} has rolled out, with the resources that it asks for",
		`"lantern" 1.0.0 has rolled out, with the resources that it asks for`,
		"Every Deployment of the CSV. The CSV is Succeeded, and has not failed since the last When step.", (*scene).rolledOut},
	{"nothing that was made for {bundle} is left", `nothing that was made for "lantern" 1.0.0 is left`,
		"For a bundle from disk. CRDs may stay; its other objects outside namespaces give a warning.", (*scene).nothingLeft},
}}

// disk is what a scenario has loaded from disk.
type disk struct {
	// featureFile is what paths are relative to.
	featureFile string
	stage       *stage.Stage
	bundles     []*content.Bundle
}

func (d disk) bundle(ref bundleRef) (*content.Bundle, error) {
	if i := slices.IndexFunc(d.bundles, ref.is); i >= 0 {
		return d.bundles[i], nil
	}
	return nil, fmt.Errorf("no earlier step loaded %s from disk", ref)
}

func (b bundleRef) is(other *content.Bundle) bool {
	return other.Package == b.pkg && other.Version.String() == b.version.String()
}

// realCSVName is the name of the CSV from disk that would have the given name as a fixture, if there is one.
func (d disk) realCSVName(name string) string {
	for _, b := range d.bundles {
		if fixtures.CSVName(b.Package, b.Version.String()) == name {
			return b.Name
		}
	}
	return name
}

func (s *scene) offerFromDisk(ctx context.Context, name string, only bundleRef, paths names) error {
	c, err := s.newCatalog(ctx, name, "", nil)
	if err != nil {
		return err
	}
	c.contentIn = onDisk
	c.podConfig().SecurityContextConfig = v1alpha1.Restricted
	if err := s.publishFromDisk(ctx, c, only, paths); err != nil {
		return err
	}
	if err := s.Create(ctx, c.source.DeepCopy()); err != nil {
		return err
	}
	return s.Await(ctx, s.readiness(c.ref(), "ready"))
}

func (s *scene) moveOnFromDisk(ctx context.Context, name string, only bundleRef, paths names) error {
	c, err := s.catalog(name)
	if err != nil {
		return err
	}
	if c.contentIn != onDisk {
		return fmt.Errorf("the catalog %q was not loaded from disk", c.name)
	}
	if err := s.publishFromDisk(ctx, c, only, paths); err != nil {
		return err
	}
	return change(ctx, s, c.ref(), func(source *v1alpha1.CatalogSource) error {
		source.Spec.Image = c.source.Spec.Image
		return nil
	})
}

func (s *scene) publishFromDisk(ctx context.Context, c *catalogFixture, only bundleRef, paths names) error {
	library, err := sourcesIn(ctx).library(s.disk.featureFile, paths, only)
	if err != nil {
		return err
	}
	if err := s.setStage(ctx); err != nil {
		return err
	}
	var offer *content.Offer
	if only.pkg == "" {
		offer, err = s.disk.stage.OfferAll(ctx, library)
	} else {
		offer, err = s.disk.stage.Release(ctx, library, only.in(library))
	}
	if err != nil {
		return err
	}
	c.bundles = nil
	for _, b := range offer.Bundles {
		outline := outlineOf(b, library.SourceOf(b.Package).Catalog.Packages[b.Package])
		if only.is(b) {
			outline.DefaultChannel, outline.Channels = stage.ReleaseChannel, []string{stage.ReleaseChannel}
		}
		c.bundles = append(c.bundles, outline)
	}
	s.disk.bundles = append(s.disk.bundles, offer.Bundles...)
	c.source.Spec.Image, err = s.disk.stage.Publish(ctx, offer)
	return err
}

// outlineOf tells the other steps which channels a bundle is in, and which bundles it succeeds.
func outlineOf(b *content.Bundle, p *catalog.Package) *draft {
	outline := &fixtures.Bundle{Package: b.Package, DefaultChannel: p.DefaultChannel, CSV: &v1alpha1.ClusterServiceVersion{}}
	outline.CSV.Name = b.Name
	for _, channel := range catalog.Sorted(p.Channels) {
		for _, entry := range channel.Entries {
			if entry.Name == b.Name {
				outline.Channels = append(outline.Channels, channel.Name)
				outline.CSV.Spec.Skips = slices.Concat(outline.CSV.Spec.Skips, entry.Skips, []string{entry.Replaces})
			}
		}
	}
	return &draft{Bundle: outline}
}

func (s *scene) setStage(ctx context.Context) (err error) {
	if s.disk.stage == nil {
		s.disk.stage, err = stage.New(ctx, s.World)
	}
	return err
}

func (s *scene) actAsOpenShift(ctx context.Context) error {
	if err := s.setStage(ctx); err != nil {
		return err
	}
	return s.disk.stage.ActAsOpenShift(ctx)
}

func (s *scene) fullyInstalled(ctx context.Context, ref bundleRef, ifPossible string) error {
	b, err := s.disk.bundle(ref)
	if err != nil {
		return err
	}
	defer s.MarkCause()
	err = s.disk.stage.AwaitInstalled(ctx, b)
	if _, failed := errors.AsType[*world.Failure](err); failed && ifPossible != "" {
		return stage.NotCheckable("the earlier version %s can no longer be installed: %v", b.Name, err)
	}
	return err
}

func (s *scene) createExamples(ctx context.Context, ref bundleRef) error {
	b, err := s.disk.bundle(ref)
	if err != nil {
		return err
	}
	return s.disk.stage.CreateExamples(ctx, b)
}

func (s *scene) examplesSurvive() world.Probe {
	if s.disk.stage == nil {
		return func(context.Context) error { return errors.New("no earlier step created examples") }
	}
	return s.disk.stage.ExamplesSurvive
}

func (s *scene) nothingLeft(ctx context.Context, ref bundleRef) error {
	b, err := s.disk.bundle(ref)
	if err != nil {
		return err
	}
	return s.disk.stage.AwaitRemoved(ctx, b)
}

func (s *scene) rolledOut(bundle bundleRef) world.Check {
	ref := refer("%s", bundle)
	neverFailed := func(view observe.View) error {
		for _, revision := range s.history(view[len(view.Until(s.Cause())):], ref) {
			if phase, _ := phaseOf(revision); phase == string(v1alpha1.CSVPhaseFailed) {
				return irreparable(ref.text+" not to fail", "%s", observe.State(revision))
			}
		}
		return nil
	}
	wanted := "to have rolled out, with the resources that it asks for"
	return all(neverFailed, s.installed(bundle, nil), each(s, ref, wanted, func(view observe.View, c *csv) string {
		for _, declared := range c.Spec.InstallStrategy.StrategySpec.DeploymentSpecs {
			if seen := lagsBehind(deploymentOf(view, c, declared.Name), declared.Spec.Template.Spec); seen != "" {
				return fmt.Sprintf("Deployment %s %s", declared.Name, seen)
			}
		}
		return ""
	}))
}

func lagsBehind(live *appsv1.Deployment, declared corev1.PodSpec) string {
	have := slices.Concat(live.Spec.Template.Spec.InitContainers, live.Spec.Template.Spec.Containers)
	for _, want := range slices.Concat(declared.InitContainers, declared.Containers) {
		i := slices.IndexFunc(have, func(c corev1.Container) bool { return c.Name == want.Name })
		if i < 0 {
			return "lacks the container " + want.Name
		}
		if !equality.Semantic.DeepEqual(want.Resources, have[i].Resources) {
			return fmt.Sprintf("gives the container %s other resources:\n%s", want.Name, diff.Diff(want.Resources, have[i].Resources))
		}
	}
	status := live.Status
	outdated := status.ObservedGeneration < live.Generation || status.UpdatedReplicas < status.Replicas
	if outdated || status.AvailableReplicas < *live.Spec.Replicas {
		return "is at " + observe.State(live)
	}
	return ""
}
