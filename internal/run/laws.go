package run

import (
	"context"
	"fmt"
	"slices"

	"github.com/olmconform/olmconform/internal/bed/target"
	"github.com/olmconform/olmconform/internal/report"
	"github.com/olmconform/olmconform/internal/world"
	"github.com/olmconform/olmconform/internal/world/law"
)

// ApplyLaws has every scenario judged by the laws. A breach fails the run if the law is in one of these profiles.
func (s *Session) ApplyLaws(profiles []string) error {
	s.Options.Laws, s.Scope.Laws = true, nil
	for _, one := range law.All {
		s.Scope.Laws = append(s.Scope.Laws, report.Law{
			ID: one.ID, Profile: one.Profile, Rule: one.Rule, Selected: slices.Contains(profiles, one.Profile),
		})
	}
	for _, entry := range s.Bed.Target.KnownFailures {
		if entry.Law == "" {
			continue
		}
		if _, err := law.Find(entry.Law); err != nil {
			return fmt.Errorf("%s: %w", entry.Location, err)
		}
	}
	return nil
}

// judgeLaws adds the breaches to a finished scenario's result. One that failed has left the target in mid-stride, so
// only its past is judged. A law that a step has judged is judged again only if something has stirred since.
func judgeLaws(ctx context.Context, w *world.World, record *record, thorough bool) {
	binding := law.Binding(record.scenario)
	laws := slices.DeleteFunc(slices.Clone(binding), func(one law.Law) bool {
		_, lately := w.Judged(one.ID)
		return one.ID == law.HistoryIsMoot && !thorough || lately
	})
	var breaches []law.Breach
	switch {
	case record.result.Status == report.Failed:
		breaches = w.JudgePast(laws)
	case record.result.Status == report.Passed && len(laws) > 0:
		var err error
		if breaches, err = w.Judge(ctx, world.Trial{Laws: laws, Thorough: thorough}); ctx.Err() == nil {
			record.warn("judging the laws", err)
		}
	}
	for _, one := range binding {
		if ever, _ := w.Judged(one.ID); ever {
			record.result.LawsJudged = append(record.result.LawsJudged, one.ID)
		}
	}
	for _, breach := range slices.SortedStableFunc(slices.Values(append(breaches, w.Breaches...)), law.Compare) {
		if !record.scenario.Has(law.BreaksPrefix + breach.Law) {
			since := seconds(max(0, breach.Since.Sub(w.Started)))
			reported := report.Breach{Law: breach.Law, Clause: breach.Clause, Detail: breach.Detail, Since: since}
			record.result.Breaches = addBreach(record.result.Breaches, reported)
		}
	}
}

func addBreach(breaches []report.Breach, breach report.Breach) []report.Breach {
	if slices.ContainsFunc(breaches, func(other report.Breach) bool { return other.ID() == breach.ID() }) {
		return breaches
	}
	return append(breaches, breach)
}

// MarkKnownBreaches marks those that the target expects. A law that holds is no news, since whether a known
// failure shows depends on what was run.
func MarkKnownBreaches(results []report.Scenario, known []target.KnownFailure) {
	for _, result := range results {
		for i, breach := range result.Breaches {
			lists := func(entry target.KnownFailure) bool { return entry.Law == breach.Law || entry.Law == breach.ID() }
			if at := slices.IndexFunc(known, lists); at >= 0 {
				result.Breaches[i].Known = fmt.Sprintf("%s (%s)", known[at].Reason, known[at].Evidence)
			}
		}
	}
}
