package features_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/olmconform/olmconform/features"
	"github.com/olmconform/olmconform/internal/report"
	"github.com/olmconform/olmconform/internal/spec/scenario"
)

var behaviourTag = regexp.MustCompile(`^@[A-Z]+-\d\d$`)

func shipped(t *testing.T) []scenario.Scenario {
	t.Helper()
	all, err := scenario.LoadFS(features.Files, "features")
	if err != nil {
		t.Fatal(err)
	}
	return all
}

func count(tags []string, wanted func(string) bool) int {
	return len(slices.DeleteFunc(slices.Clone(tags), func(tag string) bool { return !wanted(tag) }))
}

func TestScenariosKeepTheRules(t *testing.T) {
	isID := func(tag string) bool { return strings.HasPrefix(tag, scenario.IDPrefix) }
	isProfile := func(tag string) bool { return slices.Contains(scenario.Profiles, tag[1:]) }
	for _, s := range shipped(t) {
		text := s.Gherkin()
		_, steps, _ := strings.Cut(text, "\n    ")
		for rule, kept := range map[string]bool{
			"have one id":                   count(s.Tags, isID) == 1,
			"have one profile":              count(s.Tags, isProfile) == 1,
			"carry its area's tag":          s.Has("@" + s.Area),
			"cite at most three sources":    len(report.BugIDs(s.Tags))+count(s.Tags, behaviourTag.MatchString) <= 3,
			"end in an outcome":             s.Steps[len(s.Steps)-1].Stage == scenario.Outcome,
			"be @core if it is @founding":   !s.Has("@founding") || s.Has("@core"),
			"be @slow if it awaits a timer": !strings.Contains(steps, " once the ") || s.Has(scenario.Slow),
		} {
			if !kept {
				t.Errorf("%s: a scenario must %s", s.Location(), rule)
			}
		}
	}
}

func TestEachFoundingBugHasOneLiteralReplay(t *testing.T) {
	replays := map[string]int{}
	for _, s := range shipped(t) {
		if s.Has("@as-reported") {
			replays[strings.Join(report.BugIDs(s.Tags), " ")]++
		}
	}
	for _, bug := range []string{"bz-1749031", "bz-1827000", "bz-1829735", "bz-1926893", "bz-2074612"} {
		if replays[bug] != 1 {
			t.Errorf("%s has %d literal replays", bug, replays[bug])
		}
	}
}
