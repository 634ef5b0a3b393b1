package steps

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/olmconform/olmconform/fixtures"
	"github.com/olmconform/olmconform/internal/bed/cluster"
	"github.com/olmconform/olmconform/internal/bed/fault"
	"github.com/olmconform/olmconform/internal/olm/content"
	"github.com/olmconform/olmconform/internal/world"
)

// scene is what one run of a scenario has said so far.
type scene struct {
	*world.World
	// catalogs is in the order of their creation.
	catalogs []*catalogFixture
	// traits holds those of each CSV by its name, for an edit to build on.
	traits map[string]settings
	// grouped has the namespaces whose OperatorGroups are settled, by the scenario or by default.
	grouped map[string]bool
	// removed holds what the scenario last deleted, by the words that named it.
	removed map[string]client.Object
	// releases stops the opening of readiness gates, by Deployment.
	releases map[string]func()
	disk     disk
	// docString is the current step's.
	docString string
	// fault is the latest that a step began.
	fault *fault.Fault
	// caller is the latest client that a step started.
	caller *caller
}

func newScene(w *world.World) *scene {
	return &scene{
		World: w, traits: map[string]settings{}, grouped: map[string]bool{},
		removed: map[string]client.Object{}, releases: map[string]func(){},
	}
}

// namer makes a scenario's names unique. Linting, which has no world, leaves them as they are.
type namer func(string) string

func plainNames(name string) string { return name }

// api reads "Widget" or "Widget/v2".
func (unique namer) api(text string) schema.GroupVersionKind {
	kind, version, _ := strings.Cut(text, "/")
	return schema.GroupVersionKind{Group: unique("example") + ".test", Version: cmp.Or(version, "v1"), Kind: kind}
}

func (s *scene) api(text string) schema.GroupVersionKind {
	return namer(s.Unique).api(text)
}

// packageName is a package's name on the cluster. One from disk keeps its own.
func (s *scene) packageName(pkg string) string {
	if slices.ContainsFunc(s.disk.bundles, func(b *content.Bundle) bool { return b.Package == pkg }) {
		return pkg
	}
	return s.Unique(pkg)
}

func (s *scene) csvName(b bundleRef) string {
	return s.disk.realCSVName(fixtures.CSVName(s.packageName(b.pkg), b.version.String()))
}

// asWritten is how a scenario writes a name that may be a CSV's: one from disk goes by its package and version.
func (s *scene) asWritten(name string) string {
	for _, b := range s.disk.bundles {
		if b.Name == name {
			return fixtures.CSVName(b.Package, b.Version.String())
		}
	}
	return s.Plain(name)
}

// registry is where images go, or a reason to skip the scenario.
func (s *scene) registry() (cluster.Registry, error) {
	registry := s.Bed.Cluster.Registry()
	if registry == nil {
		return nil, world.Skip("it needs fixture images; name a repository for them with --image-repo")
	}
	return registry, nil
}

const operatorRepository = "operator"

// operatorImage is the image of every fixture operator. Nothing pulls it before publishOperator.
func (s *scene) operatorImage() string {
	if registry := s.Bed.Cluster.Registry(); registry != nil {
		return registry.Reference(operatorRepository + ":" + s.ID)
	}
	return "unpublished.invalid/" + operatorRepository
}

func (s *scene) publishOperator(ctx context.Context) error {
	registry, err := s.registry()
	if err != nil {
		return err
	}
	return s.Once(operatorRepository, func() error {
		image, err := s.Bed.Images.Operator()
		if err != nil {
			return err
		}
		return registry.Publish(ctx, operatorRepository+":"+s.ID, image)
	})
}

// mismatch is the error of a check.
func mismatch(wanted, seen string, arguments ...any) error {
	return &world.Mismatch{Wanted: wanted, Seen: fmt.Sprintf(seen, arguments...)}
}

// irreparable is the error of a check about the past.
func irreparable(wanted, seen string, arguments ...any) error {
	return &world.Mismatch{Wanted: wanted, Seen: fmt.Sprintf(seen, arguments...), Final: true}
}
