// Package suite runs olmconform's scenarios, or your own, from "go test".
//
// It does not link Kubernetes. For the sandbox and the reference it starts the olmconform program
// that $OLMCONFORM names, or else the one on PATH.
package suite

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/cucumber/godog"

	"github.com/olmconform/olmconform/internal/bed/cluster"
	"github.com/olmconform/olmconform/internal/bed/target"
	"github.com/olmconform/olmconform/internal/bed/testbed"
	"github.com/olmconform/olmconform/internal/report"
	"github.com/olmconform/olmconform/internal/report/render"
	"github.com/olmconform/olmconform/internal/run"
	"github.com/olmconform/olmconform/internal/spec/scenario"
	"github.com/olmconform/olmconform/internal/world"
	"github.com/olmconform/olmconform/steps"
)

// Options mirror the flags of "olmconform run". The zero value runs the shipped scenarios against
// the reference on the sandbox.
type Options struct {
	// Paths are feature files and folders. Without any, the shipped scenarios run.
	Paths    []string
	Tags     string
	Profiles []string
	Slow     bool
	// Exclusive admits @exclusive scenarios on an existing cluster. On the others they always run.
	Exclusive bool

	// Cluster is "sandbox", "kind" or "existing".
	Cluster, Kubeconfig, ImageRepo, ImageBinaries, NodeImage string
	// Target is "reference", "none", "installed" or a target file.
	Target string
	// KnownFailures are target files, or "upstream", whose known failures are added to the target's.
	KnownFailures []string
	// AllowSkips lets the test pass although scenarios that matter could not be judged.
	AllowSkips bool

	Concurrency int
	TimeScale   float64
	ReportDir   string

	// Steps add to the shipped vocabulary.
	Steps []Step
}

// Step is a sentence of your own.
type Step struct {
	// Pattern is a regular expression.
	Pattern string
	// Handler is a godog step function. If it takes a context, From finds the scenario in it.
	Handler any
}

// Run runs the scenarios, and reports each as a subtest.
func Run(t *testing.T, options Options) {
	t.Helper()
	session, err := options.session()
	if err != nil {
		t.Fatal(err)
	}
	if options.ReportDir != "" {
		session.Judged = func(_ context.Context, _ *testbed.Bed, r *report.Report) {
			if err := render.Write(options.ReportDir, r); err != nil {
				t.Error(err)
			}
		}
	}
	r, err := session.Run(t.Context())
	if r == nil {
		t.Fatal(err)
	}
	if err != nil {
		t.Error(err)
	} else if why := r.Inconclusive(); why != "" && !options.AllowSkips {
		t.Errorf("%s; AllowSkips accepts that", why)
	}
	for _, result := range r.Scenarios {
		t.Run(result.ID, func(t *testing.T) {
			switch {
			case result.FailsRun():
				var text strings.Builder
				render.PrintFailure(&text, result)
				t.Error(text.String())
			case result.Status != report.Passed:
				t.Skipf("%s: %s", result.Status, result.Reason)
			}
		})
	}
	for _, law := range r.BrokenLaws() {
		t.Run("law "+law.ID, func(t *testing.T) {
			var text strings.Builder
			render.PrintBreaches(&text, r, law)
			t.Error(text.String())
		})
	}
}

func (o Options) session() (run.Session, error) {
	if o.ReportDir != "" {
		if err := render.Remove(o.ReportDir); err != nil {
			return run.Session{}, err
		}
	}
	kind := cluster.Kind(o.Cluster)
	spec, err := target.Load(cmp.Or(o.Target, testbed.DefaultTarget(kind)))
	if err != nil {
		return run.Session{}, err
	}
	for _, list := range o.KnownFailures {
		if err := spec.AddKnownFailures(list); err != nil {
			return run.Session{}, err
		}
	}
	var patterns []*regexp.Regexp
	for _, step := range o.Steps {
		pattern, err := regexp.Compile(step.Pattern)
		if err != nil {
			return run.Session{}, fmt.Errorf("the step %q: %w", step.Pattern, err)
		}
		patterns = append(patterns, pattern)
	}
	session := run.Session{
		Bed: testbed.Options{
			Cluster: kind, Target: spec, Kubeconfig: o.Kubeconfig,
			ImageRepo: o.ImageRepo, ImageBinaries: o.ImageBinaries, NodeImage: o.NodeImage,
		},
		Options: run.Options{Concurrency: o.Concurrency, TimeScale: o.TimeScale, ReportDir: o.ReportDir, Laws: true},
	}
	session.Options.ExtraSteps = func(sc *godog.ScenarioContext, w *world.World) {
		sc.Before(func(ctx context.Context, _ *godog.Scenario) (context.Context, error) {
			return context.WithValue(ctx, scenarioKey{}, &Scenario{w}), nil
		})
		for i, step := range o.Steps {
			sc.Step(patterns[i], step.Handler)
		}
	}
	selection := scenario.Selection{Tags: o.Tags, Profiles: o.Profiles, Slow: o.Slow, Exclusive: o.Exclusive || kind != cluster.Existing}
	err = session.Select(o.Paths, selection, func(all []scenario.Scenario) error { return steps.Lint(withoutSteps(all, patterns)) })
	return session, err
}

// withoutSteps leaves only what the shipped vocabulary has to understand.
func withoutSteps(scenarios []scenario.Scenario, patterns []*regexp.Regexp) []scenario.Scenario {
	scenarios = slices.Clone(scenarios)
	for i, s := range scenarios {
		scenarios[i].Steps = slices.DeleteFunc(slices.Clone(s.Steps), func(step scenario.Step) bool {
			return slices.ContainsFunc(patterns, func(p *regexp.Regexp) bool { return p.MatchString(step.Text) })
		})
	}
	return scenarios
}
