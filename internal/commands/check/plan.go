package check

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"

	"github.com/olmconform/olmconform/internal/olm/catalog"
	"github.com/olmconform/olmconform/internal/olm/content"
	"github.com/olmconform/olmconform/internal/report/plain"
	"github.com/olmconform/olmconform/internal/spec/scenario"
	"github.com/olmconform/olmconform/internal/world"
	"github.com/olmconform/olmconform/steps"
)

var notInID = regexp.MustCompile(`[^A-Za-z0-9._-]+`)

// Scenarios returns the scenarios of every subject. Those that install are exclusive, since real
// bundles share their CRDs with the whole cluster.
func (c *Check) Scenarios() []scenario.Scenario {
	p := planner{sources: c.Sources, taken: map[string]bool{}}
	for _, p.subject = range c.subjects {
		p.prefix = ""
		if len(c.subjects) > 1 {
			p.prefix = p.unused(idPart(shortName(p.Name))) + "/"
		}
		p.add("valid", "catalog", "The packages and channels are valid", then("what is in %s is valid", p.paths(1)))
		for _, name := range p.packages {
			p.addPackage(name)
		}
	}
	return p.scenarios
}

// planner writes the scenarios of one subject after another.
type planner struct {
	*subject
	sources steps.Sources
	// prefix keeps the ids of several subjects apart.
	prefix    string
	taken     map[string]bool
	scenarios []scenario.Scenario
}

func step(stage scenario.Stage) func(string, ...any) scenario.Step {
	return func(format string, args ...any) scenario.Step {
		return scenario.Step{Stage: stage, Text: fmt.Sprintf(format, args...)}
	}
}

var given, when, then = step(scenario.Setup), step(scenario.Action), step(scenario.Outcome)

func idPart(text string) string { return strings.Trim(notInID.ReplaceAllString(text, "-"), "-") }

// shortName is the last two elements of a path, which are often a package and a version.
func shortName(name string) string {
	parts := strings.Split(filepath.ToSlash(filepath.Clean(name)), "/")
	return strings.Join(parts[max(0, len(parts)-2):], "/")
}

// unused returns stem, numbered if it has been returned before.
func (p *planner) unused(stem string) string {
	id := stem
	for n := 2; p.taken[id]; n++ {
		id = fmt.Sprintf("%s-%d", stem, n)
	}
	p.taken[id] = true
	return id
}

func (p *planner) add(kind, about, name string, script ...scenario.Step) {
	id := p.unused(p.prefix + kind + "/" + idPart(about))
	tags := []string{"@" + kind}
	if kind != "valid" {
		tags = append(tags, scenario.Exclusive)
	}
	p.scenarios = append(p.scenarios, scenario.Scenario{
		ID: id, Name: plain.Line(name), Tags: tags, Area: p.Name, File: p.Name, Steps: script,
	})
}

func (p *planner) addPackage(name string) {
	for _, b := range p.BundlesOf(name) {
		valid := then("the bundle %s of what is in %s is valid", steps.Quote(b.Name), p.paths(1))
		p.add("valid", b.Name, b.Name+" is valid", valid)
	}
	if p.Fault != nil {
		return
	}
	pkg := p.Catalog.Packages[name]
	var heads []*content.Bundle
	for _, channel := range catalog.Sorted(pkg.Channels) {
		if head := p.Bundle(name, channel.Head); canInstall(head) && !slices.Contains(heads, head) {
			heads = append(heads, head)
			p.addHead(head)
		}
	}
	var edges []edge
	for _, e := range edgesOf(pkg, p.versions(name)) {
		switch {
		case canInstall(e.from) && canInstall(e.to):
			edges = append(edges, e)
		case canInstall(e.to) && p.Bundle(name, e.from.Name) == nil:
			// No other scenario says why this upgrade, from a version in a catalog, is left out.
			p.addUpgrade(walk{e}, p.offer(e.from))
		}
	}
	for _, w := range walksOver(edges) {
		p.addWalk(w)
	}
}

// canInstall is false for a bundle whose validation already says why it cannot be installed.
func canInstall(b *content.Bundle) bool { return b.Installable() && len(b.InstallModes()) > 0 }

func (p *planner) addHead(b *content.Bundle) {
	modes := b.InstallModes()
	for _, mode := range modes {
		p.add("install", b.Name+"-"+string(mode), fmt.Sprintf("%s installs in %s mode and is removed cleanly", b.Name, mode),
			p.offer(b), group(mode),
			when("a subscription to %s is created", steps.Quote(b.Package)),
			then("%s and its dependencies are installed", ref(b)),
			when("%s is uninstalled", ref(b)),
			then("nothing that was made for %s is left", ref(b)))
	}
	rolledOut := then("%s has rolled out, with the resources that it asks for", ref(b))
	script := append(p.installed(b, modes[0]), rolledOut,
		withTable(when("the subscription to %s is changed to:", steps.Quote(b.Package)), harmlessConfig...))
	for _, deployment := range b.CSV.Spec.InstallStrategy.StrategySpec.DeploymentSpecs {
		runs := then("the Deployment %s runs with these settings within 10 seconds:", steps.Quote(deployment.Name))
		script = append(script, withTable(runs, harmlessConfig...))
	}
	script = append(script, rolledOut)
	if len(b.Package) <= maxPackageInOperatorName {
		script = append(script, then("the Operator %s shows %s as Succeeded", steps.Quote(b.Package+"."+world.Home), ref(b)))
	}
	p.add("guarantees", b.Name, b.Name+" keeps its resources, takes config without a stall, and has its status reported", script...)
}

func (p *planner) addWalk(w walk) {
	// With no mode in common, the upgrade is tried all the same, and fails as it would for a user.
	script := p.installed(w[0].from, append(modesOf(w.bundles()...), modesOf(w[0].from)...)[0])
	for _, e := range w {
		script = append(script,
			when("the catalog moves on to only %s of what is in %s", ref(e.to), p.paths(len(p.library))),
			then("%s and its dependencies are installed", ref(e.to)))
	}
	p.addUpgrade(w, script...)
}

func (p *planner) addUpgrade(w walk, script ...scenario.Step) {
	first, last := w[0].from, w[len(w)-1].to
	name := fmt.Sprintf("%s upgrades to %s", first.Name, last.Name)
	if len(w) > 1 {
		name += fmt.Sprintf(" in %d steps", len(w))
	}
	p.add("upgrade", first.Name+"-to-"+last.Name, name, script...)
}

// maxPackageInOperatorName is what a label leaves beside a scenario's namespace. A longer name is cut short.
const maxPackageInOperatorName = 45

// harmlessConfig cannot disturb an operator.
var harmlessConfig = [][]string{
	{"env", "OLMCONFORM_CHECK=true"}, {"tolerations", "olmconform.io/check=true"},
	{"volumes", "olmconform-check"}, {"volume mounts", "olmconform-check=/olmconform-check"},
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

func withTable(step scenario.Step, rows ...[]string) scenario.Step {
	step.Table = rows
	return step
}

func ref(b *content.Bundle) string { return steps.Quote(b.Package) + " " + b.Version.String() }

// paths names the first n sources of the subject's library.
func (p *planner) paths(n int) string { return p.sources.Name(p.library[:n]...) }

func (p *planner) offer(b *content.Bundle) scenario.Step {
	return given("a catalog offering only %s of what is in %s", ref(b), p.paths(len(p.library)))
}

// installed are the steps that set an installation up.
func (p *planner) installed(b *content.Bundle, mode v1alpha1.InstallModeType) []scenario.Step {
	return []scenario.Step{
		p.offer(b), group(mode),
		given("a subscription to %s is created", steps.Quote(b.Package)), given("%s and its dependencies are installed", ref(b)),
	}
}
