package render

import (
	"fmt"
	"math"
	"regexp"
	"slices"

	"github.com/olmconform/olmconform/internal/report"
)

// drawing is a timeline laid out for the page. Positions are percentages of its width.
type drawing struct {
	Ticks []span
	Lanes []lane
	// Quiet counts the objects that have no lane, since all they did was appear.
	Quiet int
}

// lane holds the steps, or the successive states of one object.
type lane struct {
	// Name goes before Namespace because a long label is cut at its end.
	Name, Namespace string
	Spans           []span
}

type span struct {
	Left, Width float64
	Text, Title string
	// Tone is a CSS class.
	Tone string
}

// tones colour a state by the first pattern that it matches. Colour only guides the eye: every span
// also has its text.
var tones = []struct {
	name    string
	pattern *regexp.Regexp
}{
	{"gone", regexp.MustCompile(`^(?i:deleted|gone)`)},
	{"failed", regexp.MustCompile(`Failed|FAILURE|Error|BackOff`)},
	{"passed", regexp.MustCompile(`\b(Succeeded|Complete|READY|AtLatestKnown)\b`)},
}

func toneOf(state string) string {
	for _, tone := range tones {
		if tone.pattern.MatchString(state) {
			return tone.name
		}
	}
	return "plain"
}

var namespaced = regexp.MustCompile(`^(\w+ )([^/ ]+)/(.*)$`)

// eventfulChanges leaves out the objects whose only change is that they came to exist.
func eventfulChanges(timeline []report.Change) []report.Change {
	changes := map[string]int{}
	for _, change := range timeline {
		changes[change.Object]++
	}
	return slices.DeleteFunc(slices.Clone(timeline), func(c report.Change) bool { return changes[c.Object] == 1 && c.State == "exists" })
}

func drawTimeline(s report.Scenario) drawing {
	end := max(s.Seconds, 0.1)
	for _, change := range s.Timeline {
		end = max(end, change.At)
	}
	// The margin leaves room for the states that were entered last.
	end *= 1.08
	place := func(from, to float64, text, tone string) span {
		from = max(from, 0)
		return span{percent(from, end), percent(to-from, end), text, fmt.Sprintf("%.2f s: %s", from, text), tone}
	}

	steps := lane{Name: "Steps"}
	notRun := func(step report.Step) bool { return step.Status != report.Passed && step.Status != report.Failed }
	ran := slices.DeleteFunc(slices.Clone(s.Steps), notRun)
	for i, step := range ran {
		until, tone := min(s.Seconds, step.At+step.Seconds), "step"
		if i+1 < len(ran) {
			until = ran[i+1].At
		}
		if step.Status == report.Failed {
			tone = "step failed"
		}
		steps.Spans = append(steps.Spans, place(step.At, until, step.Keyword+" "+step.Text, tone))
	}

	d := drawing{Ticks: ticks(end), Lanes: []lane{steps}}
	var objects []string
	changes := map[string][]report.Change{}
	eventful := eventfulChanges(s.Timeline)
	d.Quiet = len(s.Timeline) - len(eventful)
	for _, change := range eventful {
		if changes[change.Object] == nil {
			objects = append(objects, change.Object)
		}
		changes[change.Object] = append(changes[change.Object], change)
	}
	for _, object := range objects {
		states := lane{Name: object}
		if parts := namespaced.FindStringSubmatch(object); parts != nil {
			states = lane{Name: parts[1] + parts[3], Namespace: parts[2]}
		}
		for i, change := range changes[object] {
			until := end
			if i+1 < len(changes[object]) {
				until = changes[object][i+1].At
			}
			states.Spans = append(states.Spans, place(change.At, until, change.State, toneOf(change.State)))
		}
		d.Lanes = append(d.Lanes, states)
	}
	return d
}

// ticks marks round times, at most ten of them.
func ticks(end float64) []span {
	decade := math.Pow(10, math.Floor(math.Log10(end/10)))
	interval := 10 * decade
	for _, factor := range []float64{5, 2, 1} {
		if end/(factor*decade) <= 10 {
			interval = factor * decade
		}
	}
	var marks []span
	for i := 0.0; i*interval < 0.96*end; i++ {
		marks = append(marks, span{Left: percent(i*interval, end), Text: fmt.Sprintf("%.4g s", i*interval)})
	}
	return marks
}

func percent(part, whole float64) float64 {
	return math.Round(min(max(part/whole, 0), 1)*10000) / 100
}
