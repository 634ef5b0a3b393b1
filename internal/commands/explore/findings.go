package explore

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/olmconform/olmconform/internal/report"
	"github.com/olmconform/olmconform/internal/report/plain"
	"github.com/olmconform/olmconform/internal/run"
	"github.com/olmconform/olmconform/internal/spec/scenario"
	"github.com/olmconform/olmconform/internal/world/law"
	"github.com/olmconform/olmconform/steps"
)

const (
	// witnessesTried is how many of the walks that broke a clause are tried before it counts as not replaying.
	witnessesTried = 3
	// replays is how many runs of a finding's file must all fail.
	replays = 2
	// shrinkTime, times the time scale, limits the shrinking of all findings together. It does not limit replays: a slow
	// target's findings would be taken not to replay.
	shrinkTime = 5 * time.Minute
	// unreplayed is the subfolder for findings that do not replay.
	unreplayed = "unreplayed"
)

// finding is a clause of a law that walks have broken.
type finding struct {
	breach    report.Breach
	witnesses []walk
	// alone is set if some walk broke it without breaking a graver clause.
	alone bool
	// walk is the smallest that is known to show it, and result that of its last run.
	walk    walk
	result  report.Scenario
	replays bool
}

func (f *finding) name(seed int64) string {
	return fmt.Sprintf("%s-%s-seed-%d", f.breach.Law, f.breach.Clause, seed)
}

func breaks(result report.Scenario, breach report.Breach) bool {
	return slices.ContainsFunc(result.Breaches, func(other report.Breach) bool { return other.ID() == breach.ID() })
}

// gather returns the gravest finding first, and for each the witness that is cheapest to shrink.
func gather(walks []walked) []*finding {
	var findings []*finding
	for _, w := range walks {
		for rank, breach := range w.result.Breaches {
			if breach.Known != "" {
				continue
			}
			i := slices.IndexFunc(findings, func(f *finding) bool { return f.breach.ID() == breach.ID() })
			if i < 0 {
				i, findings = len(findings), append(findings, &finding{breach: breach})
			}
			// What came after the breach is not its cause.
			cause := w.made.keep(func(m move) bool { return breach.Since == 0 || m.at < breach.Since })
			findings[i].witnesses, findings[i].alone = append(findings[i].witnesses, cause), findings[i].alone || rank == 0
		}
	}
	cost := func(w walk) int {
		if w.exclusive() {
			return len(w) + 2*walkLength
		}
		return len(w)
	}
	for _, f := range findings {
		slices.SortStableFunc(f.witnesses, func(a, b walk) int { return cmp.Compare(cost(a), cost(b)) })
	}
	slices.SortFunc(findings, func(a, b *finding) int {
		return law.Compare(law.Breach{Law: a.breach.Law, Clause: a.breach.Clause}, law.Breach{Law: b.breach.Law, Clause: b.breach.Clause})
	})
	return findings
}

// investigate shrinks first the findings that some walk shows alone. The others may then turn out to be their symptoms.
func (e *Explorer) investigate(t *track, walks []walked, timeScale float64) []*finding {
	findings := gather(walks)
	if len(findings) > 0 {
		fmt.Fprintf(e.Progress, "Shrinking the walks that broke %s\n", plain.Count(len(findings), "clause"))
	}
	deadline := time.Now().Add(time.Duration(float64(shrinkTime) * timeScale))
	first := where(findings, func(f *finding) bool { return f.alone })
	e.shrinkAll(t, first, deadline)
	findings = where(findings, func(f *finding) bool {
		return f.alone || !slices.ContainsFunc(first, func(other *finding) bool { return other.replays && breaks(other.result, f.breach) })
	})
	e.shrinkAll(t, where(findings, func(f *finding) bool { return !f.alone }), deadline)
	return findings
}

func where(findings []*finding, wanted func(*finding) bool) []*finding {
	return slices.DeleteFunc(slices.Clone(findings), func(f *finding) bool { return !wanted(f) })
}

// shrinkAll leaves for last the findings that need the target to themselves, and would hold up the others.
func (e *Explorer) shrinkAll(t *track, findings []*finding, deadline time.Time) {
	each(len(findings), func(i int) { t.reproduce(findings[i]) })
	beside := where(findings, func(f *finding) bool { return !f.walk.exclusive() })
	for _, group := range [][]*finding{beside, where(findings, func(f *finding) bool { return f.walk.exclusive() })} {
		each(len(group), func(i int) { t.reduce(group[i], group[i].name(e.Seed), deadline) })
	}
}

// oracle runs each walk with the finding's sentence at its end. After the deadline, if there is one, it runs none.
func (t *track) oracle(f *finding, deadline time.Time) oracle {
	return func(walks []walk) []bool {
		shown := make([]bool, len(walks))
		try := func(i int) {
			s := walks[i].asserting("trial", "Trial", f.breach.ID())
			for _, other := range law.All {
				if other.ID != f.breach.Law {
					s.Tags = append(s.Tags, law.BreaksPrefix+other.ID) // Waiting for those would only cost time.
				}
			}
			if len(walks[i]) == 0 || steps.Lint([]scenario.Scenario{s}) != nil {
				return
			}
			defer t.enter(s)()
			overdue := !deadline.IsZero() && time.Now().After(deadline)
			shown[i] = !overdue && breaks(t.runNow(run.Job{Scenario: s, Unreported: true}), f.breach)
		}
		each(len(walks), try)
		return shown
	}
}

// reproduce looks for a walk that shows the finding again. It prefers one that can run beside others, and that waits
// after each move, since that depends least on timing.
func (t *track) reproduce(f *finding) {
	f.walk = f.witnesses[0]
	shows := t.oracle(f, time.Time{})
	for _, witness := range f.witnesses[:min(witnessesTried, len(f.witnesses))] {
		calm := witness.keep(func(m move) bool { return !m.exclusive })
		for i := range calm {
			calm[i].rests = true
		}
		for _, candidate := range []walk{calm, witness} {
			if f.replays = shows([]walk{candidate})[0]; f.replays {
				f.walk = candidate
				return
			}
		}
	}
}

// reduce shrinks a finding's walk. It then sees whether that replays, and which other laws it breaks.
func (t *track) reduce(f *finding, name string, deadline time.Time) {
	if f.replays {
		// Shrinking keeps a cut after one failure, so it can turn a steady walk into a race.
		candidates := []walk{shrink(f.walk, t.oracle(f, deadline)), f.walk}
		steady := slices.IndexFunc(candidates, func(w walk) bool {
			return !slices.Contains(t.oracle(f, time.Time{})(slices.Repeat([]walk{w}, replays)), false)
		})
		f.walk, f.replays = candidates[max(steady, 0)], steady >= 0
	}
	s, _ := f.walk.scenario(name, "The shortest walk that breaks "+f.breach.ID())
	s.Area = "findings"
	f.result = t.run(run.Job{Scenario: s, Thorough: true})
	if i := slices.IndexFunc(f.result.Breaches, func(b report.Breach) bool { return b.ID() == f.breach.ID() }); i >= 0 {
		f.breach = f.result.Breaches[i]
	} else {
		f.replays = false
	}
}

// distinct keeps one finding for each cause. If even the shortest walk of one also breaks a graver clause, it is taken
// for another symptom of that.
func distinct(findings []*finding) []*finding {
	var kept []*finding
	for _, f := range findings {
		if !slices.ContainsFunc(kept, func(graver *finding) bool { return graver.replays && breaks(f.result, graver.breach) }) {
			kept = append(kept, f)
		}
	}
	return kept
}

// write puts a finding into a feature file.
func (e *Explorer) write(f *finding) (report.Finding, error) {
	dir := e.Out
	if !f.replays {
		dir = filepath.Join(dir, unreplayed)
	}
	summary := report.Finding{
		Breach: f.breach, File: filepath.Join(dir, f.name(e.Seed)+".feature"), Steps: len(f.walk), Walks: len(f.witnesses), Replays: f.replays,
	}
	broken, _ := law.Find(f.breach.Law) // It has just been judged.
	s := f.walk.asserting(f.name(e.Seed), broken.Rule, f.breach.ID())
	text := featureText("A walk that breaks the law "+broken.ID, "Seen: "+strings.Join(strings.Fields(f.breach.Detail), " "), s)
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return summary, err
	}
	return summary, os.WriteFile(summary.File, []byte(text), 0o644)
}
