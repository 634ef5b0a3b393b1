package bench

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// series is the runs of one case so far.
type series struct {
	runs  []Case
	spent time.Duration
}

func (s series) isDone(repeatFor time.Duration) bool {
	return len(s.runs) > 0 && (s.spent >= repeatFor || last(s.runs).Error != "")
}

// repeat runs every case once, and then in further rounds those that have yet to take
// options.RepeatFor. So the short cases, which vary the most, get the most runs, and these are
// spread over time. It returns what it has with the first error.
func repeat(options Options, run func(job) (Case, time.Duration, error)) ([]Case, error) {
	jobs := options.plan()
	all := make([]series, len(jobs))
	for slices.ContainsFunc(all, func(s series) bool { return !s.isDone(options.RepeatFor) }) {
		for i, job := range jobs {
			s := &all[i]
			if s.isDone(options.RepeatFor) {
				continue
			}
			fmt.Fprintf(options.Progress, "[%d/%d, run %d] %s: %s, %d %s\n", i+1, len(jobs), len(s.runs)+1, job.target.Name, job.workload.Name, job.size, job.workload.Size)
			measured, took, err := run(job)
			if err != nil {
				return summarize(all), err
			}
			if measured.Error != "" {
				fmt.Fprintln(options.Progress, "  failed:", measured.Error)
			}
			s.runs, s.spent = append(s.runs, measured), s.spent+took
		}
	}
	return summarize(all), nil
}

func summarize(all []series) (cases []Case) {
	for _, s := range all {
		if len(s.runs) > 0 {
			cases = append(cases, s.summary())
		}
	}
	return cases
}

// summary gives each figure its median. A run that failed stands alone, lest the others outvote it.
func (s series) summary() Case {
	summary := last(s.runs)
	if len(s.runs) == 1 || summary.Error != "" {
		return summary
	}
	summary.Figures, summary.Samples = slices.Clone(summary.Figures), map[string][]float64{}
	for _, run := range s.runs {
		for _, figure := range run.Figures {
			summary.Samples[figure.Name] = append(summary.Samples[figure.Name], figure.Value)
		}
	}
	for i, figure := range summary.Figures {
		pick := median[float64]
		if strings.HasSuffix(figure.Name, worst) {
			pick = slices.Max
		}
		summary.Figures[i].Value = pick(summary.Samples[figure.Name])
	}
	return summary
}
