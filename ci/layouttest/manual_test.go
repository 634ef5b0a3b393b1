package layouttest

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var compilingCommand = regexp.MustCompile(`^(\w+=\S+ )*go (build|install|run|test) `)

// The Makefile turns cgo off. A command that leaves it on compiles Kubernetes a second time.
func TestTheManualsCommandsShareTheMakefilesBuild(t *testing.T) {
	pages, err := filepath.Glob("../../docs/*.md")
	require.NoError(t, err)
	require.NotEmpty(t, pages)
	for _, page := range append(pages, "../../README.md") {
		text, err := os.ReadFile(page)
		require.NoError(t, err)
		for line := range strings.Lines(string(text)) {
			if compilingCommand.MatchString(line) {
				assert.Contains(t, line, "CGO_ENABLED=0", page)
			}
		}
	}
}
