package check

import (
	"fmt"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"

	"github.com/olmconform/olmconform/internal/olm/content"
	"github.com/olmconform/olmconform/internal/olm/vet"
	"github.com/olmconform/olmconform/internal/spec/scenario"
	"github.com/olmconform/olmconform/internal/world"
	"github.com/olmconform/olmconform/steps"
)

func step(stage scenario.Stage) func(string, ...any) scenario.Step {
	return func(format string, args ...any) scenario.Step {
		return scenario.Step{Stage: stage, Text: fmt.Sprintf(format, args...)}
	}
}

var given, when, then = step(scenario.Setup), step(scenario.Action), step(scenario.Outcome)

func withTable(step scenario.Step, rows ...[]string) scenario.Step {
	step.Table = rows
	return step
}

func ref(b *content.Bundle) string { return steps.Quote(b.Package) + " " + b.Version.String() }

func (p *planner) ownPath() string  { return p.Sources.Name(p.Source) }
func (p *planner) allPaths() string { return p.Sources.Name(p.library...) }

func (p *planner) validCatalog() scenario.Step { return then("what is in %s is valid", p.ownPath()) }

func (p *planner) validBundle(b *content.Bundle) scenario.Step {
	return then("the bundle %s of what is in %s is valid", steps.Quote(b.Name), p.ownPath())
}

func (p *planner) validExamples(b *content.Bundle) scenario.Step {
	return then("the examples of the bundle %s of what is in %s are valid", steps.Quote(b.Name), p.ownPath())
}

func (p *planner) validUpgrade(e edge) scenario.Step {
	return then("the upgrade from %s to %s of what is in %s is valid", ref(e.from), e.to.Version, p.allPaths())
}

func (p *planner) offer(b *content.Bundle) scenario.Step {
	return given("a catalog offering only %s of what is in %s", ref(b), p.allPaths())
}

var targetsOf = map[v1alpha1.InstallModeType]string{
	v1alpha1.InstallModeTypeOwnNamespace:    world.Home,
	v1alpha1.InstallModeTypeSingleNamespace: "target",
	v1alpha1.InstallModeTypeMultiNamespace:  "target, second-target",
	v1alpha1.InstallModeTypeAllNamespaces:   "all namespaces",
}

// group keeps a cluster's global catalogs from meeting a dependency, so that a result does not depend
// on them and nothing is installed that the scenario has not claimed.
func group(mode v1alpha1.InstallModeType) scenario.Step {
	return withTable(given("the OperatorGroup is created with:"), []string{"targets", targetsOf[mode]},
		[]string{"annotations", "olm.operatorframework.io/exclude-global-namespace-resolution=true"})
}

const subscribe, installed = "a subscription to %s is created", "%s and its dependencies are installed"

func (p *planner) installAndRemove(b *content.Bundle, mode v1alpha1.InstallModeType) []scenario.Step {
	return []scenario.Step{
		p.offer(b), group(mode), when(subscribe, steps.Quote(b.Package)), then(installed, ref(b)),
		when("%s is uninstalled", ref(b)), then("nothing that was made for %s is left", ref(b)),
	}
}

// maxPackageInOperatorName is what a label leaves beside a scenario's namespace. A longer name is cut short.
const maxPackageInOperatorName = 45

// harmlessConfig cannot disturb an operator.
var harmlessConfig = [][]string{
	{"env", "OLMCONFORM_CHECK=true"}, {"tolerations", "olmconform.io/check=true"},
	{"volumes", "olmconform-check"}, {"volume mounts", "olmconform-check=/olmconform-check"},
}

func (p *planner) guarantees(b *content.Bundle) []scenario.Step {
	pkg := steps.Quote(b.Package)
	rolledOut := then("%s has rolled out, with the resources that it asks for", ref(b))
	script := []scenario.Step{
		p.offer(b), group(b.InstallModes()[0]), given(subscribe, pkg), given(installed, ref(b)),
		rolledOut, withTable(when("the subscription to %s is changed to:", pkg), harmlessConfig...),
	}
	for _, deployment := range b.CSV.Spec.InstallStrategy.StrategySpec.DeploymentSpecs {
		runs := then("the Deployment %s runs with these settings within 10 seconds:", steps.Quote(deployment.Name))
		script = append(script, withTable(runs, harmlessConfig...))
	}
	script = append(script, rolledOut)
	if len(b.Package) <= maxPackageInOperatorName {
		script = append(script, then("the Operator %s shows %s as Succeeded", steps.Quote(b.Package+"."+world.Home), ref(b)))
	}
	return script
}

func (p *planner) upgrade(w walk) []scenario.Step {
	first := w[0].from
	// With no mode in common, the upgrade is tried all the same, and fails as it would for a user.
	mode := append(modesOf(w.bundles()...), first.InstallModes()...)[0]
	script := []scenario.Step{
		p.offer(first), group(mode), given(subscribe, steps.Quote(first.Package)), given(installed+", if they still can be", ref(first)),
	}
	for _, e := range w {
		moveOn := when("the catalog moves on to only %s of what is in %s", ref(e.to), p.allPaths())
		if vet.HasExamples(e.from) {
			create := when("the examples of %s are created", ref(e.from))
			script = append(script, create, moveOn, then(installed, ref(e.to)), then("the examples have survived"))
		} else {
			script = append(script, moveOn, then(installed, ref(e.to)))
		}
	}
	// It is known to pass, but may have warnings.
	return append(script, p.validUpgrade(w[len(w)-1]))
}
