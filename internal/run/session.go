package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"time"

	"k8s.io/client-go/discovery"

	"github.com/olmconform/olmconform/internal/bed/cluster"
	"github.com/olmconform/olmconform/internal/bed/testbed"
	"github.com/olmconform/olmconform/internal/report"
	"github.com/olmconform/olmconform/internal/spec/scenario"
	"github.com/olmconform/olmconform/internal/version"
	"github.com/olmconform/olmconform/internal/world"
)

// DefaultConcurrency is used when neither the user nor the target says otherwise.
const DefaultConcurrency = 8

// realPodTimeScale allows for pods that take seconds to start, where the sandbox's take none.
const realPodTimeScale = 3

// defaultPace is the target's own, eased for what the cluster adds to every wait.
func defaultPace(bed testbed.Options, cores int) (concurrency int, timeScale float64) {
	concurrency, timeScale = cmp.Or(bed.Target.Concurrency, DefaultConcurrency), cmp.Or(bed.Target.TimeScale, 1)
	if old := bed.UpgradeFrom; old != nil {
		concurrency, timeScale = min(concurrency, cmp.Or(old.Concurrency, DefaultConcurrency)), max(timeScale, old.TimeScale)
	}
	switch bed.Cluster {
	case cluster.KinD: // Its pods run on this machine's cores.
		return min(concurrency, 2*cores), max(timeScale, realPodTimeScale)
	case cluster.Existing:
		return concurrency, max(timeScale, realPodTimeScale)
	}
	return concurrency, timeScale
}

// Session is a whole run: bring up a test bed, run scenarios on it, judge them and take it down.
type Session struct {
	// Bed and Options get their RunID from the session. A zero Concurrency or TimeScale is the target's.
	Bed     testbed.Options
	Options Options

	Scenarios []scenario.Scenario
	// Scope is what profiles and bugs are judged against.
	Scope report.Scope
	// Subject names the bundles or catalogs that the scenarios judge, if they come from a check.
	Subject string
	// Filter says how Scenarios was narrowed.
	Filter string
	Repeat int
	// Seed, if set, shuffles the order.
	Seed *int64
	// CrashStride, if set, makes the session a crash sweep over every so many writes, from the CrashFrom-th.
	CrashStride, CrashFrom int
	// Rerun, if set, gives the command that runs one scenario alone.
	Rerun func(scenario.Scenario) string
	// Screen, if set, returns the results of those scenarios that need no cluster. If that is all of them, none is started.
	Screen func(context.Context, []scenario.Scenario) []report.Scenario
	// Conduct, if set, takes the place of Scenarios: it runs what it likes, and returns the results to report.
	Conduct func(context.Context, *testbed.Bed, Options) ([]report.Scenario, error)
	// Judged, if set, is given the report before anything is cleaned up, which may be slow or fail. The bed may be nil.
	Judged func(context.Context, *testbed.Bed, *report.Report)

	shard *report.Shard
}

// Run returns an error if the test bed could not be brought up, did not last or could not be cleaned
// up. There is a report whenever any scenario could start, even beside an error.
func (s Session) Run(ctx context.Context) (r *report.Report, err error) {
	started := time.Now()
	s.Bed.RunID = world.NewRunID()
	s.Options.RunID = s.Bed.RunID
	concurrency, timeScale := defaultPace(s.Bed, runtime.NumCPU())
	s.Options.Concurrency = cmp.Or(s.Options.Concurrency, concurrency)
	s.Options.TimeScale = cmp.Or(s.Options.TimeScale, timeScale)
	s.Repeat = max(s.Repeat, 1)

	var screened []report.Scenario
	if s.Screen != nil {
		screened = s.Screen(ctx, s.Scenarios)
	}
	jobs := s.jobs(screened)
	if len(jobs) == 0 && screened != nil || ctx.Err() != nil {
		return s.finishWithoutCluster(ctx, started, screened)
	}

	bed, err := testbed.Start(ctx, s.Bed)
	if err != nil {
		return nil, err
	}
	defer func() {
		err = errors.Join(err, s.cleanUp(context.WithoutCancel(ctx), bed, err != nil || r.Failed()))
	}()
	kubernetes, err := serverVersion(bed)
	if err != nil {
		return nil, err
	}
	var results []report.Scenario
	if s.Conduct != nil {
		results, err = s.Conduct(ctx, bed, s.Options)
	} else if s.CrashStride > 0 {
		// A sweep's runs are not the suite's scenarios, so they say nothing of profiles.
		s.Scope.Specification = false
		results, err = s.sweep(ctx, bed)
	} else if results, err = Run(ctx, bed, jobs, s.Options); results != nil {
		results = s.results(append(results, screened...))
	}
	if results == nil {
		return nil, err
	}

	applyKnownFailures(results, bed.Target.KnownFailures)
	MarkKnownBreaches(results, bed.Target.KnownFailures)
	r = s.newReport(started, results)
	r.Target = report.Target{Name: bed.Target.Name, Version: cmp.Or(bed.Target.Version, bed.TargetVersion)}
	r.Cluster = report.Cluster{Kind: string(bed.Cluster.Kind()), KubernetesVersion: kubernetes}
	if err != nil {
		r.Error, _, _ = strings.Cut(err.Error(), "\n") // A log may follow.
	}
	r.Judge(s.Scope)
	if s.Judged != nil {
		s.Judged(ctx, bed, r)
	}
	return r, err
}

func (s Session) newReport(started time.Time, results []report.Scenario) *report.Report {
	return &report.Report{
		SuiteVersion: version.String(), Started: started.UTC().Truncate(time.Second), Seconds: seconds(time.Since(started)),
		Settings: report.Settings{
			Concurrency: s.Options.Concurrency, TimeScale: s.Options.TimeScale, Repeat: s.Repeat, Seed: s.Seed, Filter: s.Filter,
		},
		Subject: s.Subject, Shard: s.shard, Scenarios: results,
	}
}

func (s Session) finishWithoutCluster(ctx context.Context, started time.Time, screened []report.Scenario) (*report.Report, error) {
	if err := context.Cause(ctx); err != nil {
		return nil, err
	}
	r := s.newReport(started, s.results(screened))
	r.Target, r.Cluster = report.Target{Name: s.Bed.Target.Name}, report.Cluster{Kind: "none"}
	r.Judge(s.Scope)
	if s.Judged != nil {
		s.Judged(ctx, nil, r)
	}
	return r, nil
}

// cleanUp has the scenarios' objects go first, while the target is there to remove its finalizers.
func (s Session) cleanUp(ctx context.Context, bed *testbed.Bed, failed bool) error {
	var err error
	if bed.Cluster.Kind() == cluster.Existing && !s.Options.Keep {
		if err = world.Sweep(ctx, bed.Cluster.RESTConfig(), s.Options.RunID); err != nil {
			err = fmt.Errorf("cleaning up: %w; try again with: olmconform cleanup --run %s --kubeconfig FILE", err, s.Options.RunID)
		}
	}
	return errors.Join(err, bed.Stop(ctx, failed))
}

func serverVersion(bed *testbed.Bed) (string, error) {
	client, err := discovery.NewDiscoveryClientForConfig(bed.Cluster.RESTConfig())
	if err != nil {
		return "", err
	}
	info, err := client.ServerVersion()
	if err != nil {
		return "", fmt.Errorf("asking for the cluster's version: %w", err)
	}
	return info.GitVersion, nil
}

func (s Session) jobs(screened []report.Scenario) []Job {
	settled := map[string]bool{}
	for _, result := range screened {
		settled[result.ID] = true
	}
	var jobs []Job
	for _, one := range slices.Repeat(s.Scenarios, s.Repeat) {
		if !settled[one.ID] {
			jobs = append(jobs, Job{Scenario: one})
		}
	}
	if s.Seed != nil {
		rand.New(rand.NewPCG(uint64(*s.Seed), 0)).Shuffle(len(jobs), func(i, j int) { jobs[i], jobs[j] = jobs[j], jobs[i] })
	}
	return jobs
}

// results has one entry for each scenario, in the features' order however they ran.
func (s Session) results(runs []report.Scenario) []report.Scenario {
	byID := map[string][]report.Scenario{}
	for _, run := range runs {
		byID[run.ID] = append(byID[run.ID], run)
	}
	results := make([]report.Scenario, len(s.Scenarios))
	for i, one := range s.Scenarios {
		results[i] = merge(byID[one.ID])
		if s.Rerun != nil && (results[i].Status != report.Passed || results[i].Breaches != nil) {
			results[i].Rerun = s.Rerun(one)
		}
	}
	return results
}
