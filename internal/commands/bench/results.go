package bench

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/olmconform/olmconform/internal/report/plain"
)

// Results is the content of bench.json.
type Results struct {
	SchemaVersion int       `json:"schemaVersion"`
	Suite         string    `json:"suite"`
	Started       time.Time `json:"started"`
	Machine       Machine   `json:"machine"`
	Targets       []string  `json:"targets"`
	Cases         []Case    `json:"cases"`
}

// Machine is what the sandbox and the target shared.
type Machine struct {
	OS           string `json:"os"`
	Architecture string `json:"architecture"`
	Cores        int    `json:"cores"`
}

// Case is one target's result for one workload at one size.
type Case struct {
	Target   string   `json:"target"`
	Workload string   `json:"workload"`
	Size     int      `json:"size"`
	Figures  []Figure `json:"figures"`
	// Samples has each figure's value in every run, if the case was repeated.
	Samples map[string][]float64 `json:"samples,omitempty"`
	// Requests counts, by verb and resource, the requests behind each figure that is about them, in the last run.
	Requests map[string]map[string]int `json:"requests,omitempty"`
	// Error says why the case ended early. The figures from before that stand.
	Error string `json:"error,omitempty"`
}

// Figure is one measurement. Less is always better.
type Figure struct {
	Name  string  `json:"name"`
	Value float64 `json:"value"`
	// Unit is "s", "MiB", or empty for a count.
	Unit string `json:"unit,omitempty"`
}

func (c Case) figure(name string) (Figure, bool) {
	i := slices.IndexFunc(c.Figures, func(f Figure) bool { return f.Name == name })
	if i < 0 {
		return Figure{}, false
	}
	return c.Figures[i], true
}

// String has about three significant digits, which is more than two runs agree on.
func (f Figure) String() string {
	decimals := 0
	switch {
	case f.Unit == "" && f.Value == float64(int(f.Value)):
	case f.Value < 1:
		decimals = 3
	case f.Value < 10:
		decimals = 2
	case f.Value < 100:
		decimals = 1
	}
	return strings.TrimSpace(strconv.FormatFloat(f.Value, 'f', decimals, 64) + " " + f.Unit)
}

// Failed reports whether any case ended early or left stragglers.
func (r *Results) Failed() bool {
	return slices.ContainsFunc(r.Cases, func(c Case) bool { return c.Error != "" })
}

// Write puts bench.json in dir, and bench.png if any figure is one to draw against size.
func (r *Results) Write(dir string) error {
	encoded, err := json.MarshalIndent(r, "", "  ")
	if err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(dir, resultsFile), append(encoded, '\n'), 0o644); err != nil {
		return err
	}
	return r.writePlot(filepath.Join(dir, plotFile))
}

const resultsFile, plotFile = "bench.json", "bench.png"

// Remove takes what an earlier Write left out of dir.
func Remove(dir string) error {
	return errors.Join(os.RemoveAll(filepath.Join(dir, resultsFile)), os.RemoveAll(filepath.Join(dir, plotFile)))
}

type row struct {
	workload string
	size     int
	figure   string
}

// PrintTable has a column for each target and, for two targets, the ratio of the second to the first.
func (r *Results) PrintTable(out io.Writer) error {
	var rows []row
	cells := map[row]map[string]Figure{}
	for _, c := range r.Cases {
		for _, figure := range c.Figures {
			key := row{c.Workload, c.Size, figure.Name}
			if cells[key] == nil {
				rows, cells[key] = append(rows, key), map[string]Figure{}
			}
			cells[key][c.Target] = figure
		}
	}

	header := []string{"WORKLOAD", "SIZE", "FIGURE"}
	for _, name := range r.Targets {
		header = append(header, plain.Line(name))
	}
	if len(r.Targets) == 2 {
		header = append(header, "RATIO")
	}
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, strings.Join(header, "\t"))
	for _, key := range rows {
		line := []string{key.workload, strconv.Itoa(key.size), key.figure}
		for _, name := range r.Targets {
			cell := "-"
			if figure, measured := cells[key][name]; measured {
				cell = figure.String()
			}
			line = append(line, cell)
		}
		if len(r.Targets) == 2 {
			line = append(line, ratio(cells[key][r.Targets[1]].Value, cells[key][r.Targets[0]].Value))
		}
		fmt.Fprintln(table, strings.Join(line, "\t"))
	}
	if err := table.Flush(); err != nil {
		return err
	}
	for _, c := range r.Cases {
		if c.Error != "" {
			fmt.Fprintln(out, plain.Line(fmt.Sprintf("failed: %s, %s at %d: %s", c.Target, c.Workload, c.Size, c.Error)))
		}
	}
	return nil
}

func ratio(a, b float64) string {
	if a == 0 || b == 0 {
		return "-"
	}
	return Figure{Value: a / b, Unit: "x"}.String()
}

func median[T ~int | ~int64 | ~float64](values []T) T {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}
