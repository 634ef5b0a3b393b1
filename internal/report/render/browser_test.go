package render_test

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/olmconform/olmconform/internal/report/render"
)

func TestThePageWorksInABrowser(t *testing.T) {
	chromium, err := exec.LookPath("chromium")
	if err != nil {
		t.Skip("needs chromium on the PATH")
	}
	dir := t.TempDir()
	require.NoError(t, render.Write(dir, sample()))
	require.NoError(t, os.CopyFS(dir, os.DirFS("testdata")))

	args := []string{
		"--headless", "--dump-dom", "--disable-gpu", "--allow-file-access-from-files", "--user-data-dir=" + t.TempDir(),
		// The page must work offline, and the browser must not call home.
		"--host-resolver-rules=MAP * ~NOTFOUND", "--no-proxy-server", "--disable-background-networking",
	}
	if os.Getuid() == 0 {
		// Chromium does not start as root otherwise.
		args = append(args, "--no-sandbox")
	}
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	dom, err := exec.CommandContext(ctx, chromium, append(args, "file://"+filepath.Join(dir, "driver.html"))...).Output()
	require.NoError(t, err)

	match := regexp.MustCompile(`<body>seen:([^<]+)`).FindSubmatch(dom)
	require.NotNil(t, match, "the driver did not finish: %s", dom)
	text, err := base64.StdEncoding.DecodeString(string(match[1]))
	require.NoError(t, err)
	var seen map[string]string
	require.NoError(t, json.Unmarshal(text, &seen))
	assert.Equal(t, map[string]string{
		"title":             "mine · olmconform",
		"requests":          "0",
		"open failure":      markup,
		"lanes":             "2",
		"at first":          "bad,good,flaky,known,skipped",
		"not passed":        "bad,flaky,known,skipped",
		"profile":           "known",
		"area":              "bad,good",
		"tag":               "good",
		"words":             "bad",
		"a bug's scenarios": "bad",
	}, seen)
}
