package bench

import (
	"fmt"
	"slices"
	"strings"
)

// series is the runs of one case so far.
type series []Case

// repeat runs the cases in options.Repeat rounds. Every round has all sizes, so a change in the
// machine's speed meets them alike. It returns what it has with the first error.
func repeat(options Options, run func(job) (Case, error)) ([]Case, error) {
	jobs := options.plan()
	all := make([]series, len(jobs))
	for round := range options.Repeat {
		for i, job := range jobs {
			if round > 0 && last(all[i]).Error != "" {
				continue
			}
			fmt.Fprintf(options.Progress, "[round %d/%d, case %d/%d] %s: %s, %d %s\n",
				round+1, options.Repeat, i+1, len(jobs), job.target.Name, job.workload.Name, job.size, job.workload.Size)
			measured, err := run(job)
			if err != nil {
				return summarize(all), err
			}
			if measured.Error != "" {
				fmt.Fprintln(options.Progress, "  failed:", measured.Error)
			}
			all[i] = append(all[i], measured)
		}
	}
	return summarize(all), nil
}

func summarize(all []series) (cases []Case) {
	for _, s := range all {
		if len(s) > 0 {
			cases = append(cases, s.summary())
		}
	}
	return cases
}

// summary gives each figure its median. A run that failed stands alone, lest the others outvote it.
func (s series) summary() Case {
	summary := last(s)
	if len(s) == 1 || summary.Error != "" {
		return summary
	}
	summary.Figures, summary.Samples = slices.Clone(summary.Figures), map[string][]float64{}
	for _, run := range s {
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
