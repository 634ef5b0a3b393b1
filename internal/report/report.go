// Package report holds the results of a run and the verdicts drawn from them.
package report

import "time"

// SchemaVersion is the format version of report.json. Adding a field does not change it.
const SchemaVersion = 1

// Report is the content of report.json.
type Report struct {
	SchemaVersion int       `json:"schemaVersion"`
	SuiteVersion  string    `json:"suiteVersion,omitempty"`
	Started       time.Time `json:"started,omitzero"`
	Seconds       float64   `json:"seconds,omitempty"`
	// Subject is the bundle or catalog that "check" judged. It is empty in the report of a run.
	Subject string `json:"subject,omitempty"`
	// Error says why the run did not last, or could not judge all that it ran.
	Error string `json:"error,omitempty"`
	// Shard is set in the report of one part of a run.
	Shard    *Shard   `json:"shard,omitempty"`
	Target   Target   `json:"target"`
	Cluster  Cluster  `json:"cluster"`
	Settings Settings `json:"settings,omitzero"`
	Summary  Summary  `json:"summary"`
	// Profiles is empty in a report of users' own features or bundles.
	Profiles []Profile `json:"profiles,omitempty"`
	Bugs     []Bug     `json:"bugs"`
	// Exploration is set in the report of "explore".
	Exploration *Exploration `json:"exploration,omitempty"`
	// Laws is empty if the scenarios were not judged by them.
	Laws      []Law      `json:"laws,omitempty"`
	Scenarios []Scenario `json:"scenarios"`
}

// Target names the implementation that was judged.
type Target struct {
	Name string `json:"name"`
	// Version is the target file's, or else what the target's programs or images tell of it.
	Version string `json:"version,omitempty"`
}

// Cluster describes where the run took place.
type Cluster struct {
	Kind              string `json:"kind"`
	KubernetesVersion string `json:"kubernetesVersion,omitempty"`
}

// Settings are the choices that shape a run's results.
type Settings struct {
	Concurrency int     `json:"concurrency"`
	TimeScale   float64 `json:"timeScale"`
	Repeat      int     `json:"repeat"`
	// Seed is set when the order was shuffled.
	Seed *int64 `json:"seed,omitempty"`
	// Filter says how the selection was narrowed; it is empty for a complete run.
	Filter string `json:"filter,omitempty"`
}

// Summary counts scenarios by status.
type Summary struct {
	Passed        int `json:"passed"`
	Failed        int `json:"failed"`
	Skipped       int `json:"skipped"`
	Flaky         int `json:"flaky"`
	KnownFailures int `json:"knownFailures"`
}

// Profile is the verdict on one profile.
type Profile struct {
	Name       string  `json:"name"`
	Conformant bool    `json:"conformant"`
	Summary    Summary `json:"summary"`
	// NotRun counts the profile's scenarios that were not selected.
	NotRun int `json:"notRun"`
	// BrokenLaws counts the profile's laws that were broken, known failures included.
	BrokenLaws int `json:"brokenLaws,omitempty"`
	// Reason says why conformance cannot be claimed.
	Reason string `json:"reason,omitempty"`
}

// Verdict says whether an implementation has a bug.
type Verdict string

// The verdicts on a bug.
const (
	Absent    Verdict = "absent"
	Present   Verdict = "present"
	NotJudged Verdict = "not-judged"
)

// Bug is the verdict on one public bug report.
type Bug struct {
	ID       string  `json:"id"`
	Verdict  Verdict `json:"verdict"`
	Founding bool    `json:"founding,omitempty"`
	// Title is the symptom of a founding bug.
	Title string `json:"title,omitempty"`
	URL   string `json:"url,omitempty"`
	// Scenarios counts the bug's scenarios, selected or not.
	Scenarios int `json:"scenarios"`
	// Failed counts the scenarios that got past set-up and then failed.
	Failed int `json:"failed"`
	// Undecided counts the scenarios that were not run, were skipped, or failed in set-up.
	Undecided int `json:"undecided,omitempty"`
	// Replay is the verdict of the report's literal replay alone, if the run had one.
	Replay Verdict `json:"replay,omitempty"`
}

// Status is the outcome of a scenario or of a step.
type Status string

// The outcomes. A step is only ever passed, failed or skipped.
const (
	Passed       Status = "passed"
	Failed       Status = "failed"
	Skipped      Status = "skipped"
	Flaky        Status = "flaky"
	KnownFailure Status = "known-failure"
)

// Scenario is one scenario and, after a run, its result.
type Scenario struct {
	ID   string   `json:"id"`
	Name string   `json:"name"`
	Tags []string `json:"tags"`
	Area string   `json:"area,omitempty"`
	// Location is "file:line".
	Location string `json:"location,omitempty"`

	Status     Status  `json:"status,omitempty"`
	Seconds    float64 `json:"seconds,omitempty"`
	FailedStep string  `json:"failedStep,omitempty"`
	// FailedInSetup is true when the failed step is a Given, which says nothing about the rule.
	FailedInSetup bool `json:"failedInSetup,omitempty"`
	// UnexpectedPass is true when the scenario passed although it is listed as a known failure.
	UnexpectedPass bool `json:"unexpectedPass,omitempty"`
	// HarnessFailed is true when it was skipped because the suite or the cluster let it down.
	HarnessFailed bool   `json:"harnessFailed,omitempty"`
	Reason        string `json:"reason,omitempty"`
	Wanted        string `json:"wanted,omitempty"`
	LastSeen      string `json:"lastSeen,omitempty"`
	// Runs and FailedRuns are set when the scenario was repeated.
	Runs       int      `json:"runs,omitempty"`
	FailedRuns int      `json:"failedRuns,omitempty"`
	Warnings   []string `json:"warnings,omitempty"`
	Steps      []Step   `json:"steps,omitempty"`
	Timeline   []Change `json:"timeline,omitempty"`
	// LawsJudged has the ids of the laws that it was judged by to its end.
	LawsJudged []string `json:"lawsJudged,omitempty"`
	Breaches   []Breach `json:"breaches,omitempty"`
	// Rerun is a shell command that runs this scenario alone.
	Rerun string `json:"rerun,omitempty"`
	// Evidence is the folder, relative to the report, with a failure's objects, Events and log.
	Evidence string `json:"evidence,omitempty"`
}

// Step is one Gherkin step and how it went.
type Step struct {
	Keyword string     `json:"keyword"`
	Text    string     `json:"text"`
	Table   [][]string `json:"table,omitempty"`
	// DocString is the step's block of text, if it has one.
	DocString string `json:"docString,omitempty"`
	Status    Status `json:"status,omitempty"`
	// PassedOver says why an action that need not be possible was not.
	PassedOver string `json:"passedOver,omitempty"`
	// At is when the step began, in seconds since the scenario did.
	At float64 `json:"at,omitempty"`
	// Seconds is the time that counts against Deadline, or else the step's duration.
	Seconds float64 `json:"seconds,omitempty"`
	// Deadline is the scaled limit in seconds, for a step that promises promptness.
	Deadline float64 `json:"deadline,omitempty"`
}

// Change is one observed change to an object that a scenario involves.
type Change struct {
	// At is in seconds since the scenario began.
	At     float64 `json:"at"`
	Object string  `json:"object"`
	State  string  `json:"state"`
}
