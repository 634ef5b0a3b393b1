package report

import (
	"fmt"
	"slices"

	"github.com/olmconform/olmconform/internal/report/plain"
)

// Breach is a way in which the target broke a law during a scenario. It has no bearing on that scenario's status.
type Breach struct {
	Law    string `json:"law"`
	Clause string `json:"clause"`
	Detail string `json:"detail"`
	// Since is the first rest from which on it was there, in seconds since the scenario began. Some breaches have none.
	Since float64 `json:"since,omitempty"`
	// Known is the reason and the evidence, if the target lists it as a known failure.
	Known string `json:"known,omitempty"`
}

// ID names the law and the clause.
func (b Breach) ID() string { return b.Law + "/" + b.Clause }

// Law is the verdict on something that must hold in every scenario.
type Law struct {
	ID      string `json:"id"`
	Profile string `json:"profile"`
	Rule    string `json:"rule"`
	// Selected is true if its profile is. Only then does a breach fail the run.
	Selected bool `json:"selected,omitempty"`
	// Status is skipped if no scenario could be judged by it.
	Status Status `json:"status,omitempty"`
	// Judged counts the scenarios that were judged by it to their end.
	Judged int `json:"judged,omitempty"`
	// BrokenIn has the ids of the scenarios in which it was broken, known failures included.
	BrokenIn []string `json:"brokenIn,omitempty"`
}

// FailsRun reports whether the verdict makes the whole run a failure.
func (l Law) FailsRun() bool { return l.Selected && l.Status == Failed }

// Words returns the verdict as it is written of a law.
func (l Law) Words() string {
	return map[Status]string{Passed: "held", Failed: "broken", KnownFailure: "known failure", Skipped: "not judged"}[l.Status]
}

// Detail says what the verdict rests on.
func (l Law) Detail() string {
	switch {
	case l.Status == Skipped:
		return "in no scenario"
	case l.Status == Passed:
		return "in " + plain.Count(l.Judged, "scenario")
	case l.Status == Failed && !l.Selected:
		return fmt.Sprintf("in %s; the profile %s is not selected", plain.Count(len(l.BrokenIn), "scenario"), l.Profile)
	}
	return "in " + plain.Count(len(l.BrokenIn), "scenario")
}

func judgeLaws(laws []Law, results []Scenario) []Law {
	laws = slices.Clone(laws)
	for i := range laws {
		law := &laws[i]
		law.Status, law.Judged, law.BrokenIn = Skipped, 0, nil
		unknown := false
		for _, s := range results {
			if slices.Contains(s.LawsJudged, law.ID) {
				law.Judged++
			}
			if breaches := s.breachesOf(law.ID); breaches != nil {
				law.BrokenIn = append(law.BrokenIn, s.ID)
				unknown = unknown || slices.ContainsFunc(breaches, func(b Breach) bool { return b.Known == "" })
			}
		}
		switch {
		case unknown:
			law.Status = Failed
		case law.BrokenIn != nil:
			law.Status = KnownFailure
		case law.Judged > 0:
			law.Status = Passed
		}
	}
	return laws
}

func (s Scenario) breachesOf(law string) (breaches []Breach) {
	for _, breach := range s.Breaches {
		if breach.Law == law {
			breaches = append(breaches, breach)
		}
	}
	return breaches
}

// Offence is a breach, with the scenarios that show it.
type Offence struct {
	// Breach is as the first of them shows it.
	Breach
	Scenarios []Scenario
}

// Offences returns one for each clause of the law that was broken.
func (r *Report) Offences(law Law) []Offence {
	var offences []Offence
	for _, s := range r.Scenarios {
		for _, breach := range s.breachesOf(law.ID) {
			i := slices.IndexFunc(offences, func(o Offence) bool { return o.Clause == breach.Clause })
			if i < 0 {
				i, offences = len(offences), append(offences, Offence{Breach: breach})
			}
			offences[i].Scenarios = append(offences[i].Scenarios, s)
		}
	}
	return offences
}

// BrokenLaws returns the verdicts that fail the run.
func (r *Report) BrokenLaws() []Law {
	return slices.DeleteFunc(slices.Clone(r.Laws), func(law Law) bool { return !law.FailsRun() })
}

// Failed reports whether a scenario or a law fails the run.
func (r *Report) Failed() bool { return len(r.Failures())+len(r.BrokenLaws()) > 0 }
