package render

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/olmconform/olmconform/internal/report"
)

type junitCounts struct {
	Tests    int    `xml:"tests,attr"`
	Failures int    `xml:"failures,attr"`
	Errors   int    `xml:"errors,attr"`
	Skipped  int    `xml:"skipped,attr"`
	Time     string `xml:"time,attr"`
}

type junitSuites struct {
	XMLName xml.Name `xml:"testsuites"`
	Name    string   `xml:"name,attr"`
	junitCounts
	Suites []junitSuite `xml:"testsuite"`
}

type junitSuite struct {
	Name string `xml:"name,attr"`
	junitCounts
	Timestamp string      `xml:"timestamp,attr,omitempty"`
	Cases     []junitCase `xml:"testcase"`
}

type junitCase struct {
	Name      string        `xml:"name,attr"`
	ClassName string        `xml:"classname,attr"`
	Time      string        `xml:"time,attr"`
	Failure   *junitOutcome `xml:"failure"`
	Error     *junitOutcome `xml:"error"`
	Skipped   *junitOutcome `xml:"skipped"`
	Output    string        `xml:"system-out,omitempty"`
}

type junitOutcome struct {
	Message string `xml:"message,attr"`
	Type    string `xml:"type,attr,omitempty"`
	Text    string `xml:",chardata"`
}

// writeJUnit writes a suite for each area. A test fails exactly when it fails the run, so a known
// failure shows as skipped and a flaky scenario as failed.
func writeJUnit(w io.Writer, r *report.Report) error {
	root := junitSuites{Name: "olmconform: " + r.Target.Name, junitCounts: countForJUnit(r.Scenarios)}
	for _, area := range areas(r) {
		suite := junitSuite{Name: area.Name, junitCounts: countForJUnit(area.Scenarios)}
		if !r.Started.IsZero() {
			suite.Timestamp = r.Started.UTC().Format(time.RFC3339)
		}
		for _, s := range area.Scenarios {
			suite.Cases = append(suite.Cases, caseForJUnit(area.Name, s))
		}
		root.Suites = append(root.Suites, suite)
	}
	if len(r.Laws) > 0 {
		laws := lawsForJUnit(r)
		root.Suites = append(root.Suites, laws)
		root.Tests, root.Failures, root.Skipped = root.Tests+laws.Tests, root.Failures+laws.Failures, root.Skipped+laws.Skipped
	}
	encoded, err := xml.MarshalIndent(root, "", "  ")
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(w, "%s%s\n", xml.Header, encoded)
	return err
}

func countForJUnit(scenarios []report.Scenario) junitCounts {
	counts, seconds := junitCounts{Tests: len(scenarios)}, 0.0
	for _, s := range scenarios {
		seconds += s.Seconds
		switch {
		case s.FailsRun():
			counts.Failures++
		case s.HarnessFailed:
			counts.Errors++
		case s.Status != report.Passed:
			counts.Skipped++
		}
	}
	counts.Time = junitTime(seconds)
	return counts
}

func caseForJUnit(area string, s report.Scenario) junitCase {
	// The id keeps the rows of an outline apart, which may share a name.
	c := junitCase{Name: s.Name + " [" + s.ID + "]", ClassName: area, Time: junitTime(s.Seconds)}
	var details strings.Builder
	PrintFailure(&details, s)
	switch {
	case s.FailsRun():
		c.Failure = &junitOutcome{Message: s.Headline(), Type: string(s.Status), Text: details.String()}
	case s.HarnessFailed:
		c.Error = &junitOutcome{Message: s.Reason}
	case s.Status == report.KnownFailure:
		c.Skipped = &junitOutcome{Message: "known failure: " + cmp.Or(s.Reason, s.Headline())}
		c.Output = details.String()
	case s.Status == report.Skipped:
		c.Skipped = &junitOutcome{Message: s.Reason}
	default:
		c.Output = strings.Join(s.Warnings, "\n")
	}
	return c
}

func junitTime(seconds float64) string { return strconv.FormatFloat(seconds, 'f', 3, 64) }
