package steps

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/blang/semver/v4"

	"github.com/olmconform/olmconform/internal/olm/content"
	"github.com/olmconform/olmconform/internal/olm/vet"
	"github.com/olmconform/olmconform/internal/world/stage"
)

// These steps need no cluster.
var validitySentences = topic{"The validity of your own bundles", []sentence{
	{"[the [(examples of) the ]bundle {name} of ]what is in {name} is/are valid",
		`the bundle "lantern.v1.0.0" of what is in "bundles" is valid`,
		"The packages and channels, the bundle with that CSV, or its `alm-examples`, by the rules of `olmconform check`.", (*scene).valid},
	{"the upgrade from {bundle} to {version} of what is in {names} is valid",
		`the upgrade from "lantern" 1.0.0 to 2.0.0 of what is in "bundles" is valid`,
		"It changes nothing that upstream OLM cannot change, and its CRDs keep the earlier version's examples.", (*scene).validUpgrade},
}}

func (s *scene) report(found vet.Findings) error {
	for _, warning := range found.Warnings {
		if !slices.Contains(s.Warnings, warning) {
			s.Warnings = append(s.Warnings, warning)
		}
	}
	return found.Err()
}

func (s *scene) valid(ctx context.Context, examples, name, path string) error {
	source, err := sourcesIn(ctx).load(s.disk.featureFile, path)
	if err != nil {
		return err
	}
	if name == "" {
		return s.report(vet.Catalog(source))
	}
	i := slices.IndexFunc(source.Bundles, func(b *content.Bundle) bool { return Quote(b.Name) == Quote(name) })
	if i < 0 {
		return fmt.Errorf("%s has no bundle %q", path, name)
	}
	b := source.Bundles[i]
	switch {
	case b.Manifests == nil:
		return stage.NotCheckable("%s", b.Missing)
	case examples != "" && b.CSV != nil:
		return s.report(vet.Examples(b))
	case !vet.IsExcused(source, b):
		return s.report(vet.Bundle(b))
	}
	// Advice on what has been published would bury that on today's release.
	faults := vet.Obstacles(b)
	if faults == nil {
		faults = vet.Bundle(b).Faults
	}
	if len(faults) > 0 {
		return stage.NotCheckable("it is an earlier version, and not valid today: %s", strings.Join(faults, "; "))
	}
	return nil
}

func (s *scene) validUpgrade(ctx context.Context, from bundleRef, version string, paths names) error {
	library, err := sourcesIn(ctx).library(s.disk.featureFile, paths, from)
	if err != nil {
		return err
	}
	to := bundleRef{pkg: from.pkg}
	if to.version, err = semver.Parse(version); err != nil {
		return err
	}
	for _, ref := range []bundleRef{from, to} {
		if b := ref.in(library); b == nil {
			return fmt.Errorf("there is no %s in %q", ref, paths)
		} else if !b.Installable() {
			return stage.NotCheckable("%s cannot be installed", b.Name)
		}
	}
	return s.report(vet.Upgrade(from.in(library), to.in(library)))
}
