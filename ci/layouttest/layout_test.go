// Package layouttest holds the module to the layout in docs/architecture.md.
package layouttest

import (
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const module = "github.com/olmconform/olmconform/"

// layers lists the folders from the bottom up. A package may import its own layer and those before it.
var layers = [][]string{
	{"internal/version"},
	{"internal/olm"},
	{"reference"},
	{"internal/spec"},
	{"features", "fixtures"},
	{"internal/bed"},
	{"internal/world"},
	{"steps"},
	{"internal/report"},
	{"internal/run"},
	{"internal/commands"},
	{"internal/cli", "steps/suite", "cmd", "ci"},
}

func within(pkg, folder string) bool {
	return pkg == folder || strings.HasPrefix(pkg, folder+"/")
}

// layerOf returns the last layer that holds pkg, so that steps/suite is not taken for part of steps.
func layerOf(pkg string) int {
	for i, folders := range slices.Backward(layers) {
		if slices.ContainsFunc(folders, func(folder string) bool { return within(pkg, folder) }) {
			return i
		}
	}
	return -1
}

// objection says why one package must not import another, or "".
func objection(from, to string) string {
	const controllers = "reference/internal/controllers"
	switch {
	case strings.HasPrefix(to, "k8s.io/kubernetes/") && !within(from, "internal/bed/sandbox/controlplane"):
		return "only one package holds the control plane"
	case within(to, "internal/bed/sandbox/controlplane") && from != "cmd/olmconform":
		return "only olmconform links the control plane"
	case layerOf(to) > layerOf(from):
		return "imports point one way"
	case within(to, "reference") && !within(from, "reference") && !within(from, "cmd"):
		return "the suite knows the reference only as a target"
	case within(to, controllers) && from != "reference":
		return "only the manager knows the controllers"
	}
	return ""
}

func TestImportsFollowTheLayers(t *testing.T) {
	out, err := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, module+"...").Output()
	require.NoError(t, err)
	require.Contains(t, string(out), module+"steps ")
	for line := range strings.Lines(strings.ReplaceAll(string(out), module, "")) {
		fields := strings.Fields(line)
		from := fields[0]
		require.NotEqual(t, -1, layerOf(from), "%s is in no layer", from)
		for _, to := range fields[1:] {
			assert.Empty(t, objection(from, to), "%s imports %s", from, to)
		}
	}
}

func TestEachRuleCanBeBroken(t *testing.T) {
	for from, to := range map[string]string{
		"steps":                              "internal/report",
		"reference":                          "fixtures",
		"internal/world":                     "reference/manifests",
		"internal/run":                       "steps/suite",
		"internal/bed/kind":                  "k8s.io/kubernetes/pkg/api",
		"steps/suite":                        "internal/bed/sandbox/controlplane",
		"reference/internal/controllers/csv": "reference/internal/controllers/operator",
	} {
		assert.NotEmpty(t, objection(from, to), "%s imports %s", from, to)
	}
}

func TestInternalHasFewFolders(t *testing.T) {
	folders, err := os.ReadDir("../../internal")
	require.NoError(t, err)
	assert.LessOrEqual(t, len(folders), 10)
}
