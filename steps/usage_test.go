package steps_test

import (
	"io"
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
	loaded, err := check.Load(t.Context(), check.Options{Subjects: []string{samples + "lantern"}, Progress: io.Discard})
	require.NoError(t, err)

	unused := steps.Templates()
	assert.LessOrEqual(t, len(unused), 130)
	for _, s := range slices.Concat(shipped, loaded.Scenarios()) {
		for _, step := range s.Steps {
			used := steps.TemplatesMatching(step.Text)
			unused = slices.DeleteFunc(unused, func(template string) bool { return slices.Contains(used, template) })
		}
	}
	assert.Empty(t, unused, "neither a shipped scenario nor a check uses these")
}
