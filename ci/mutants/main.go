// Command mutants makes small changes to the reference, one at a time, and lists those that no
// scenario notices. It runs from the module's root; see docs/trust.md.
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/pflag"

	"github.com/olmconform/olmconform/internal/spec/scenario"
)

const (
	exitSurvivors  = 1
	exitError      = 2
	exitUnfinished = 4
)

type options struct {
	seed            int64
	sample, jobs    int
	only            []string
	tags, dir       string
	list, everyArea bool
	budget          time.Duration
	suite           suite
}

func main() {
	o := options{suite: suite{olmconform: cmp.Or(os.Getenv("OLMCONFORM"), "bin/olmconform")}}
	pflag.Int64Var(&o.seed, "seed", 1, "chooses the sample")
	pflag.IntVar(&o.sample, "sample", 60, "how many mutants to try; 0 is all")
	pflag.StringArrayVar(&o.only, "only", nil, "only the sample's mutants whose id holds this `text`; may be repeated")
	pflag.StringVar(&o.tags, "tags", "", "run only the scenarios that match this `expression`")
	pflag.BoolVar(&o.everyArea, "every-area", false, "run every scenario that reaches a mutant, not only those of its areas")
	pflag.BoolVar(&o.list, "list", false, "print what is known of the sample, and run nothing")
	pflag.DurationVar(&o.budget, "budget", 0, "stop after this long, such as 10m; the next call goes on")
	pflag.IntVar(&o.jobs, "jobs", 2, "how many mutants are tried at once, each on a cluster of its own")
	pflag.IntVar(&o.suite.concurrency, "concurrency", 8, "how many scenarios run at once on each cluster")
	pflag.Float64Var(&o.suite.timeScale, "time-scale", 1, "multiplies every deadline")
	pflag.StringVar(&o.dir, "dir", ".cache/mutants", "`folder` for the build, the reports and what is known so far")
	pflag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	status, err := o.run(ctx)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "mutants:", err)
		status = exitError
	}
	os.Exit(status)
}

func (o options) run(ctx context.Context) (int, error) {
	if o.sample < 0 || o.jobs < 1 || o.budget != 0 && o.budget <= shortestRun || pflag.NArg() > 0 {
		return 0, fmt.Errorf("it takes only flags: a --sample of 0 or more, --jobs of 1 or more, and a --budget over %s", shortestRun)
	}
	all, err := findMutants()
	if err != nil {
		return 0, err
	}
	c, err := o.newCampaign(all.digest)
	if err != nil {
		return 0, err
	}
	if err := all.build(ctx, c.dir, c.suite.program); err != nil {
		return 0, err
	}
	mutants := slices.DeleteFunc(sample(all.mutants, o.seed, o.sample), func(m *mutant) bool {
		return o.only != nil && !slices.ContainsFunc(o.only, func(text string) bool { return strings.Contains(m.id, text) })
	})
	if len(mutants) == 0 {
		return 0, errors.New("--only matches no mutant of the sample; --sample 0 has them all")
	}
	fmt.Fprintf(os.Stderr, "%d of %d mutants; their reports are in %s\n", len(mutants), len(all.mutants), c.dir)
	if o.budget > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, o.budget)
		defer cancel()
	}
	if !o.list {
		err = c.run(ctx, mutants, o.jobs)
	}
	return c.summarize(os.Stdout, mutants), err
}

// newCampaign takes up what is known of this very reference.
func (o options) newCampaign(digest string) (c *campaign, err error) {
	c = &campaign{suite: o.suite, everyArea: o.everyArea}
	if c.dir, err = filepath.Abs(filepath.Join(o.dir, digest)); err != nil {
		return nil, err
	}
	c.suite.program = filepath.Join(c.dir, "olm-reference")
	if c.excuses, err = loadExcuses(survivorsSource); err != nil {
		return nil, err
	}
	if c.wanted, err = scenario.ParseTags(o.tags); err != nil {
		return nil, err
	}
	if c.scenarios, err = scenario.LoadPaths([]string{featuresDir}); err != nil {
		return nil, err
	}
	c.scenarios = slices.DeleteFunc(c.scenarios, func(s scenario.Scenario) bool { return s.Has(scenario.Slow) })
	c.state, err = loadState(filepath.Join(c.dir, "state.json"), c.scenarios)
	return c, err
}
