package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"time"

	"github.com/olmconform/olmconform/internal/report"
	"github.com/olmconform/olmconform/internal/spec/scenario"
)

const (
	featuresDir = "features"
	targetFile  = "fixtures/targets/reference-program.yaml"
	// Exit statuses of "olmconform run".
	exitBadInput, exitHarnessFault = 2, 3
	// stopGrace is how long an interrupted run has to write its report.
	stopGrace = 30 * time.Second
)

var progressLine = regexp.MustCompile(`^ *\d+/\d+ (\w+) +[\d.]+s  (.+?)(; broke .+)?$`)

// suite runs scenarios against the program that holds the mutants.
type suite struct {
	olmconform, program string
	concurrency         int
	timeScale           float64
}

// An outcome is the result of one run of the suite.
type outcome struct {
	results []report.Scenario
	// ended says when each scenario was over.
	ended map[string]time.Time
	// fault says why none of the run's failures counts.
	fault string
}

// run returns an error only where trying again would not help.
func (s suite) run(ctx context.Context, scenarios []scenario.Scenario, reportDir, setting string, failFast bool) (outcome, error) {
	var ids []string
	for _, one := range scenarios {
		ids = append(ids, scenario.IDPrefix+one.ID)
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	command := exec.CommandContext(ctx, s.olmconform, "run", featuresDir, "--target", targetFile, "--report-dir", reportDir, "--allow-skips",
		"--wait-for-rest", // A step that lands while the target is still busy would hide a dropped watch.
		fmt.Sprint("--concurrency=", s.concurrency), fmt.Sprint("--time-scale=", s.timeScale), "--tags", strings.Join(ids, " or "))
	command.Env = append(os.Environ(), "OLM_REFERENCE="+s.program, setting)
	command.Cancel, command.WaitDelay = func() error { return command.Process.Signal(os.Interrupt) }, stopGrace
	progress, err := command.StderrPipe()
	if err = errors.Join(err, os.RemoveAll(reportDir)); err != nil {
		return outcome{}, err
	}
	if err := command.Start(); ctx.Err() != nil && err != nil {
		return outcome{}, nil
	} else if err != nil {
		return outcome{}, err
	}
	o := outcome{ended: map[string]time.Time{}}
	var said []string
	for lines := bufio.NewScanner(progress); lines.Scan(); {
		match := progressLine.FindStringSubmatch(lines.Text())
		if match == nil {
			said = append(said, lines.Text())
			continue
		}
		o.ended[match[2]] = time.Now()
		if failFast && (report.Status(match[1]) == report.Failed || match[3] != "") {
			stop()
		}
	}
	_ = command.Wait() // The exit status says more.
	r, err := report.Read(reportDir)
	switch status := command.ProcessState.ExitCode(); {
	case status == exitBadInput:
		return o, errors.New(strings.Join(said, "\n"))
	case status == exitHarnessFault, err != nil && ctx.Err() == nil:
		o.fault = fmt.Sprintf("exit status %d: %.300s", status, strings.Join(said, " "))
	}
	if err == nil {
		o.results = r.Scenarios
	}
	return o, nil
}

// recordIn adds to a mutant's trial what a run of these scenarios showed.
func (o outcome) recordIn(t trial, scenarios []scenario.Scenario, interrupted bool) trial {
	keys, passed := keysByID(scenarios), len(t.Passed)
	var killer, how string
	for _, result := range o.results {
		switch {
		case isClean(result) && (!interrupted || result.LawsJudged != nil):
			t.Passed = append(t.Passed, keys[result.ID])
		case killer != "":
		case result.Status == report.Failed:
			killer, how = keys[result.ID], result.FailedStep
		case result.Status == report.Passed && result.Breaches != nil:
			killer, how = keys[result.ID], "the law "+result.Breaches[0].ID()
		}
	}
	switch {
	case o.fault != "":
		t.Faults = append(t.Faults, o.fault)
	case killer != "":
		t.Killer, t.How = killer, how
	case len(t.Passed) == passed && !interrupted:
		t.Faults = append(t.Faults, "every scenario was skipped")
	}
	return t
}

func isClean(result report.Scenario) bool {
	return result.Status == report.Passed && result.Breaches == nil
}

func keysByID(scenarios []scenario.Scenario) map[string]string {
	keys := map[string]string{}
	for _, one := range scenarios {
		keys[one.ID] = keyOf(one)
	}
	return keys
}
