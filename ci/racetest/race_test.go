// Package racetest runs the suite with the harness, the simulated node and the reference under the
// race detector. "make test-race" runs it.
package racetest

import (
	"flag"
	"testing"

	"github.com/olmconform/olmconform/steps/suite"
)

var (
	reference = flag.String("reference", "", "the absolute path of an olm-reference that was built with -race")
	tags      = flag.String("tags", "", "the scenarios to run")
)

func TestSuiteHasNoDataRace(t *testing.T) {
	if *reference == "" {
		t.Skip(`takes many minutes; use "make test-race"`)
	}
	t.Setenv("OLM_REFERENCE", *reference)
	// A race then ends the reference, and with it the run.
	t.Setenv("GORACE", "halt_on_error=1")
	suite.Run(t, suite.Options{Target: "../../fixtures/targets/reference-program.yaml", Tags: *tags, TimeScale: 4, Concurrency: 8})
}
