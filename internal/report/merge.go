package report

import (
	"cmp"
	"fmt"
	"slices"
	"time"
)

// Shard says which part of a run a report covers, and holds what it takes to judge the whole.
type Shard struct {
	// Index counts from 1.
	Index int `json:"index"`
	Count int `json:"count"`
	// Selected are the scenarios of all parts together, without results.
	Selected []Scenario `json:"selected"`
	Scope    Scope      `json:"scope"`
}

// Part is the report of one part of a run.
type Part struct {
	// Name is how errors call it.
	Name string
	*Report
}

// Merge judges the parts of a run as one. It also returns the numbers of the parts that are missing,
// whose scenarios count as skipped.
func Merge(parts []Part) (whole *Report, missing []int, err error) {
	if err := checkParts(parts); err != nil {
		return nil, nil, err
	}
	parts = slices.SortedFunc(slices.Values(parts), func(a, b Part) int { return cmp.Compare(a.Shard.Index, b.Shard.Index) })
	whole, shard := new(*parts[0].Report), parts[0].Shard
	whole.Shard, whole.Scenarios, whole.Error, whole.Settings.Seed = nil, nil, "", nil
	results := map[string]Scenario{}
	var ended time.Time
	for _, part := range parts {
		for _, s := range part.Scenarios {
			results[s.ID] = s
		}
		if part.Error != "" && whole.Error == "" {
			whole.Error = fmt.Sprintf("part %d/%d: %s", part.Shard.Index, shard.Count, part.Error)
		}
		if part.Started.Before(whole.Started) {
			whole.Started = part.Started
		}
		if end := part.Started.Add(time.Duration(part.Seconds * float64(time.Second))); end.After(ended) {
			ended = end
		}
	}
	whole.Seconds = ended.Sub(whole.Started).Round(time.Millisecond).Seconds()
	for _, entry := range shard.Selected {
		result, ran := results[entry.ID]
		if !ran {
			result = entry
			result.Status, result.Reason = Skipped, "its part of the run is missing"
		}
		whole.Scenarios = append(whole.Scenarios, result)
	}
	whole.Judge(shard.Scope)
	for index := 1; index <= shard.Count; index++ {
		if !slices.ContainsFunc(parts, func(part Part) bool { return part.Shard.Index == index }) {
			missing = append(missing, index)
		}
	}
	return whole, missing, nil
}

func checkParts(parts []Part) error {
	first, seen := parts[0], map[int]string{}
	for _, part := range parts {
		shard := part.Shard
		if shard == nil || shard.Index < 1 || shard.Index > shard.Count || shard.Count > len(shard.Selected) {
			return fmt.Errorf("%s is not the report of a run with --shard", part.Name)
		}
		for _, fact := range []struct{ what, ours, theirs string }{
			{"targets", first.Target.Name, part.Target.Name},
			{"versions of the target", first.Target.Version, part.Target.Version},
			{"versions of the suite", first.SuiteVersion, part.SuiteVersion},
			{"kinds of cluster", first.Cluster.Kind, part.Cluster.Kind},
			{"versions of Kubernetes", first.Cluster.KubernetesVersion, part.Cluster.KubernetesVersion},
			{"numbers of parts", fmt.Sprint(first.Shard.Count), fmt.Sprint(shard.Count)},
			{"numbers of repeats", fmt.Sprint(first.Settings.Repeat), fmt.Sprint(part.Settings.Repeat)},
		} {
			if fact.ours != fact.theirs {
				return fmt.Errorf("%s and %s have different %s: %q and %q", first.Name, part.Name, fact.what, fact.ours, fact.theirs)
			}
		}
		if !slices.EqualFunc(first.Shard.Selected, shard.Selected, func(a, b Scenario) bool { return a.ID == b.ID }) {
			return fmt.Errorf("%s and %s selected different scenarios; give each part the same paths and flags", first.Name, part.Name)
		}
		if other, twice := seen[shard.Index]; twice {
			return fmt.Errorf("%s and %s are both part %d/%d", other, part.Name, shard.Index, shard.Count)
		}
		seen[shard.Index] = part.Name
	}
	return nil
}
