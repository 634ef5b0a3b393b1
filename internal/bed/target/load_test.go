package target

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

const complete = `name: mine
profiles: ["@core", extended]
timers: {installTimeout: 90s}
concurrency: 3
host:
  serviceAccount: olm/controller
  ports:
    - {name: API_PORT, service: "olm/packages:443"}
  processes:
    - name: controller
      command: [sh, 1.10, true]
knownFailures:
  # A comment does not shift the line.
  - scenario: stale-catalog
    reason: It polls.
    evidence: poll.go
`

func writeTarget(t *testing.T, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "my tàrget $1", "mine.yml")
	require.NoError(t, os.Mkdir(filepath.Dir(path), 0o755))
	require.NoError(t, os.WriteFile(path, []byte(content), 0o644))
	return path
}

func TestLoadReadsFilesHoweverTheyWereSaved(t *testing.T) {
	for name, content := range map[string]string{
		"clean":           complete,
		"CRLF":            strings.ReplaceAll(complete, "\n", "\r\n"),
		"BOM":             "\ufeff" + complete,
		"trailing marker": complete + "---\n",
	} {
		t.Run(name, func(t *testing.T) {
			spec, err := Load(writeTarget(t, content))
			require.NoError(t, err)
			require.Equal(t, "olm", spec.GlobalCatalogNamespace)
			require.Equal(t, []string{"core", "extended"}, spec.Profiles)
			require.Equal(t, Timers{InstallTimeout: 90 * time.Second, RetryWindow: time.Minute}, spec.Timers)
			require.Equal(t, []string{"sh", "1.10", "true"}, spec.Host.Processes[0].Command)
			known := KnownFailure{Scenario: "stale-catalog", Reason: "It polls.", Evidence: "poll.go", Location: spec.Path + ":14"}
			require.Equal(t, []KnownFailure{known}, spec.KnownFailures)
		})
	}
}

func TestLoadNamesTheLineAndTheCause(t *testing.T) {
	edited := func(old, replacement string) string { return strings.Replace(complete, old, replacement, 1) }
	for content, want := range map[string]string{
		"":                                  ":1: the file is empty",
		"- a list\n":                        ":1: a target file starts with keys",
		complete + "---\nname: second\n":    ":18: a target file holds one YAML document",
		complete + "name: again\n":          `:17: mapping key "name" already defined at line 1`,
		edited("name: mine", "# no name"):   "name is required",
		edited("concurrency", "concurency"): `:4: unknown key "concurency"`,
		edited("command:", "comand:"):       `:11: unknown key "comand"`,
		edited("  ports:", "\tports:"):      "tab character",
		edited(": 3", ": many"):             ":4: wanted a whole number, not `many`",
		edited(": 3", ": -1"):               ":4: concurrency must not be negative",
		edited("90s", "90"):                 ":3: wanted a duration such as 90s, not `90`",
		edited("[sh, 1.10, true]", "sh -c"): ":11: wanted a list, not `sh -c`",
		edited("[sh, 1.10, true]", "[]"):    ":11: a process needs a command",
		edited("extended", "extnded"):       `:2: unknown profile "extnded"`,
		edited("olm/controller", "olm"):     `:6: "olm" is not namespace/name`,
		edited(":443", ":https"):            `:8: "olm/packages:https" is not namespace/name:port`,
		edited("API_PORT", "KUBECONFIG"):    ":8: the variable KUBECONFIG is already taken",
		edited("evidence: poll.go", ""):     ":14: a known failure needs scenario, reason and evidence",
		complete + "timeScale: .nan\n":      ":17: timeScale must be a number above zero",
		strings.Repeat("#", maxFileSize+1):  "at most 1 MiB",
	} {
		path := writeTarget(t, content)
		_, err := Load(path)
		require.ErrorContains(t, err, path)
		require.ErrorContains(t, err, want)
	}
}

func TestLoadKnowsTheShippedTargets(t *testing.T) {
	for nameOrPath, name := range map[string]string{
		Reference: Reference, None: None, Installed: Installed, "../../../fixtures/targets/upstream.yaml": "upstream",
	} {
		spec, err := Load(nameOrPath)
		require.NoError(t, err)
		require.Equal(t, name, spec.Name)
	}
	_, err := Load("refrence")
	require.ErrorContains(t, err, `"refrence" is not reference, none or installed, and there is no such file`)
}
