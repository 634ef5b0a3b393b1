package vet

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/olmconform/olmconform/internal/olm/content"
)

// oil loads the sample bundle with one text replaced in one of its files.
func oil(t *testing.T, file, old, replacement string) *content.Bundle {
	t.Helper()
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(dir, os.DirFS("../../commands/check/testdata/oil")))
	text, err := os.ReadFile(filepath.Join(dir, file))
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(filepath.Join(dir, file), []byte(strings.Replace(string(text), old, replacement, 1)), 0o600))
	source, err := content.LoadPath(dir)
	require.NoError(t, err)
	return source.Bundles[0]
}

const csvFile, crdFile = "manifests/csv.yaml", "manifests/crd.yaml"

func TestValidate(t *testing.T) {
	assert.Equal(t, Findings{}, Bundle(oil(t, csvFile, "", "")))
	assert.Equal(t, Findings{Warnings: []string{"(oil.v1.0.0) csv.Spec.minKubeVersion is not informed"}},
		Bundle(oil(t, csvFile, "minKubeVersion: 1.25.0", "")))

	relabelled := oil(t, csvFile, "", "")
	relabelled.Name = "oil.v2.0.0"
	for want, b := range map[string]*content.Bundle{
		"none of InstallModeTypes are supported":                  oil(t, csvFile, "supported: true", "supported: false"),
		"example must have a provided API: example.com/v1 Bucket": oil(t, csvFile, `"Barrel"`, `"Bucket"`),
		"barrels.example.com: spec.scope":                         oil(t, crdFile, "Namespaced", "Global"),
		"crd.yaml:2: a bundle may not hold a Pod":                 oil(t, crdFile, "", "---\n{apiVersion: v1, kind: Pod}\n---\n"),
		`package name "Oil"`:                                      oil(t, "metadata/annotations.yaml", "oil", "Oil"),
		`of "apiextensions.k8s.io/v1beta1"`:                       oil(t, crdFile, "k8s.io/v1", "k8s.io/v1beta1"),
		"the catalog lists oil.v2.0.0":                            relabelled,
	} {
		assert.Contains(t, strings.Join(Bundle(b).Faults, "\n"), want)
	}
}

func TestUpgradesThatUpstreamCannotMakeAreWarnedOf(t *testing.T) {
	old := oil(t, csvFile, "", "")
	assert.Empty(t, Upgrade(old, oil(t, csvFile, "64Mi", "1Gi")))
	assert.Contains(t, Upgrade(old, oil(t, csvFile, "app: oil", "app: new"))[0], "gh-952")
	assert.Contains(t, Upgrade(old, oil(t, crdFile, "served: true", "served: false"))[0], "gh-3388")
	assert.Contains(t, Upgrade(oil(t, csvFile, "supported: false", "supported: true"), old)[0], "AllNamespaces mode cannot upgrade")
}
