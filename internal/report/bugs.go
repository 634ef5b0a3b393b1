package report

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/olmconform/olmconform/internal/report/plain"
)

// replayTag marks a scenario that follows a bug report to the letter.
const replayTag = "@as-reported"

// foundingBugs are the reports that the suite was started for, each with its symptom.
var foundingBugs = map[string]string{
	"bz-1749031": "a catalog update goes unnoticed for minutes",
	"bz-1827000": "a Subscription's config stalls the install",
	"bz-1829735": "an Operator hides its CSV's status",
	"bz-1926893": "a Deployment loses its CSV's resources",
	"bz-2074612": "a catalog's ServiceAccount is never recreated",
}

var (
	bugTag   = regexp.MustCompile(`^@((?:bz|gh|ocpbugs)-\d+)$`)
	trackers = map[string]string{
		"bz":      "https://bugzilla.redhat.com/show_bug.cgi?id=",
		"gh":      "https://github.com/operator-framework/operator-lifecycle-manager/issues/",
		"ocpbugs": "https://issues.redhat.com/browse/OCPBUGS-",
	}
)

// BugIDs returns the bug reports among tags, without their "@".
func BugIDs(tags []string) []string {
	var ids []string
	for _, tag := range tags {
		if match := bugTag.FindStringSubmatch(tag); match != nil && !slices.Contains(ids, match[1]) {
			ids = append(ids, match[1])
		}
	}
	return ids
}

// IsFounding reports whether id names one of the founding bugs.
func IsFounding(id string) bool { return foundingBugs[id] != "" }

// BugURL returns the address of a bug report, or "" if id does not name one.
func BugURL(id string) string {
	if !bugTag.MatchString("@" + id) {
		return ""
	}
	tracker, number, _ := strings.Cut(id, "-")
	return trackers[tracker] + number
}

// judgeBugs judges the bugs that a result names. A scenario that was not run counts like a skipped
// one, so that leaving it out cannot make a bug absent.
func judgeBugs(results, notRun []Scenario, withAllFounding bool) []Bug {
	evidence := map[string][]Scenario{}
	if withAllFounding {
		for id := range foundingBugs {
			evidence[id] = nil
		}
	}
	for _, s := range results {
		for _, id := range BugIDs(s.Tags) {
			evidence[id] = append(evidence[id], s)
		}
	}
	for _, s := range notRun {
		for _, id := range BugIDs(s.Tags) {
			if _, judged := evidence[id]; judged {
				evidence[id] = append(evidence[id], Scenario{Tags: s.Tags})
			}
		}
	}
	founding, others := []Bug{}, []Bug{}
	for _, id := range slices.Sorted(maps.Keys(evidence)) {
		if bug := judgeBug(id, evidence[id]); bug.Founding {
			founding = append(founding, bug)
		} else {
			others = append(others, bug)
		}
	}
	return append(founding, others...)
}

func judgeBug(id string, scenarios []Scenario) Bug {
	symptom, founding := foundingBugs[id]
	bug := Bug{ID: id, Verdict: verdictOf(scenarios), Founding: founding, Title: symptom, URL: BugURL(id), Scenarios: len(scenarios)}
	var replays []Scenario
	for _, s := range scenarios {
		if s.showsBug() {
			bug.Failed++
		} else if s.Status != Passed {
			bug.Undecided++
		}
		if s.Status != "" && slices.Contains(s.Tags, replayTag) {
			replays = append(replays, s)
		}
	}
	if replays != nil {
		bug.Replay = verdictOf(replays)
	}
	return bug
}

func verdictOf(scenarios []Scenario) Verdict {
	switch {
	case slices.ContainsFunc(scenarios, Scenario.showsBug):
		return Present
	case len(scenarios) == 0 || slices.ContainsFunc(scenarios, func(s Scenario) bool { return s.Status != Passed }):
		return NotJudged
	default:
		return Absent
	}
}

// HasFailure reports whether the scenario failed at least once, known or not.
func (s Scenario) HasFailure() bool {
	return s.Status == Failed || s.Status == Flaky || s.Status == KnownFailure
}

// Headline says in one line why the scenario did not pass.
func (s Scenario) Headline() string {
	cause := s.Reason
	if s.Wanted != "" {
		cause = "wanted " + s.Wanted + "; last seen " + s.LastSeen
	}
	if s.FailedStep != "" && cause != "" {
		return plain.Line(s.FailedStep + ": " + cause)
	}
	return plain.Line(s.FailedStep + cause)
}

func (s Scenario) showsBug() bool { return s.HasFailure() && !s.FailedInSetup }

// Words returns the verdict as it is written in a sentence.
func (v Verdict) Words() string { return strings.ReplaceAll(string(v), "-", " ") }

// Detail says what the verdict rests on.
func (b Bug) Detail() string {
	switch {
	case b.Verdict == Absent:
		return plain.Count(b.Scenarios, "scenario") + " passed"
	case b.Scenarios == 0:
		return "no scenario ran"
	case b.Verdict == NotJudged:
		return fmt.Sprintf("%d of %s not run, skipped or failed in set-up", b.Undecided, plain.Count(b.Scenarios, "scenario"))
	}
	replay := map[Verdict]string{
		Present:   "; the literal replay failed",
		Absent:    "; the literal replay passed",
		NotJudged: "; the literal replay was not judged",
	}
	return fmt.Sprintf("%d of %s failed%s", b.Failed, plain.Count(b.Scenarios, "scenario"), replay[b.Replay])
}

// Words returns the status as it is written in a sentence.
func (s Status) Words() string { return strings.ReplaceAll(string(s), "-", " ") }
