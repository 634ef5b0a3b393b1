package main

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"slices"
	"sync"

	"github.com/olmconform/olmconform/internal/spec/scenario"
)

// state is what is known of one build of the reference. Scenarios are known by keyOf.
type state struct {
	mu   sync.Mutex
	path string

	Baseline map[string]sighting
	Trials   map[string]trial
}

// A sighting is a scenario's run with no mutant switched on.
type sighting struct {
	Passed  bool
	Seconds float64
	// Reached counts, by their number, how often the mutants' places were reached meanwhile.
	Reached map[int]int
}

// A trial is what has been tried on one mutant.
type trial struct {
	Passed []string `json:",omitempty"`
	// Killer is the scenario that failed, and How says at what.
	Killer, How string `json:",omitempty"`
	// Faults are the errors of the runs that judged nothing.
	Faults []string `json:",omitempty"`
}

// maxFaults ends the trial of a mutant that cannot be judged, such as one that does not start.
const maxFaults = 2

type verdict string

const (
	killed    verdict = "killed"
	survived  verdict = "survived"
	notJudged verdict = "not judged"
	open      verdict = "open"
)

// judge returns the verdict so far, and the suspects that are still to run.
func (t trial) judge(suspects []scenario.Scenario, baseline map[string]sighting) (verdict, []scenario.Scenario) {
	left := slices.DeleteFunc(slices.Clone(suspects), func(s scenario.Scenario) bool { return slices.Contains(t.Passed, keyOf(s)) })
	switch {
	case baseline[t.Killer].Passed:
		return killed, nil
	case len(left) == 0:
		return survived, nil
	case len(t.Faults) >= maxFaults:
		return notJudged, nil
	}
	return open, left
}

// loadState forgets the scenarios that have changed or gone, and with them their kills.
func loadState(path string, scenarios []scenario.Scenario) (*state, error) {
	s := &state{path: path, Trials: map[string]trial{}}
	content, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(content, s)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	current := map[string]sighting{}
	for _, one := range scenarios {
		if seen, ok := s.Baseline[keyOf(one)]; ok {
			current[keyOf(one)] = seen
		}
	}
	s.Baseline = current
	return s, nil
}

func (s *state) trialOf(m *mutant) trial {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.Trials[m.id]
}

func (s *state) change(edit func()) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	edit()
	content, err := json.Marshal(s)
	if err != nil {
		return err
	}
	return writeFile(s.path, content)
}
