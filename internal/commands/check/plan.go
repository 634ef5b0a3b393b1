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
)

var notInID = regexp.MustCompile(`[^A-Za-z0-9._-]+`)

// Scenarios returns the scenarios of every subject. Those that install are exclusive, since real
// bundles share their CRDs with the whole cluster.
func (c *Check) Scenarios() []scenario.Scenario {
	p := planner{taken: map[string]bool{}}
	for _, p.subject = range c.subjects {
		p.prefix = ""
		if len(c.subjects) > 1 {
			p.prefix = p.unused(idPart(shortName(p.Name))) + "/"
		}
		p.add("valid", "catalog", "The packages and channels are valid", then("its packages and channels are valid"))
		for _, name := range p.packages {
			p.addPackage(name)
		}
	}
	return p.scenarios
}

// planner writes the scenarios of one subject after another.
type planner struct {
	*subject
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

func (p *planner) add(kind, about, name string, steps ...scenario.Step) {
	id := p.unused(p.prefix + kind + "/" + idPart(about))
	tags := []string{"@" + kind}
	if kind != "valid" {
		tags = append(tags, scenario.Exclusive)
	}
	p.scenarios = append(p.scenarios, scenario.Scenario{
		ID: id, Name: plain.Line(name), Tags: tags, Area: p.Name, File: p.Name, Steps: steps,
	})
}

func (p *planner) addPackage(name string) {
	for _, b := range p.BundlesOf(name) {
		p.add("valid", b.Name, b.Name+" is valid", then("the bundle %s is valid", p.label(b)))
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
			p.add("upgrade", e.from.Name+"-to-"+e.to.Name, fmt.Sprintf("%s upgrades to %s", e.from.Name, e.to.Name), p.offer(e.from))
		}
	}
	for _, w := range walksOver(edges) {
		p.addWalk(w)
	}
}

// canInstall is false for a bundle whose validation already says why it cannot be installed.
func canInstall(b *content.Bundle) bool { return b.Installable() && len(modesOf(b)) > 0 }

func (p *planner) offer(b *content.Bundle) scenario.Step {
	return given("a catalog with the bundle %s and whatever it may depend on", p.label(b))
}

// installed are the steps that set an installation up.
func (p *planner) installed(b *content.Bundle, mode v1alpha1.InstallModeType) []scenario.Step {
	return []scenario.Step{
		p.offer(b), given("its package is subscribed to in %s mode", mode), given("the bundle %s is installed", p.label(b)),
	}
}

func (p *planner) addHead(b *content.Bundle) {
	modes := modesOf(b)
	for _, mode := range modes {
		p.add("install", b.Name+"-"+string(mode), fmt.Sprintf("%s installs in %s mode and is removed cleanly", b.Name, mode),
			p.offer(b),
			when("its package is subscribed to in %s mode", mode),
			then("the bundle %s is installed", p.label(b)),
			when("its Subscription and its CSV are deleted"),
			then("nothing that was made for its CSV is left"))
	}
	p.add("guarantees", b.Name, b.Name+" keeps its resources, takes config without a stall, and has its status reported",
		append(p.installed(b, modes[0]),
			then("its Deployments have the resources that its CSV asks for"),
			when("its Subscription is given a variable, a volume and a toleration"),
			then("its Deployments carry that config within %d seconds", configSeconds),
			then("its Deployments roll out without its CSV failing"),
			then("its Deployments have the resources that its CSV asks for"),
			then("its Operator reports that its CSV succeeded"))...)
}

func (p *planner) addWalk(w walk) {
	first, last := w[0].from, w[len(w)-1].to
	// With no mode in common, the upgrade is tried all the same, and fails as it would for a user.
	mode := append(modesOf(w.bundles()...), modesOf(first)...)[0]
	steps := p.installed(first, mode)
	for _, e := range w {
		steps = append(steps,
			when("the catalog moves on to the bundle %s, with its edges in channel %q", p.label(e.to), e.channel),
			then("the bundle %s is installed", p.label(e.to)))
	}
	name := fmt.Sprintf("%s upgrades to %s", first.Name, last.Name)
	if len(w) > 1 {
		name += fmt.Sprintf(" in %d steps", len(w))
	}
	p.add("upgrade", first.Name+"-to-"+last.Name, name, steps...)
}
