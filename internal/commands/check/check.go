// Package check judges an author's own bundles and catalogs. It turns them into scenarios, which run
// and are reported like the specification's.
package check

import (
	"context"
	"fmt"
	"io"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/olmconform/olmconform/internal/olm/content"
	"github.com/olmconform/olmconform/internal/report/plain"
	"github.com/olmconform/olmconform/internal/spec/scenario"
	"github.com/olmconform/olmconform/steps"
)

const parallelPulls = 8

// The platforms that a cluster can act as.
const (
	Kubernetes = "kubernetes"
	OpenShift  = "openshift"
)

// Options say what to check.
type Options struct {
	// Subjects are the paths and images to judge, each on its own.
	Subjects []string
	// Catalogs supply dependencies, earlier versions, and the content of bundles that a subject only names.
	Catalogs []string
	// Packages, if any, narrows the subjects to these packages.
	Packages []string
	// Prerequisites are files of objects to create before each install.
	Prerequisites []string
	// Platform is Kubernetes, OpenShift, or empty for the former.
	Platform string
	// Pull allows pulling the bundle images that catalogs and templates name.
	Pull     bool
	Progress io.Writer
}

// Check is what was loaded, ready to be turned into scenarios.
type Check struct {
	subjects []*subject
	// Sources has all that was read, by the names that the scenarios use.
	Sources steps.Sources
	// preamble starts every scenario that needs a cluster.
	preamble []scenario.Step
}

// subject is one source under judgement.
type subject struct {
	*content.Source
	// library is the source itself, then the catalogs.
	library content.Library
	// packages are those to judge.
	packages []string
}

// Load reads everything that the check needs. An error is a mistake in the input.
func Load(ctx context.Context, options Options) (*Check, error) {
	c := &Check{Sources: steps.NewSources()}
	if err := c.prepare(options); err != nil {
		return nil, err
	}
	pull := puller(ctx, options)
	var catalogs content.Library
	for _, name := range options.Catalogs {
		source, err := content.Load(ctx, name, pull)
		if err != nil {
			return nil, fmt.Errorf("--catalog %w", err)
		}
		if source.Fault != nil {
			return nil, fmt.Errorf("--catalog %s: %w", name, source.Fault)
		}
		catalogs = append(catalogs, source)
	}
	unknown := slices.Clone(options.Packages)
	for i, name := range options.Subjects {
		if slices.Index(options.Subjects, name) < i {
			continue
		}
		source, err := content.Load(ctx, name, pull)
		if err != nil {
			return nil, err
		}
		source.Follow(catalogs)
		s := newSubject(source, catalogs, options.Packages)
		unknown = slices.DeleteFunc(unknown, func(name string) bool { return s.Fault != nil || slices.Contains(s.packages, name) })
		if s.Fault == nil {
			s.complete(ctx, options)
		}
		c.subjects = append(c.subjects, s)
	}
	if len(unknown) > 0 {
		return nil, fmt.Errorf("--package: there is no package %q", unknown[0])
	}
	return c, ctx.Err()
}

func (c *Check) prepare(options Options) error {
	switch options.Platform {
	case "", Kubernetes:
	case OpenShift:
		c.preamble = append(c.preamble, given("the cluster acts as OpenShift"))
	default:
		return fmt.Errorf("--platform is %s or %s, not %q", Kubernetes, OpenShift, options.Platform)
	}
	for _, file := range options.Prerequisites {
		objects, err := content.ReadObjects(file)
		if err != nil {
			return fmt.Errorf("--apply %w", err)
		}
		c.preamble = append(c.preamble, given("the YAML from %s is applied", c.Sources.NameFile(file, objects)))
	}
	return nil
}

// puller pulls each image once, since an operator's templates mostly name the same ones.
func puller(ctx context.Context, options Options) content.Puller {
	if !options.Pull {
		return nil
	}
	pulled := map[string]*content.Bundle{}
	return func(image string) *content.Bundle {
		if _, tried := pulled[image]; !tried {
			fmt.Fprintln(options.Progress, "Pulling", plain.Line(image))
			pulled[image] = content.PullBundle(ctx, image)
		}
		return pulled[image]
	}
}

func newSubject(source *content.Source, catalogs content.Library, only []string) *subject {
	s := &subject{Source: source, library: slices.Concat(content.Library{source}, catalogs)}
	for _, b := range source.Bundles {
		if !slices.Contains(s.packages, b.Package) && (len(only) == 0 || slices.Contains(only, b.Package)) {
			s.packages = append(s.packages, b.Package)
		}
	}
	return s
}

// complete finds the content of the bundles that the subject's scenarios may install: in the
// catalogs, or else, if that is allowed, in their images.
func (s *subject) complete(ctx context.Context, options Options) {
	var needed []*content.Bundle
	for _, name := range s.packages {
		own := slices.Clone(s.BundlesOf(name))
		for _, e := range edgesOf(s.Catalog.Packages[name], s.library.Versions(name)) {
			own = append(own, e.from)
		}
		needed = append(needed, own...)
		for _, dependency := range s.library.Dependencies(own) {
			needed = append(needed, s.library.SourceOf(dependency).BundlesOf(dependency)...)
		}
	}
	var pulls errgroup.Group
	pulls.SetLimit(parallelPulls)
	seen := map[*content.Bundle]bool{}
	for _, b := range needed {
		if seen[b] {
			continue
		}
		seen[b] = true
		if s.borrow(b) || !options.Pull || b.Image == "" {
			continue
		}
		fmt.Fprintln(options.Progress, "Pulling", plain.Line(b.Image))
		pulls.Go(func() error { b.Pull(ctx); return nil })
	}
	_ = pulls.Wait() // A bundle that cannot be pulled says so itself.
}

// borrow gives a bundle the content of its namesake in another source, and reports whether it has any.
func (s *subject) borrow(b *content.Bundle) bool {
	for _, source := range s.library {
		if b.Manifests != nil {
			break
		}
		if twin := source.Bundle(b.Package, b.Name); twin != nil && twin != b {
			b.Borrow(twin)
		}
	}
	return b.Manifests != nil
}
