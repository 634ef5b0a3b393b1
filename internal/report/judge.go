package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/olmconform/olmconform/internal/report/plain"
	"github.com/olmconform/olmconform/internal/spec/scenario"
)

// Scope is what a run's results are judged against.
type Scope struct {
	// Scenarios must all have passed for a bug that they name to be absent.
	Scenarios []Scenario `json:"scenarios,omitempty"`
	// Specification is true for a run of the shipped scenarios. Only that speaks of profiles, and of
	// founding bugs that none of its scenarios names.
	Specification bool `json:"specification,omitempty"`
	// Laws are those that the scenarios are judged by, without verdicts.
	Laws []Law `json:"laws,omitempty"`
}

// Judge draws the summary and the verdicts from r.Scenarios.
func (r *Report) Judge(scope Scope) {
	r.SchemaVersion = SchemaVersion
	if r.Scenarios == nil {
		r.Scenarios = []Scenario{}
	}
	ran := map[string]bool{}
	for i, s := range r.Scenarios {
		ran[s.ID] = s.Status != ""
		if s.Tags == nil {
			r.Scenarios[i].Tags = []string{}
		}
	}
	notRun := where(scope.Scenarios, func(s Scenario) bool { return !ran[s.ID] })

	r.Summary = Summarize(r.Scenarios)
	r.Bugs = judgeBugs(r.Scenarios, notRun, scope.Specification)
	r.Laws = judgeLaws(scope.Laws, r.Scenarios)
	r.Profiles = nil
	for _, name := range scenario.Profiles {
		belongs := func(s Scenario) bool { return slices.Contains(s.Tags, "@"+name) }
		if scope.Specification && slices.ContainsFunc(scope.Scenarios, belongs) {
			r.Profiles = append(r.Profiles, judgeProfile(name, where(r.Scenarios, belongs), len(where(notRun, belongs)), r.Laws))
		}
	}
}

// FailsRun reports whether the result makes the whole run a failure.
func (s Scenario) FailsRun() bool { return s.Status == Failed || s.Status == Flaky || s.UnexpectedPass }

// Failures returns the results that fail the run.
func (r *Report) Failures() []Scenario { return where(r.Scenarios, Scenario.FailsRun) }

// Inconclusive says why a run without failures still does not show that all is well, or returns "".
// Only the scenarios of an optional profile may be skipped, and not if that leaves none.
func (r *Report) Inconclusive() string {
	skipped := where(r.Scenarios, func(s Scenario) bool { return s.Status == Skipped })
	needed := where(skipped, func(s Scenario) bool {
		profile := scenario.Scenario{Tags: s.Tags}.Profile()
		return r.Subject == "" && (profile == "" || profile == scenario.Core)
	})
	switch {
	case len(needed) > 0:
		return plain.Count(len(needed), "required scenario") + " could not be judged"
	case r.Subject != "" && r.notInstalled() != nil:
		return plain.Line(strings.Join(r.notInstalled(), ", ")) + " could not be installed"
	case len(skipped) == len(r.Scenarios) && r.Shard == nil:
		return "no scenario could be judged"
	}
	return ""
}

func judgeProfile(name string, results []Scenario, notRun int, laws []Law) Profile {
	p := Profile{Name: name, Summary: Summarize(results), NotRun: notRun}
	obstacles := p.Summary.Exceptions()
	if notRun > 0 {
		obstacles = append(obstacles, fmt.Sprintf("%d not run", notRun))
	}
	for _, law := range laws {
		if law.Profile == name && law.BrokenIn != nil {
			p.BrokenLaws++
		}
	}
	if p.BrokenLaws > 0 {
		obstacles = append(obstacles, plain.Count(p.BrokenLaws, "law")+" broken")
	}
	p.Conformant, p.Reason = obstacles == nil, strings.Join(obstacles, ", ")
	return p
}

// Standing says in a word or two where the target stands. A profile without failures that was not
// run whole is incomplete: neither conformant nor shown not to be.
func (p Profile) Standing() string {
	switch {
	case p.Conformant:
		return "conformant"
	case p.Summary.Failures() > 0, p.BrokenLaws > 0 && p.Summary.Total() > 0:
		return "not conformant"
	case p.Summary.Total() == 0:
		return "not run"
	default:
		return "incomplete"
	}
}

// Detail says what the standing rests on.
func (p Profile) Detail() string {
	if p.Summary.Total() == 0 {
		return "none of " + plain.Count(p.NotRun, "scenario") + " selected"
	}
	detail := fmt.Sprintf("%d of %d passed", p.Summary.Passed, p.Summary.Total()+p.NotRun)
	if p.Reason != "" {
		detail += "; " + p.Reason
	}
	return detail
}

// Summarize counts scenarios by status.
func Summarize(scenarios []Scenario) Summary {
	var sum Summary
	for _, s := range scenarios {
		switch s.Status {
		case Passed:
			sum.Passed++
		case Failed:
			sum.Failed++
		case Skipped:
			sum.Skipped++
		case Flaky:
			sum.Flaky++
		case KnownFailure:
			sum.KnownFailures++
		}
	}
	return sum
}

// Total is the number of scenarios that have a result.
func (s Summary) Total() int { return s.Passed + s.Skipped + s.Failures() }

// Failures counts the scenarios that failed, known or not.
func (s Summary) Failures() int { return s.Failed + s.Flaky + s.KnownFailures }

// String returns the counts in words, such as "3 passed, 1 failed".
func (s Summary) String() string {
	return strings.Join(append([]string{fmt.Sprintf("%d passed", s.Passed)}, s.Exceptions()...), ", ")
}

// Exceptions counts in words the scenarios that did not pass.
func (s Summary) Exceptions() []string {
	var parts []string
	if s.Failed > 0 {
		parts = append(parts, fmt.Sprintf("%d failed", s.Failed))
	}
	if s.Flaky > 0 {
		parts = append(parts, fmt.Sprintf("%d flaky", s.Flaky))
	}
	if s.KnownFailures > 0 {
		parts = append(parts, plain.Count(s.KnownFailures, "known failure"))
	}
	if s.Skipped > 0 {
		parts = append(parts, fmt.Sprintf("%d skipped", s.Skipped))
	}
	return parts
}

func where(scenarios []Scenario, keep func(Scenario) bool) []Scenario {
	return slices.DeleteFunc(slices.Clone(scenarios), func(s Scenario) bool { return !keep(s) })
}
