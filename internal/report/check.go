package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/olmconform/olmconform/internal/spec/scenario"
)

// The tags of a check's scenarios.
const (
	TagValid      = "@valid"
	TagInstall    = "@install"
	TagGuarantees = "@guarantees"
	TagUpgrade    = "@upgrade"
	// TagLatest marks those about today's release.
	TagLatest = "@latest"
)

func tagged(tags ...string) func(Scenario) bool {
	return func(s Scenario) bool {
		return slices.ContainsFunc(tags, func(tag string) bool { return slices.Contains(s.Tags, tag) })
	}
}

// Tried says how much of a check was really done. It is empty for a run.
func (r *Report) Tried() string {
	if r.Subject == "" {
		return ""
	}
	var parts []string
	for _, kind := range []struct {
		name string
		is   func(Scenario) bool
	}{{"installs", tagged(TagInstall, TagGuarantees)}, {"upgrades", tagged(TagUpgrade)}, {"validations", tagged(TagValid)}} {
		sum := Summarize(where(r.Scenarios, kind.is))
		if parts = append(parts, fmt.Sprintf("%d of %d %s", sum.Total()-sum.Skipped, sum.Total(), kind.name)); sum.Total() == 0 {
			parts[len(parts)-1] = "no " + kind.name
		}
	}
	return "Really tried: " + strings.Join(parts, ", ")
}

// notInstalled returns the subjects of a check that were to be installed, and of which nothing was. Where
// today's release was to be, an earlier version does not count.
func (r *Report) notInstalled() []string {
	var subjects []string
	trials := where(r.Scenarios, tagged(scenario.Exclusive))
	for _, trial := range trials {
		own := where(trials, func(s Scenario) bool { return s.Area == trial.Area })
		if latest := where(own, tagged(TagLatest)); latest != nil {
			own = latest
		}
		if Summarize(own).Skipped == len(own) && !slices.Contains(subjects, trial.Area) {
			subjects = append(subjects, trial.Area)
		}
	}
	return subjects
}
