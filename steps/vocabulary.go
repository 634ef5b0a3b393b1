// Package steps is the vocabulary of the features: one file of sentences for each of OLM's nouns.
// Steps see only what any user sees: the Kubernetes API and the catalog protocol.
package steps

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/cucumber/godog"
	messages "github.com/cucumber/messages/go/v34"

	"github.com/olmconform/olmconform/internal/spec/phrase"
	"github.com/olmconform/olmconform/internal/world"
)

// topics is the whole vocabulary.
func topics() []topic {
	return []topic{
		catalogSentences, catalogStatusSentences, subscriptionSentences, planSentences, csvSentences, podSentences,
		crdSentences, groupSentences, accessSentences, webhookSentences, operatorSentences, packageSentences,
		objectSentences, metadataSentences, fieldSentences, userSentences, unreadableSentences,
		diskSentences, validitySentences, yamlSentences, faultSentences, handOverSentences, toolingSentences, lawSentences,
	}
}

// topic is a heading of the step reference.
type topic struct {
	title     string
	sentences []sentence
}

// sentence is one step. Its template is in package phrase's notation, and ends in ":" if the step
// takes a table.
//
// The handler is a method of scene. An action takes a context and then the template's parameters,
// and returns an error. An assertion takes only the parameters and returns a world.Check or a
// world.Probe; it may be followed by any of the terms.
type sentence struct {
	template string
	example  string
	meaning  string
	handler  any
}

// terms is the pattern of what may follow any assertion.
const terms = `(?: within ([1-9]\d{0,3}) seconds?)?(?: once the (retry window|install time-out) is over(, and no sooner)?)?` +
	`(, and stays so)?`

// IfPossible may precede any action. The action then waits for nothing, and is passed over if it cannot be done.
const IfPossible = "if possible, "

// definition is a sentence made ready to match.
type definition struct {
	sentence
	pattern    *regexp.Regexp
	parameters []reflect.Type
	action     bool
}

var definitions = sync.OnceValue(func() []definition {
	var all []definition
	for _, t := range topics() {
		for _, s := range t.sentences {
			all = append(all, define(s))
		}
	}
	return all
})

func define(s sentence) definition {
	handler := reflect.TypeOf(s.handler)
	d := definition{sentence: s, action: handler.Out(0) == reflect.TypeFor[error]()}
	first, pattern := 2, parameters.Pattern(s.template)
	if d.action {
		pattern = "(?:" + IfPossible + ")?" + pattern
	} else {
		body, table := strings.CutSuffix(pattern, ":")
		first, pattern = 1, body+terms
		if table {
			pattern += ":"
		}
	}
	d.pattern = regexp.MustCompile("^" + pattern + "$")
	for i := first; i < handler.NumIn(); i++ {
		d.parameters = append(d.parameters, handler.In(i))
	}
	return d
}

// arguments converts a step that the definition matches. It also returns every captured text.
func (d definition) arguments(text string, table [][]string) ([]reflect.Value, []string, error) {
	if strings.HasSuffix(text, ":") != (table != nil) {
		return nil, nil, errors.New(`a step ends in ":" if, and only if, a table follows it`)
	}
	captured := d.pattern.FindStringSubmatch(text)[1:]
	values, err := phrase.Arguments(d.parameters, captured, table)
	return values, captured, err
}

// Register adds the vocabulary to one run of a scenario.
func Register(sc *godog.ScenarioContext, w *world.World) {
	s := newScene(w)
	w.Offered, w.InstallTwin = s.offered, s.installTwin
	sc.Before(func(ctx context.Context, running *godog.Scenario) (context.Context, error) {
		s.disk.featureFile = running.Uri
		return ctx, nil
	})
	var current *godog.Step
	sc.StepContext().Before(func(ctx context.Context, step *godog.Step) (context.Context, error) {
		current = step
		return ctx, nil
	})
	for _, d := range definitions() {
		sc.Step(d.pattern, func(ctx context.Context) error { return d.run(ctx, s, current) })
	}
}

func (d definition) run(ctx context.Context, s *scene, step *godog.Step) error {
	values, captured, err := d.arguments(step.Text, rowsOf(step))
	if err != nil {
		return err
	}
	s.docString = ""
	if step.Argument != nil && step.Argument.DocString != nil {
		s.docString = step.Argument.DocString.Content
	}
	handler, receiver := reflect.ValueOf(d.handler), []reflect.Value{reflect.ValueOf(s)}
	if d.action {
		s.Terms.AtOnce = strings.HasPrefix(step.Text, IfPossible)
		err, _ = handler.Call(append(append(receiver, reflect.ValueOf(ctx)), values...))[0].Interface().(error)
		if _, skipped := errors.AsType[world.Skip](err); s.Terms.AtOnce && !skipped && !world.IsHarnessFault(err) && ctx.Err() == nil {
			s.PassedOver, err = err, nil
		}
		return err
	}
	var noSooner bool
	s.Terms, noSooner = s.readTerms(captured[len(captured)-4:])
	switch assertion := handler.Call(append(receiver, values...))[0].Interface().(type) {
	case world.Check:
		err = s.Await(ctx, assertion)
	case world.Probe:
		err = s.Poll(ctx, assertion)
	default:
		err = fmt.Errorf("the handler of %q returns a %T", d.template, assertion)
	}
	if err == nil && noSooner {
		err = waitedOut(s.Terms.Timer, s.Took.Elapsed)
	}
	if step.Type != messages.PickleStepType_OUTCOME {
		// "When the pod is ready" makes the moment that it was seen the cause of what follows.
		s.MarkCause()
	}
	return err
}

// waitedOut allows a tenth of the timer, which may have started just before the cause, and is kept in whole seconds.
func waitedOut(timer, elapsed time.Duration) error {
	if elapsed >= timer-timer/10 {
		return nil
	}
	early := irreparable("the target to wait for "+timer.String(), "it was so after %s", elapsed.Round(time.Millisecond))
	return &world.Failure{Reason: "it came too soon", Last: early}
}

func (s *scene) readTerms(captured []string) (read world.Terms, noSooner bool) {
	within, _ := strconv.Atoi(captured[0])
	timers := map[string]time.Duration{
		"retry window":     s.Bed.Target.Timers.RetryWindow,
		"install time-out": s.Bed.Target.Timers.InstallTimeout,
	}
	return world.Terms{Within: time.Duration(within) * time.Second, Timer: timers[captured[1]], Stays: captured[3] != ""}, captured[2] != ""
}

func rowsOf(step *godog.Step) [][]string {
	if step.Argument == nil || step.Argument.DataTable == nil {
		return nil
	}
	var rows [][]string
	for _, row := range step.Argument.DataTable.Rows {
		var cells []string
		for _, cell := range row.Cells {
			cells = append(cells, cell.Value)
		}
		rows = append(rows, cells)
	}
	return rows
}
