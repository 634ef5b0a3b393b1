package steps

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"

	"github.com/olmconform/olmconform/fixtures"
	"github.com/olmconform/olmconform/internal/olm/catalog"
	"github.com/olmconform/olmconform/internal/olm/content"
	"github.com/olmconform/olmconform/internal/spec/scenario"
	"github.com/olmconform/olmconform/internal/world/stage"
)

// onDisk is where the content of a catalog made by these sentences is kept.
const onDisk = "disk"

var diskSentences = topic{"Your own bundles", []sentence{
	{"a catalog[ {name}] offering what is in {names}", `a catalog offering what is in "bundles/1.0.0" and "dependencies"`,
		"Paths are relative to the feature file, and may be anything that `olmconform check` reads from disk. " +
			"Later steps name these packages and versions as they do fixtures. " +
			"The scenario must be `@exclusive`, since the bundles keep their real names.", (*scene).offerFromDisk},
	{"the catalog[ {name}] moves on to what is in {names}", `the catalog moves on to what is in "bundles"`,
		"Replaces all that such a catalog offers.", (*scene).moveOnFromDisk},
}}

// disk is what a scenario has loaded from disk.
type disk struct {
	// featureFile is what paths are relative to.
	featureFile string
	stage       *stage.Stage
	bundles     []*content.Bundle
}

// Unique leaves the name of a package from disk as it is.
func (s *scene) Unique(name string) string {
	if slices.ContainsFunc(s.disk.bundles, func(b *content.Bundle) bool { return b.Package == name }) {
		return name
	}
	return s.World.Unique(name)
}

// Plain gives a CSV from disk the name that it would have as a fixture, which is how steps know it.
func (s *scene) Plain(text string) string {
	for _, b := range s.disk.bundles {
		if b.Name == text {
			return fixtures.CSVName(b.Package, b.Version.String())
		}
	}
	return s.World.Plain(text)
}

// realCSVName undoes what Plain does to the name of a CSV from disk.
func (d disk) realCSVName(name string) string {
	for _, b := range d.bundles {
		if fixtures.CSVName(b.Package, b.Version.String()) == name {
			return b.Name
		}
	}
	return name
}

func (s *scene) offerFromDisk(ctx context.Context, name string, paths names) error {
	c, err := s.newCatalog(ctx, name, "", nil)
	if err != nil {
		return err
	}
	c.contentIn = onDisk
	if err := s.publishFromDisk(ctx, c, paths); err != nil {
		return err
	}
	if err := s.Create(ctx, c.source.DeepCopy()); err != nil {
		return err
	}
	return s.Await(ctx, s.readiness(c.ref(), "ready"))
}

func (s *scene) moveOnFromDisk(ctx context.Context, name string, paths names) error {
	c, err := s.catalog(name)
	if err != nil {
		return err
	}
	if c.contentIn != onDisk {
		return fmt.Errorf("the catalog %q was not loaded from disk", c.name)
	}
	if err := s.publishFromDisk(ctx, c, paths); err != nil {
		return err
	}
	return change(ctx, s, c.ref(), func(source *v1alpha1.CatalogSource) error {
		source.Spec.Image = c.source.Spec.Image
		return nil
	})
}

func (s *scene) publishFromDisk(ctx context.Context, c *catalogFixture, paths names) error {
	library, err := loadFromDisk(s.disk.featureFile, paths)
	if err != nil {
		return err
	}
	var offer content.Offer
	for _, source := range library {
		for _, p := range catalog.Sorted(source.Catalog.Packages) {
			offer.AddPackage(source, p.Name)
		}
	}
	if len(offer.LeftOut) > 0 {
		return stage.NotCheckable("%s: %s", offer.LeftOut[0].Name, offer.LeftOut[0].Missing)
	}
	c.bundles = nil
	for _, b := range offer.Bundles {
		if err := stage.Admit(ctx, s.World, b); err != nil {
			return err
		}
		c.bundles = append(c.bundles, outlineOf(b, library.SourceOf(b.Package).Catalog.Packages[b.Package]))
	}
	if s.disk.stage == nil {
		s.disk.stage = stage.New(s.World)
	}
	s.disk.bundles = append(s.disk.bundles, offer.Bundles...)
	c.source.Spec.Image, err = s.disk.stage.Publish(ctx, &offer)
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

// loadFromDisk refuses whatever has a fault, and a package that is in two of the paths.
func loadFromDisk(featureFile string, paths names) (content.Library, error) {
	var library content.Library
	for _, path := range paths {
		if !filepath.IsAbs(path) {
			path = filepath.Join(filepath.Dir(featureFile), path)
		}
		source, err := content.LoadPath(path)
		if err != nil {
			return nil, err
		}
		fault := source.Fault
		for _, b := range source.Bundles {
			if other := library.SourceOf(b.Package); other != nil {
				fault = fmt.Errorf("the package %s is also in %s; name one folder that has all its versions", b.Package, other.Name)
			} else if b.Manifests != nil && !b.Installable() {
				fault = errors.New(strings.Join(b.Faults, "; "))
			}
		}
		if fault != nil {
			return nil, fmt.Errorf("%s: %w", path, fault)
		}
		library = append(library, source)
	}
	return library, nil
}

// lintDiskStep reads what a step loads from disk, so that a mistake there costs no cluster.
func lintDiskStep(s scenario.Scenario, step scenario.Step) error {
	_, list, loads := strings.Cut(step.Text, ` what is in "`)
	takesPaths := func(d definition) bool { return strings.HasSuffix(d.template, " what is in {names}") }
	if !loads || !slices.ContainsFunc(matchingDefinitions(step.Text), takesPaths) {
		return nil
	}
	if !s.Has(scenario.Exclusive) {
		return errors.New("a scenario that loads bundles from disk needs the tag " + scenario.Exclusive)
	}
	var paths names
	err := paths.UnmarshalText([]byte(`"` + list))
	_, loadErr := loadFromDisk(s.File, paths)
	return cmp.Or(err, loadErr)
}
