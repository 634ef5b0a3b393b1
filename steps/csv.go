package steps

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	appsv1 "k8s.io/api/apps/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/olmconform/olmconform/internal/world"
	"github.com/olmconform/olmconform/internal/world/observe"
)

var csvSentences = topic{"CSVs", []sentence{
	{"{bundle} is (created|edited) by hand[ in {name}][ with:]", "\"lantern\" 1.0.0 is created by hand with:\n| readiness gate | yes |",
		"Writes the CSV alone, without a plan, its CRDs or its rights. An edit adds to the traits that it had.", (*scene).writeCSV},
	{"{bundle} is installed[ in {names}]", `"lantern" 1.1.0 is installed in "north"`,
		"The CSV is Succeeded, is no copy, and its Deployments exist.", (*scene).installed},
	{"{object} is in phase {word}[ with reason {word}]", `"lantern" 1.0.0 is in phase Pending with reason RequirementsNotMet`,
		"For a CSV or a plan.", (*scene).inPhase},
	{"{object} has passed through {words}", `"lantern" 1.0.0 has passed through Pending, Installing and Succeeded`,
		"Phases or reasons, in this order, by a CSV's own record in status.conditions.", (*scene).passedThrough},
	{"{object} has never been {state}", `"lantern" 1.0.0 has never been Failed`,
		"A phase or a reason, of a CSV or a plan that exists. A CSV's own record in status.conditions counts too.", (*scene).neverBeen},
	{"{object} reports the {word} {name} as {word}", `"lantern" 1.0.0 reports the ServiceAccount "lantern" as NotPresent`,
		"An entry of status.requirementStatus. PresentNotSatisfied must name what is lacking.", (*scene).requirement},
}}

type csv = v1alpha1.ClusterServiceVersion

// traitTable is a table of one bundle's traits.
type traitTable struct{ settings }

func (t *traitTable) UnmarshalTable(table [][]string) error {
	return t.read(table, func(settings) error {
		_, err := buildBundle(t.over(nil, bundleRef{pkg: "any"}), plainNames, "")
		return err
	})
}

func (t traitTable) over(earlier settings, bundle bundleRef) settings {
	traits := settings{}
	maps.Copy(traits, earlier)
	maps.Copy(traits, t.settings)
	traits["package"], traits["version"] = bundle.pkg, bundle.version.String()
	return traits
}

func (s *scene) writeCSV(ctx context.Context, bundle bundleRef, how, alias string, table traitTable) error {
	var earlier settings
	if how == "edited" {
		earlier = s.traits[s.csvName(bundle)]
	}
	d, err := s.draftBundle(table.over(earlier, bundle))
	if err != nil {
		return err
	}
	if how == "edited" {
		return change(ctx, s, refer("%s", bundle).in(alias), func(existing *csv) error {
			existing.Spec = d.CSV.Spec
			return nil
		})
	}
	if d.CSV.Namespace, err = s.operatorNamespace(ctx, alias); err != nil {
		return err
	}
	return s.Create(ctx, d.CSV)
}

func (s *scene) installed(bundle bundleRef, namespaces names) world.Check {
	var checks []world.Check
	for _, namespace := range namespaces.orHome() {
		checks = append(checks, each(s, refer("%s", bundle).in(namespace), "to be installed", succeeded))
	}
	return all(checks...)
}

func succeeded(view observe.View, c *csv) string {
	if c.Status.Phase != v1alpha1.CSVPhaseSucceeded || c.IsCopied() {
		return observe.State(c)
	}
	for _, wanted := range c.Spec.InstallStrategy.StrategySpec.DeploymentSpecs {
		if deploymentOf(view, c, wanted.Name) == nil {
			return "Succeeded, but without its Deployment " + wanted.Name
		}
	}
	return ""
}

// deploymentOf returns one of a CSV's Deployments, or nil.
func deploymentOf(view observe.View, c *csv, name string) *appsv1.Deployment {
	for _, deployment := range observe.All[*appsv1.Deployment](view) {
		if deployment.Namespace == c.Namespace && deployment.Name == name {
			return deployment
		}
	}
	return nil
}

// phaseOf is the phase and the reason of a CSV or a plan.
func phaseOf(object client.Object) (phase, reason string) {
	switch o := object.(type) {
	case *csv:
		return string(o.Status.Phase), string(o.Status.Reason)
	case *installPlan:
		return string(o.Status.Phase), string(o.Status.GetCondition(v1alpha1.InstallPlanInstalled).Reason)
	}
	return "", ""
}

func (s *scene) inPhase(ref objectRef, name phaseName, wantedReason string) world.Check {
	wantedPhase := string(name)
	return each(s, ref, strings.TrimSpace("to be "+wantedPhase+" "+wantedReason), func(_ observe.View, object client.Object) string {
		phase, reason := phaseOf(object)
		return unless(phase == wantedPhase && (wantedReason == "" || reason == wantedReason), object)
	})
}

func (s *scene) passedThrough(ref objectRef, states words) world.Check {
	return func(view observe.View) error {
		// The record is cut to its newest entries, so any revision may be the one that shows it all.
		seen := "no such CSV"
		for _, revision := range s.history(view, ref) {
			c, ok := revision.(*csv)
			if !ok {
				return irreparable(ref.text+" to be a CSV", "a %s", ref.kind)
			}
			var record []string
			next := 0
			for _, condition := range c.Status.Conditions {
				record = append(record, fmt.Sprintf("%s (%s)", condition.Phase, condition.Reason))
				if next < len(states) && (states[next] == string(condition.Phase) || states[next] == string(condition.Reason)) {
					next++
				}
			}
			if next == len(states) {
				return nil
			}
			seen = "the record: " + strings.Join(record, ", ")
		}
		return mismatch(ref.text+" to have passed through "+strings.Join(states, ", "), "%s", seen)
	}
}

func (s *scene) neverBeen(ref objectRef, name stateName) world.Check {
	state := string(name)
	return all(s.existence(ref, "exists"), func(view observe.View) error {
		for _, revision := range s.history(view, ref) {
			if phase, reason := phaseOf(revision); phase == state || reason == state {
				return irreparable(ref.text+" never to have been "+state, "%s", observe.State(revision))
			}
			// A state that lasts no time need not be written by itself.
			if c, ok := revision.(*csv); ok {
				for _, past := range c.Status.Conditions {
					if string(past.Phase) == state || string(past.Reason) == state {
						return irreparable(ref.text+" never to have been "+state, "in its record, %s (%s) %s", past.Phase, past.Reason, past.Message)
					}
				}
			}
		}
		return nil
	})
}

func (s *scene) requirement(ref objectRef, kind, name, status string) world.Check {
	return each(s, ref, fmt.Sprintf("to report the %s %s as %s", kind, name, status), func(_ observe.View, c *csv) string {
		var reported []string
		for _, requirement := range c.Status.RequirementStatus {
			explained := requirement.Status != v1alpha1.RequirementStatusReasonPresentNotSatisfied ||
				slices.ContainsFunc(requirement.Dependents, func(d v1alpha1.DependentStatus) bool {
					return d.Status == v1alpha1.DependentStatusReasonNotSatisfied
				})
			if requirement.Kind == kind && s.asWritten(requirement.Name) == name && string(requirement.Status) == status && explained {
				return ""
			}
			reported = append(reported, fmt.Sprintf("%s %s %s", requirement.Kind, requirement.Name, requirement.Status))
		}
		return fmt.Sprintf("%s; the requirements %v", observe.State(c), reported)
	})
}
