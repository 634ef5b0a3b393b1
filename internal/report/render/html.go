package render

import (
	"cmp"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"html/template"
	"io"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/olmconform/olmconform/internal/report"
	"github.com/olmconform/olmconform/internal/report/plain"
	"github.com/olmconform/olmconform/internal/spec/scenario"
)

var (
	//go:embed page/report.html
	pageSource string
	//go:embed page/report.css
	pageStyle string
	//go:embed page/report.js
	pageScript string
)

// page is what the template of report.html shows.
type page struct {
	*report.Report
	Title, Headline, Tone string
	Conditions            []Fact
	Founding, OtherBugs   []report.Bug
	Areas                 []area
	Statuses              []statusCount
	Style                 template.CSS
	Script                template.JS
	// ScriptHash lets the page's policy allow its one script and no other.
	ScriptHash string
}

type statusCount struct {
	Status report.Status
	Count  int
}

func writeHTML(w io.Writer, r *report.Report) error {
	layout, err := template.New("page").Funcs(template.FuncMap{
		"timeline": drawTimeline,
		"percent":  percent,
		"tightest": tightestStep,
		"facts":    resultFacts,
		"statuses": statusCounts,
		"link":     relativeLink,
		"join":     strings.Join,
		"class":    func(words string) string { return strings.ReplaceAll(words, " ", "-") },
		"tagURL":   func(tag string) string { return report.BugURL(strings.TrimPrefix(tag, "@")) },
	}).Parse(pageSource)
	if err != nil {
		return err
	}
	// Browsers hash a script with its line ends as LF, whatever a checkout made of them.
	script := strings.ReplaceAll(pageScript, "\r\n", "\n")
	hash := sha256.Sum256([]byte(script))
	p := page{
		Report: r, Title: cmp.Or(r.Subject, r.Target.Name), Conditions: conditions(r),
		Areas: areas(r), Statuses: statusCounts(r.Summary),
		Style: template.CSS(pageStyle), Script: template.JS(script), ScriptHash: base64.StdEncoding.EncodeToString(hash[:]),
	}
	p.Headline, p.Tone = headline(r)
	for _, bug := range r.Bugs {
		if bug.Founding {
			p.Founding = append(p.Founding, bug)
		} else {
			p.OtherBugs = append(p.OtherBugs, bug)
		}
	}
	return layout.Execute(w, p)
}

// headline returns the page's verdict and the CSS class that goes with it.
func headline(r *report.Report) (text, tone string) {
	core := slices.IndexFunc(r.Profiles, func(p report.Profile) bool { return p.Name == scenario.Core })
	failed := r.Summary.Failed + r.Summary.Flaky
	switch {
	case r.Error != "":
		return "The run broke down", "failed"
	case failed == 0 && len(r.Failures()) > 0:
		return plain.Count(len(r.Failures()), "known failure") + " passed", "flaky"
	case failed == 0 && len(r.BrokenLaws()) > 0:
		return plain.Count(len(r.BrokenLaws()), "law") + " broken", "failed"
	case core >= 0 && r.Profiles[core].Conformant && failed > 0:
		return "Conforms to core; " + plain.Count(failed, "other scenario") + " failed", "flaky"
	case core >= 0 && r.Profiles[core].Conformant:
		return "Conforms to core", "passed"
	case core >= 0 && r.Profiles[core].Summary.Failures()+r.Profiles[core].BrokenLaws > 0:
		return "Does not conform to core", "failed"
	case failed > 0:
		return plain.Count(failed, "scenario") + " failed", "failed"
	case r.Summary.Passed < r.Summary.Total():
		return "No new failure, but not everything was judged", "skipped"
	case core >= 0:
		return "All selected scenarios passed; conformance not judged", "skipped"
	default:
		return "All scenarios passed", "passed"
	}
}

func statusCounts(s report.Summary) []statusCount {
	all := []statusCount{
		{report.Passed, s.Passed}, {report.Failed, s.Failed}, {report.Flaky, s.Flaky},
		{report.KnownFailure, s.KnownFailures}, {report.Skipped, s.Skipped},
	}
	return slices.DeleteFunc(all, func(c statusCount) bool { return c.Count == 0 })
}

// tightestStep returns the step that came nearest to its deadline, or nil if none has one.
func tightestStep(s report.Scenario) *report.Step {
	var tightest *report.Step
	for i, step := range s.Steps {
		if step.Deadline > 0 && step.Status != report.Skipped &&
			(tightest == nil || step.Seconds/step.Deadline > tightest.Seconds/tightest.Deadline) {
			tightest = &s.Steps[i]
		}
	}
	return tightest
}

// relativeLink makes a link that stays beside the page, whatever characters the path has.
func relativeLink(path string) string {
	return "./" + (&url.URL{Path: filepath.ToSlash(path)}).EscapedPath() + "/"
}
