package bench

import (
	"encoding/json"
	"fmt"
	"image/png"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/olmconform/olmconform/internal/bed/target"
)

func twoTargets() Options {
	return Options{
		Targets:  []*target.Spec{{Name: "fast", Host: &target.Host{}}, {Name: "slow", Host: &target.Host{}}},
		Sizes:    map[string][]int{"fan-out": {100, 10, 10}, "catalog": {600}},
		Patience: time.Minute, Idle: time.Minute, Repeat: 1,
	}
}

func TestTargetsTakeTurnsAndOnlyFanOutIsLimited(t *testing.T) {
	options := twoTargets()
	options.FanOutLimits = map[string]int{"slow": 10}
	require.NoError(t, options.Validate())
	var planned []string
	for _, job := range options.plan() {
		planned = append(planned, fmt.Sprint(job.workload.Name, " ", job.size, " ", job.target.Name))
	}
	require.Equal(t, []string{"fan-out 10 fast", "fan-out 10 slow", "fan-out 100 fast", "catalog 600 fast", "catalog 600 slow"}, planned)
}

func TestBadOptionsAreRefused(t *testing.T) {
	for want, spoil := range map[string]func(*Options){
		"has no host section":           func(o *Options) { o.Targets[0].Host = nil },
		"two targets are named slow":    func(o *Options) { o.Targets[0].Name = "slow" },
		`names "slo"`:                   func(o *Options) { o.FanOutLimits = map[string]int{"slo": 1} },
		"1 to 100000 namespaces, not 0": func(o *Options) { o.Sizes["fan-out"] = []int{0} },
		"must be above zero":            func(o *Options) { o.Patience = 0 },
		"at least once, not 0 times":    func(o *Options) { o.Repeat = 0 },
		"nothing to measure":            func(o *Options) { o.Sizes = nil },
	} {
		options := twoTargets()
		spoil(&options)
		require.ErrorContains(t, options.Validate(), want)
	}
}

func TestWritesLeaveOutReadsAndReviews(t *testing.T) {
	earlier := requests{"get pods": 4, "patch pods/status": 1}
	later := requests{"get pods": 4, "patch pods/status": 3, "watch pods": 1, "create subjectaccessreviews": 5, "delete secrets": 1}
	added := later.since(earlier)
	require.NotContains(t, added, "get pods")
	require.Equal(t, 9, added.total())
	require.Equal(t, 3, added.writes())
}

func TestMedian(t *testing.T) {
	require.Equal(t, 7, median([]int{7}))
	require.Equal(t, 4, median([]int{100, 2, 4}))
	require.Equal(t, 3*time.Second, median([]time.Duration{4 * time.Second, time.Hour, 0, 2 * time.Second}))
}

func sampleResults() *Results {
	return &Results{Targets: []string{"fast", "slow"}, Cases: []Case{
		{Target: "fast", Workload: "fan-out", Size: 10, Figures: []Figure{{upgradeAll, 0.25, "s"}, {"stragglers", 0, ""}}},
		{Target: "slow", Workload: "fan-out", Size: 10, Figures: []Figure{{upgradeAll, 40, "s"}, {"stragglers", 0, ""}}},
		{Target: "fast", Workload: "fan-out", Size: 100, Figures: []Figure{{upgradeAll, 2.5, "s"}, {"stragglers", 0, ""}}},
		{Target: "slow", Workload: "fan-out", Size: 100, Figures: []Figure{{"stragglers", 1, ""}}, Error: "1 of 100 still missing"},
	}}
}

func TestTableShowsGapsAndFailures(t *testing.T) {
	var table strings.Builder
	require.NoError(t, sampleResults().PrintTable(&table))
	require.Equal(t, `WORKLOAD  SIZE  FIGURE       fast     slow    RATIO
fan-out   10    upgrade all  0.250 s  40.0 s  160 x
fan-out   10    stragglers   0        0       -
fan-out   100   upgrade all  2.50 s   -       -
fan-out   100   stragglers   0        1       -
failed: slow, fan-out at 100: 1 of 100 still missing
`, table.String())
	require.True(t, sampleResults().Failed())
}

func TestWriteLeavesNoStalePlot(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, sampleResults().Write(dir))

	encoded, err := os.ReadFile(filepath.Join(dir, "bench.json"))
	require.NoError(t, err)
	var decoded Results
	require.NoError(t, json.Unmarshal(encoded, &decoded))
	require.Equal(t, sampleResults(), &decoded)

	plot, err := os.Open(filepath.Join(dir, "bench.png"))
	require.NoError(t, err)
	defer plot.Close()
	_, err = png.Decode(plot)
	require.NoError(t, err)

	require.NoError(t, (&Results{}).Write(dir))
	require.NoFileExists(t, filepath.Join(dir, "bench.png"))
}
