package resolver

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/blang/semver/v4"
	"github.com/operator-framework/api/pkg/constraints"

	"github.com/olmconform/olmconform/reference/internal/lists"
)

// A requirement is met by any one operator in the namespace that matches it.
type requirement struct {
	// text completes "an operator that ...". Requirements with the same text are the same.
	text string
	// hint is the failure message that the bundle's author wrote.
	hint string
	// key, unless it is empty, is among the keysOf every operator that matches.
	key     string
	matches func(*Operator) bool
}

func packageKey(name string) string { return "package " + name }
func labelKey(label string) string  { return "label " + label }
func apiKey(a api) string           { return "API " + describeAPI(a) }

func keysOf(o *Operator) []string {
	return slices.Concat([]string{packageKey(o.Package)}, lists.Map(o.labels, labelKey), lists.Map(o.apis, apiKey))
}

var requirementTypes = []string{typeRequiredAPI, typeRequiredPackage, typeRequiredLabel, constraints.OLMConstraintType}

func isRequirement(propertyType string) bool {
	return slices.Contains(requirementTypes, propertyType)
}

func parseRequirement(propertyType string, value json.RawMessage) (requirement, error) {
	var c constraints.Constraint
	var err error
	switch propertyType {
	case typeRequiredLabel:
		var v propertyValue
		err = json.Unmarshal(value, &v)
		return requirement{
			text:    "has the label " + v.Label,
			key:     labelKey(v.Label),
			matches: func(o *Operator) bool { return slices.Contains(o.labels, v.Label) },
		}, err
	case typeRequiredAPI:
		err = json.Unmarshal(value, &c.GVK)
	case typeRequiredPackage:
		err = json.Unmarshal(value, &c.Package)
	default:
		c, err = constraints.Parse(value)
	}
	if err != nil {
		return requirement{}, err
	}
	r, err := compile(c)
	r.hint = c.FailureMessage
	return r, err
}

func compile(c constraints.Constraint) (requirement, error) {
	switch {
	case c.GVK != nil:
		return requirement{
			text:    "provides " + describeAPI(*c.GVK),
			key:     apiKey(*c.GVK),
			matches: func(o *Operator) bool { return slices.Contains(o.apis, *c.GVK) },
		}, nil
	case c.Package != nil:
		inRange, err := semver.ParseRange(c.Package.VersionRange)
		return requirement{
			text: fmt.Sprintf("is package %s at version %s", c.Package.PackageName, c.Package.VersionRange),
			key:  packageKey(c.Package.PackageName),
			matches: func(o *Operator) bool {
				return o.Package == c.Package.PackageName && o.version != nil && inRange(*o.version)
			},
		}, err
	case c.Cel != nil:
		return compileCEL(c.Cel.Rule)
	case c.All != nil:
		return compileCompound("all", c.All, func(met, parts int) bool { return met == parts })
	case c.Any != nil:
		return compileCompound("any", c.Any, func(met, _ int) bool { return met > 0 })
	case c.Not != nil:
		return compileCompound("none", c.Not, func(met, _ int) bool { return met == 0 })
	}
	return requirement{}, errors.New("the constraint is empty")
}

// compileCompound tests every part on the same operator, and lets enough judge how many it met.
func compileCompound(quantifier string, c *constraints.CompoundConstraint, enough func(met, parts int) bool) (requirement, error) {
	var parts []requirement
	var texts []string
	for _, constraint := range c.Constraints {
		part, err := compile(constraint)
		if err != nil {
			return requirement{}, err
		}
		parts, texts = append(parts, part), append(texts, part.text)
	}
	return requirement{
		text: fmt.Sprintf("meets %s of (%s)", quantifier, strings.Join(texts, ", ")),
		matches: func(o *Operator) bool {
			met := lists.Filter(parts, func(part requirement) bool { return part.matches(o) })
			return enough(len(met), len(parts))
		},
	}, nil
}

func describeAPI(a api) string {
	return a.Kind + " (" + a.Group + "/" + a.Version + ")"
}
