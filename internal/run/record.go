package run

import (
	"errors"
	"time"

	"github.com/cucumber/godog"

	"github.com/olmconform/olmconform/internal/report"
	"github.com/olmconform/olmconform/internal/spec/scenario"
	"github.com/olmconform/olmconform/internal/world"
)

// record builds one scenario's result as its steps end.
type record struct {
	scenario scenario.Scenario
	result   report.Scenario
	passed   int
}

func newRecord(s scenario.Scenario) *record {
	r := &record{scenario: s, result: report.Entry(s)}
	for i, step := range s.Steps {
		r.result.Steps = append(r.result.Steps, report.Step{
			Keyword: s.Keyword(i), Text: step.Text, Table: step.Table, DocString: step.DocString, Status: report.Skipped,
		})
	}
	return r
}

func (r *record) step(index int, at, lasted time.Duration, took world.Measurement, err error) {
	if r.result.Status != "" {
		return
	}
	step := &r.result.Steps[index]
	step.At, step.Seconds = seconds(at), seconds(lasted)
	if took.Deadline > 0 {
		step.Seconds, step.Deadline = seconds(took.Elapsed), seconds(took.Deadline)
	}
	if err == nil {
		step.Status = report.Passed
		r.passed++
		return
	}
	r.result.Reason = err.Error()
	if _, skipped := errors.AsType[world.Skip](err); skipped || errors.Is(err, godog.ErrSkip) {
		r.result.Status = report.Skipped
		return
	}
	if world.IsHarnessFault(err) {
		r.harnessFailed(err)
		return
	}
	step.Status, r.result.Status = report.Failed, report.Failed
	r.result.FailedStep = step.Keyword + " " + step.Text
	r.result.FailedInSetup = r.scenario.Steps[index].Stage == scenario.Setup
	if failure, ok := errors.AsType[*world.Failure](err); ok {
		r.result.Reason, r.result.Wanted, r.result.LastSeen = failure.Reason, step.Text, failure.Last.Error()
	}
	if mismatch, ok := errors.AsType[*world.Mismatch](err); ok {
		r.result.Wanted, r.result.LastSeen = mismatch.Wanted, mismatch.Seen
	}
}

// finish passes the scenario only if every step was seen to pass.
func (r *record) finish() {
	switch {
	case r.result.Status != "":
	case r.passed == len(r.scenario.Steps):
		r.result.Status = report.Passed
	default:
		r.harnessFailed(errors.New("godog did not run every step"))
	}
}

// harnessFailed withdraws whatever the steps seemed to show.
func (r *record) harnessFailed(cause error) {
	r.result = newRecord(r.scenario).result
	r.result.Status, r.result.HarnessFailed = report.Skipped, true
	r.result.Reason = "not judged, through no fault of the target's: " + cause.Error()
}

func (r *record) interrupted() {
	r.result = newRecord(r.scenario).result
	r.result.Status, r.result.Reason = report.Skipped, "the run was cut short"
}

func (r *record) warn(doing string, err error) {
	if err != nil {
		r.result.Warnings = append(r.result.Warnings, doing+": "+err.Error())
	}
}

func seconds(d time.Duration) float64 {
	return float64(d.Milliseconds()) / 1000
}
