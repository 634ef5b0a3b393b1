package steps

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/olmconform/olmconform/internal/spec/scenario"
)

func TestAMisspeltStatusIsRefused(t *testing.T) {
	for step, want := range map[string]string{
		`"a" 1.0.0 has never been Faild`:                             `my.feature:3: the kind ClusterServiceVersion has no phase or reason`,
		`"a" 1.0.0 has never been ComponentUnhelthy`:                 `did you mean "ComponentUnhealthy"?`,
		`"a" 1.0.0 is in phase Suceeded`:                             `did you mean "Succeeded"?`,
		`the install plan for "a" 1.0.0 has never been Succeeded`:    "it has: Planning",
		`the Deployment "a" has never been Failed`:                   "it has none",
		`the subscription to "a" has no condition Failed=True`:       `no condition "Failed"`,
		`the subscription to "a" has the condition ResolutionFaild`:  `did you mean "ResolutionFailed"?`,
		`the OperatorCondition "a" has no condition Upgradable=True`: `did you mean "Upgradeable"?`,
	} {
		assert.ErrorContains(t, lintText(step), want)
	}
	for _, step := range []string{
		`the subscription to "a" has the condition OurOwn`, `the OperatorCondition "a" has no condition OurOwn`,
		`"a" 1.0.0 has never been Failed within 1 second`,
	} {
		assert.NoError(t, lintText(step))
	}
}

func TestAStepIsNeverTakenForADescription(t *testing.T) {
	for text, want := range map[string]string{
		"Scenario: s\nGvien the catalog is ready":                `:3: "Gvien the catalog is ready" reads like a step`,
		"Scenario: s\nWehn the catalog is ready":                 `did you mean "When"?`,
		"Scenario: s\nthe catalog is ready":                      "a step starts with",
		"Scenario s\nGiven the catalog is ready\nScenario: next": `is below "Scenario:"`,
	} {
		parsed, err := scenario.Parse("my.feature", []byte("Feature: f\n"+text+"\nThen the catalog is ready"))
		require.NoError(t, err)
		assert.ErrorContains(t, Lint(parsed), want)
	}
}

func TestWhatOthersCouldNoticeNeedsTheTag(t *testing.T) {
	const bundles = "\n| package | version |\n| a | 1.0.0 |"
	for _, step := range []string{
		"copied CSVs are switched off", "the target is killed", "the target's watches expire",
		"a global catalog offering:" + bundles, `a catalog in "global" offering:` + bundles,
		`a catalog in "kube-system" offering:` + bundles,
		"a catalog offering:\n| package | version | api service |\n| a | 1.0.0 | Probe |",
		"\"a\" 1.0.0 is created by hand with:\n| api service | Probe |",
		"the OperatorGroup is changed to:\n| targets | all namespaces |",
		"the OperatorGroup is changed to:\n| selector | none |",
		"the OperatorGroup is created with:\n| static apis | yes |",
	} {
		assert.ErrorContains(t, lintText(step), "needs the tag @exclusive", step)
		tagged, err := scenario.Parse("my.feature", []byte("@exclusive\nFeature: f\nScenario: s\nGiven "+step))
		require.NoError(t, err)
		assert.NoError(t, Lint(tagged))
	}
}
