package steps

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/olmconform/olmconform/internal/olm/content"
	"github.com/olmconform/olmconform/internal/spec/scenario"
)

// Sources are paths and images that were read before the run, by the names that steps give them.
type Sources struct {
	content map[string]*content.Source
	objects map[string][]content.Object
}

// NewSources returns sources to add to.
func NewSources() Sources {
	return Sources{content: map[string]*content.Source{}, objects: map[string][]content.Object{}}
}

type sourcesKey struct{}

// WithSources has the scenarios that run under the returned context take these sources in place of paths.
func WithSources(ctx context.Context, sources Sources) context.Context {
	return context.WithValue(ctx, sourcesKey{}, sources)
}

func sourcesIn(ctx context.Context) Sources {
	sources, _ := ctx.Value(sourcesKey{}).(Sources)
	return sources
}

// Name adds the sources, and returns the list by which a step names them.
func (all Sources) Name(sources ...*content.Source) string {
	var list []string
	for _, source := range sources {
		name := freeName(source.Name, func(name string) bool { return all.content[name] == nil || all.content[name] == source })
		all.content[name], list = source, append(list, name)
	}
	return strings.Join(list, " and ")
}

// NameFile adds a file's objects, and returns the name by which a step names them.
func (all Sources) NameFile(file string, objects []content.Object) string {
	name := freeName(file, func(name string) bool { return all.objects[name] == nil })
	all.objects[name] = objects
	return name
}

func freeName(text string, isFree func(string) bool) string {
	name := Quote(text)
	for n := 2; !isFree(name); n++ {
		name = Quote(fmt.Sprintf("%s (%d)", text, n))
	}
	return name
}

// Quote makes any text a {name} of a step, replacing what would end the name or the line.
func Quote(text string) string {
	return `"` + strings.Map(func(r rune) rune {
		if r == '"' || !unicode.IsPrint(r) {
			return '_'
		}
		return r
	}, text) + `"`
}

func relativeTo(featureFile, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(filepath.Dir(featureFile), path)
}

func (all Sources) load(featureFile, path string) (*content.Source, error) {
	if source := all.content[Quote(path)]; source != nil {
		return source, nil
	}
	return content.LoadPath(relativeTo(featureFile, path))
}

// library refuses a source that has a fault. If the whole library is to be offered, and not only one
// bundle, it also refuses a bundle that has one, and a package that is in two of the paths.
func (all Sources) library(featureFile string, paths names, only bundleRef) (content.Library, error) {
	var library content.Library
	for _, path := range paths {
		source, err := all.load(featureFile, path)
		if err != nil {
			return nil, err
		}
		fault := source.Fault
		for _, b := range source.Bundles {
			if other := library.SourceOf(b.Package); other != nil && only.pkg == "" {
				fault = fmt.Errorf("the package %s is also in %s; name one folder that has all its versions", b.Package, other.Name)
			} else if b.Manifests != nil && !b.Installable() && only.pkg == "" {
				fault = errors.New(strings.Join(b.Faults, "; "))
			}
		}
		if fault != nil {
			return nil, fmt.Errorf("%s: %w", source.Name, fault)
		}
		library = append(library, source)
	}
	if only.pkg != "" && only.in(library) == nil {
		return nil, fmt.Errorf("there is no %s in %q", only, paths)
	}
	return library, nil
}

// in returns the bundle from the first source that has it, or nil.
func (b bundleRef) in(library content.Library) *content.Bundle {
	for _, source := range library {
		if i := slices.IndexFunc(source.Bundles, b.is); i >= 0 {
			return source.Bundles[i]
		}
	}
	return nil
}

// lintDiskStep reads what a step offers from disk, so that a mistake there costs no cluster.
func lintDiskStep(s scenario.Scenario, step scenario.Step) error {
	matching := matchingDefinitions(step.Text)
	if s.Line == 0 || len(matching) != 1 {
		return nil // What a generated scenario names has been read already.
	}
	switch template := matching[0].template; {
	case matching[0].takesYAML():
		return lintYAML(s, step, matching[0])
	case template == openShiftTemplate && !s.Has(scenario.Exclusive):
		return errors.New("a scenario that acts out OpenShift needs the tag " + scenario.Exclusive)
	case !strings.HasSuffix(template, " of] what is in {names}"):
		return nil
	}
	if !s.Has(scenario.Exclusive) {
		return errors.New("a scenario that loads bundles from disk needs the tag " + scenario.Exclusive)
	}
	values, _, err := matching[0].arguments(step.Text, step.Table)
	if err == nil {
		_, err = Sources{}.library(s.File, values[2].Interface().(names), values[1].Interface().(bundleRef))
	}
	return err
}
