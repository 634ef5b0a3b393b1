package report

// Regression is a scenario that fares worse in one report than in another. A status is empty where a
// report lacks the scenario.
type Regression struct {
	ID     string `json:"id"`
	Before Status `json:"before,omitempty"`
	After  Status `json:"after,omitempty"`
}

// standing ranks results. Zero is for a scenario that was not judged.
var standing = map[Status]int{Passed: 1, Flaky: -1, Failed: -2, KnownFailure: -2}

// Regressions lists what has got worse. That includes a pass that is no longer shown, and a failure
// that was not shown before.
func Regressions(before, after *Report) []Regression {
	earlier, later := before.Statuses(), after.Statuses()
	var regressions []Regression
	for _, s := range after.Scenarios {
		if standing[s.Status] < standing[earlier[s.ID]] {
			regressions = append(regressions, Regression{s.ID, earlier[s.ID], s.Status})
		}
	}
	for _, s := range before.Scenarios {
		if _, kept := later[s.ID]; !kept && s.Status == Passed {
			regressions = append(regressions, Regression{ID: s.ID, Before: Passed})
		}
	}
	return regressions
}

// Statuses returns each scenario's status by its id.
func (r *Report) Statuses() map[string]Status {
	statuses := map[string]Status{}
	for _, s := range r.Scenarios {
		statuses[s.ID] = s.Status
	}
	return statuses
}
