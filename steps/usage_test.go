package steps_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/olmconform/olmconform/features"
	"github.com/olmconform/olmconform/internal/commands/check"
	"github.com/olmconform/olmconform/internal/spec/scenario"
	"github.com/olmconform/olmconform/steps"
)

func TestVocabularyIsSmallAndAllUsed(t *testing.T) {
	const samples = "../internal/commands/check/testdata/"
	shipped, err := scenario.LoadFS(features.Files, "features")
	require.NoError(t, err)
	loaded, err := check.Load(t.Context(), check.Options{
		Subjects: []string{samples + "lantern"}, Platform: check.OpenShift, Prerequisites: []string{samples + "settings.yaml"},
	})
	require.NoError(t, err)
	// The manual's example of an author's own feature.
	own, err := scenario.LoadPaths([]string{samples + "upgrade.feature"})
	require.NoError(t, err)

	unused := steps.Templates()
	assert.LessOrEqual(t, len(unused), 130)
	for _, s := range slices.Concat(shipped, own, loaded.Plan().Scenarios) {
		for _, step := range s.Steps {
			used := steps.TemplatesMatching(step.Text)
			unused = slices.DeleteFunc(unused, func(template string) bool { return slices.Contains(used, template) })
		}
	}
	assert.Empty(t, unused, "neither a shipped scenario nor a check uses these")
}
