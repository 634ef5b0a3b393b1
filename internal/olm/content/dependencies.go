package content

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/operator-framework/api/pkg/constraints"
	"github.com/operator-framework/operator-registry/alpha/property"
)

// anything is the need of a requirement that any package might meet, such as a CEL rule.
const anything = "anything"

// Library is a list of valid sources. A package is taken from the first that has it.
type Library []*Source

// SourceOf returns the source that a package is taken from, or nil.
func (l Library) SourceOf(packageName string) *Source {
	for _, source := range l {
		if source.Catalog.Packages[packageName] != nil {
			return source
		}
	}
	return nil
}

// Dependencies returns the other packages that could meet a requirement of the bundles, or of those
// packages in turn. Which of them is installed is for the target to decide.
func (l Library) Dependencies(bundles []*Bundle) []string {
	providers := l.providers()
	seen := map[string]bool{}
	for _, b := range bundles {
		seen[b.Package] = true
	}
	var packages []string
	for queue := slices.Clone(bundles); len(queue) > 0; queue = queue[1:] {
		for _, need := range queue[0].needs() {
			for _, name := range providers[need] {
				if !seen[name] {
					packages, seen[name] = append(packages, name), true
					queue = append(queue, l.SourceOf(name).BundlesOf(name)...)
				}
			}
			delete(providers, need)
		}
	}
	slices.Sort(packages)
	return packages
}

// providers returns, for each need, the packages that have a bundle which meets it.
func (l Library) providers() map[string][]string {
	providers := map[string][]string{}
	for _, source := range l {
		for _, b := range source.Bundles {
			met := []string{anything, b.Package}
			for _, p := range b.Properties {
				if api := new(property.GVK); p.Type == property.TypeGVK && json.Unmarshal(p.Value, api) == nil {
					met = append(met, apiNeed(api.Group, api.Version, api.Kind))
				}
			}
			for _, need := range met {
				if !slices.Contains(providers[need], b.Package) {
					providers[need] = append(providers[need], b.Package)
				}
			}
		}
	}
	return providers
}

func apiNeed(group, version, kind string) string {
	return fmt.Sprintf("%s/%s %s", group, version, kind)
}

// HasRequirements reports whether the bundle depends on other packages.
func (b *Bundle) HasRequirements() bool { return len(b.needs()) > 0 }

// needs returns the packages and APIs that the bundle's requirements name. A requirement that cannot
// be read is left for the target to refuse.
func (b *Bundle) needs() []string {
	var needs []string
	for _, p := range b.Properties {
		var constraint constraints.Constraint
		switch p.Type {
		case property.TypePackageRequired:
			_ = json.Unmarshal(p.Value, &constraint.Package)
		case property.TypeGVKRequired:
			_ = json.Unmarshal(p.Value, &constraint.GVK)
		case property.TypeConstraint:
			_ = json.Unmarshal(p.Value, &constraint)
		case "olm.label.required":
			needs = append(needs, anything)
		}
		needs = append(needs, needsOf(constraint)...)
	}
	return needs
}

func needsOf(c constraints.Constraint) []string {
	var needs []string
	switch {
	case c.Package != nil:
		return []string{c.Package.PackageName}
	case c.GVK != nil:
		return []string{apiNeed(c.GVK.Group, c.GVK.Version, c.GVK.Kind)}
	case c.Cel != nil:
		return []string{anything}
	}
	for _, compound := range []*constraints.CompoundConstraint{c.All, c.Any} {
		if compound != nil {
			for _, inner := range compound.Constraints {
				needs = append(needs, needsOf(inner)...)
			}
		}
	}
	return needs
}
