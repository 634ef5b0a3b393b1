package check

import (
	"fmt"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/olmconform/olmconform/internal/olm/catalog"
	"github.com/olmconform/olmconform/internal/olm/content"
	"github.com/olmconform/olmconform/internal/olm/vet"
	"github.com/olmconform/olmconform/internal/report"
	"github.com/olmconform/olmconform/internal/report/plain"
	"github.com/olmconform/olmconform/internal/spec/scenario"
)

// Plan is the scenarios of a check. Those that need a cluster are exclusive, since real bundles share their CRDs with all of it.
type Plan struct {
	Scenarios []scenario.Scenario
	// needs has, by a scenario's id, the ids of the validations whose failure makes it pointless.
	needs map[string][]string
	// obstacles says, by a scenario's id, why it is known beforehand to be not checkable.
	obstacles map[string]string
}

// Plan returns the scenarios of every subject. The same input gives the same ids.
func (c *Check) Plan() *Plan {
	p := planner{Check: c, plan: &Plan{needs: map[string][]string{}, obstacles: map[string]string{}}, taken: map[string]bool{}}
	for _, p.subject = range c.subjects {
		p.prefix, p.validations = "", map[*content.Bundle]string{}
		if len(c.subjects) > 1 {
			p.prefix = p.unused(idPart(shortName(p.Name))) + "/"
		}
		graph := p.add(draft{report.TagValid, "catalog", "The packages and channels are valid", true}, p.validCatalog())
		for _, name := range p.packages {
			p.addPackage(name, graph)
		}
	}
	return p.plan
}

// planner writes the scenarios of one subject after another.
type planner struct {
	*Check
	*subject
	plan *Plan
	// prefix keeps the ids of several subjects apart.
	prefix string
	taken  map[string]bool
	// validations has the id of each bundle's validation, and gates those that the current package depends on as a whole.
	validations map[*content.Bundle]string
	gates       []string
}

// draft is a scenario without its steps.
type draft struct {
	tag, about, name string
	latest           bool
}

var notInID = regexp.MustCompile(`[^A-Za-z0-9._-]+`)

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

// add adds a scenario that needs no cluster, and returns its id.
func (p *planner) add(d draft, script ...scenario.Step) string {
	id := p.unused(p.prefix + strings.TrimPrefix(d.tag, "@") + "/" + idPart(d.about))
	tags := []string{d.tag}
	if d.latest {
		tags = append(tags, report.TagLatest)
	}
	p.plan.Scenarios = append(p.plan.Scenarios, scenario.Scenario{
		ID: id, Name: plain.Line(d.name), Tags: tags, Area: p.Name, File: p.Name, Steps: script,
	})
	return id
}

// addTrial adds a scenario that ends with a bundle on a cluster, and returns its id.
func (p *planner) addTrial(d draft, b *content.Bundle, script ...scenario.Step) string {
	id := p.add(d, slices.Concat(p.preamble, script)...)
	added := &p.plan.Scenarios[len(p.plan.Scenarios)-1]
	added.Tags = append(added.Tags, scenario.Exclusive)
	p.plan.needs[id] = append(slices.Clip(p.gates), p.validations[b])
	return id
}

func (p *planner) isLatest(b *content.Bundle) bool { return p.AgeOf(b) == content.Latest }

func (p *planner) addPackage(name, graph string) {
	p.gates = []string{graph}
	for _, b := range p.BundlesOf(name) {
		p.validations[b] = p.add(draft{report.TagValid, b.Name, b.Name + " is valid", p.isLatest(b)}, p.validBundle(b))
		if p.isLatest(b) {
			p.gates = append(p.gates, p.validations[b])
		}
		// A bad example keeps nothing from being installed, so it is judged apart.
		if p.isLatest(b) && obstacle(b) == "" && vet.HasExamples(b) {
			p.add(draft{report.TagValid, b.Name + "-examples", "The examples of " + b.Name + " fit its CRDs", true}, p.validExamples(b))
		}
	}
	if p.Fault != nil {
		return
	}
	pkg := p.Catalog.Packages[name]
	var heads []*content.Bundle
	for _, channel := range catalog.Sorted(pkg.Channels) {
		if head := p.Bundle(name, channel.Head); !slices.Contains(heads, head) {
			heads = append(heads, head)
			p.addHead(head)
		}
	}
	p.addUpgrades(edgesOf(pkg, p.library.Versions(name)))
}

// obstacle says why a bundle cannot be installed, or returns "".
func obstacle(b *content.Bundle) string {
	if b.Manifests == nil {
		return b.Name + ": " + b.Missing
	}
	if obstacles := vet.Obstacles(b); len(obstacles) > 0 {
		return b.Name + " cannot be installed: " + strings.Join(obstacles, "; ")
	}
	return ""
}

func (p *planner) addHead(b *content.Bundle) {
	if why := obstacle(b); why != "" {
		// The validation says the same. But that today's release was not installed must count.
		if p.isLatest(b) {
			p.plan.obstacles[p.addTrial(draft{report.TagInstall, b.Name, b.Name + " installs", true}, b, p.offer(b))] = why
		}
		return
	}
	for _, mode := range b.InstallModes() {
		name := fmt.Sprintf("%s installs in %s mode and is removed cleanly", b.Name, mode)
		p.addTrial(draft{report.TagInstall, b.Name + "-" + string(mode), name, p.isLatest(b)}, b, p.installAndRemove(b, mode)...)
	}
	name := b.Name + " keeps its resources, takes config without a stall, and has its status reported"
	p.addTrial(draft{report.TagGuarantees, b.Name, name, p.isLatest(b)}, b, p.guarantees(b)...)
}

// addUpgrades keeps each upgrade that is bound to fail out of the walks, where it would hide those after it.
func (p *planner) addUpgrades(edges []edge) {
	edges = slices.DeleteFunc(edges, func(e edge) bool { return obstacle(e.to) != "" })
	// closest has the last upgrade to each of today's releases, which is tried alone even if a walk also ends with it.
	closest := map[*content.Bundle]edge{}
	faulty := make([]bool, len(edges))
	var vetting errgroup.Group
	vetting.SetLimit(runtime.NumCPU())
	for i, e := range edges {
		if p.isLatest(e.to) {
			closest[e.to] = e
		}
		if obstacle(e.from) == "" {
			vetting.Go(func() error { faulty[i] = vet.Upgrade(e.from, e.to).Err() != nil; return nil })
		}
	}
	_ = vetting.Wait() // Nothing in it fails.

	var sound []edge
	for i, e := range edges {
		alone := upgradeDraft(walk{e}, closest[e.to] == e)
		switch why := obstacle(e.from); {
		case why != "" && p.AgeOf(e.to) != content.Earlier:
			p.plan.obstacles[p.addTrial(alone, e.to, p.offer(e.from))] = why
		case why != "":
		case faulty[i]:
			p.add(alone, p.validUpgrade(e))
		default:
			sound = append(sound, e)
		}
	}
	for _, w := range walksOver(sound) {
		p.addWalk(w, len(w) == 1 && closest[w[0].to] == w[0])
		for _, e := range w {
			if len(w) > 1 && closest[e.to] == e {
				p.addWalk(walk{e}, true)
			}
		}
	}
}

func (p *planner) addWalk(w walk, latest bool) {
	p.addTrial(upgradeDraft(w, latest), w[len(w)-1].to, p.upgrade(w)...)
}

func upgradeDraft(w walk, latest bool) draft {
	first, last := w[0].from, w[len(w)-1].to
	name := fmt.Sprintf("%s upgrades to %s", first.Name, last.Name)
	if len(w) > 1 {
		name += fmt.Sprintf(" in %d steps", len(w))
	}
	return draft{report.TagUpgrade, first.Name + "-to-" + last.Name, name, latest}
}
