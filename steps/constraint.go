package steps

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/blang/semver/v4"
	"github.com/operator-framework/api/pkg/constraints"
)

const maxConstraintLength = 2000

var compoundConstraint = regexp.MustCompile(`^(all|any|not)\((.+)\)$`)

// parseConstraint reads "api Widget", "package lib <2.0.0", "property certified", or several of
// them in all(), any() or not().
func parseConstraint(unique namer, text string) (constraints.Constraint, error) {
	var c constraints.Constraint
	if len(text) > maxConstraintLength {
		return c, fmt.Errorf("it may have at most %d characters", maxConstraintLength)
	}
	if match := compoundConstraint.FindStringSubmatch(text); match != nil {
		compound := &constraints.CompoundConstraint{}
		for _, item := range splitList(match[2]) {
			inner, err := parseConstraint(unique, item)
			if err != nil {
				return c, err
			}
			compound.Constraints = append(compound.Constraints, inner)
		}
		*map[string]**constraints.CompoundConstraint{"all": &c.All, "any": &c.Any, "not": &c.Not}[match[1]] = compound
		return c, nil
	}
	var err error
	switch form, argument, _ := strings.Cut(text, " "); form {
	case "api":
		c.GVK = new(constraints.GVKConstraint)
		api := unique.api(argument)
		c.GVK.Group, c.GVK.Version, c.GVK.Kind = api.Group, api.Version, api.Kind
	case "package":
		name, versions, _ := strings.Cut(argument, " ")
		c.Package = &constraints.PackageConstraint{PackageName: unique(name), VersionRange: versions}
		_, err = semver.ParseRange(versions)
	case "property":
		c.Cel = &constraints.Cel{Rule: fmt.Sprintf("properties.exists(p, p.type == %q)", unique(argument))}
	default:
		err = errors.New("a constraint starts with api, package, property, all(, any( or not(")
	}
	return c, err
}
