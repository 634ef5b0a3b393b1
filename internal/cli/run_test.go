package cli

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/olmconform/olmconform/internal/report"
	"github.com/olmconform/olmconform/internal/spec/scenario"
)

func olmconform(t *testing.T, args ...string) (status int, stdout, stderr string) {
	t.Helper()
	var out, errs strings.Builder
	status = execute(t.Context(), args, &out, &errs)
	return status, out.String(), errs.String()
}

func tempFile(t *testing.T, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestBadInputExitsTwoBeforeAClusterStarts(t *testing.T) {
	const unknownFailure = "name: x\nknownFailures:\n- {scenario: config-as-reportd, reason: r, evidence: e}\n"
	for want, args := range map[string][]string{
		"none matches":                  {"--tags", "@nothing"},
		"a.feature:3: unknown step":     {tempFile(t, "a.feature", "Feature: f\nScenario: s\nGiven the moon is full\n")},
		"b.feature:1: expected":         {tempFile(t, "b.feature", "Faeture: f\n")},
		"no such file":                  {"absent.feature"},
		"t.yaml:2":                      {"--target", tempFile(t, "t.yaml", "name: x\nconcurency: 2\n")},
		`k.yaml:3: no scenario has the`: {"--target", tempFile(t, "k.yaml", unknownFailure)},
		"--shard takes":                 {"--shard", "0/3"},
		"4 parts are more":              {"--shard", "1/4", "--tags", "@id:config-as-reported"},
		"--known-failures: open":        {"--known-failures", "absent.yaml"},
		"--repeat must":                 {"--repeat", "0"},
		"--time-scale must":             {"--time-scale", "NaN"},
		"--shuffle takes":               {"--shuffle=yes"},
		"--kubeconfig applies only":     {"--kubeconfig", "x"},
		"--crash-from applies only":     {"--crash-from", "3"},
		"--crash-from needs":            {"--crash-sweep", "--crash-from", "0"},
		"unknown cluster":               {"--cluster", "minikube"},
		"--report-dir":                  {"--report-dir", tempFile(t, "file", "")},
		"unknown flag":                  {"--tag", "@core"},
	} {
		status, _, stderr := olmconform(t, append([]string{"run"}, args...)...)
		if status != exitBadInput || !strings.Contains(stderr, want) || strings.Contains(stderr, "Starting") {
			t.Errorf("%q exited %d with %q, want %q", args, status, stderr, want)
		}
	}
}

func TestListPrintsScenariosWithoutResults(t *testing.T) {
	_, stdout, stderr := olmconform(t, "list", "--json", "--tags", "@as-reported")
	var listed []report.Scenario
	if err := json.Unmarshal([]byte(stdout), &listed); err != nil || len(listed) != 5 || strings.Contains(stdout, `"status"`) {
		t.Errorf("%v\n%s%s", err, stdout, stderr)
	}
}

func TestRerunCommandKeepsShellCharactersAsText(t *testing.T) {
	const hostile = `it's $(exit 1); a "file"`
	command := newRunCommand()
	if err := command.ParseFlags([]string{"--target", hostile, "--repeat=3"}); err != nil {
		t.Fatal(err)
	}
	line := rerunCommand(command.Flags(), []string{"."})(scenario.Scenario{ID: "a`b`", File: hostile})
	words, err := exec.Command("sh", "-c", `olmconform() { printf '%s\n' "$@"; }; `+line).Output()
	want := []string{"run", "--target=" + hostile, "--tags=@id:a`b`", "--", hostile, ""}
	if err != nil || !slices.Equal(strings.Split(string(words), "\n"), want) {
		t.Errorf("%s\ngave %q, %v", line, words, err)
	}
}

func TestNoTargetIsNeverCalledFreeOfABug(t *testing.T) {
	dir := t.TempDir()
	status, stdout, stderr := olmconform(t, "run", "--target=none", "--tags=@as-reported", "--time-scale=0.1", "--report-dir", dir)
	content, err := os.ReadFile(filepath.Join(dir, "report.json"))
	if status != exitFailed || err != nil {
		t.Fatalf("exited %d (%v)\n%s%s", status, err, stdout, stderr)
	}
	var r report.Report
	if err := json.Unmarshal(content, &r); err != nil {
		t.Fatal(err)
	}
	cleared := slices.ContainsFunc(r.Bugs, func(b report.Bug) bool { return b.Verdict == report.Absent })
	if r.Summary.Failed != 5 || len(r.Bugs) != 5 || cleared {
		t.Errorf("%+v %+v", r.Summary, r.Bugs)
	}
	for _, s := range r.Scenarios {
		_, err := os.Stat(filepath.Join(dir, s.Evidence, "objects.yaml"))
		if err != nil || s.FailedStep == "" || s.Wanted == "" || s.LastSeen == "" || len(s.Timeline) == 0 || s.Rerun == "" {
			t.Errorf("the failure does not explain itself (%v): %+v", err, s)
		}
	}
}
