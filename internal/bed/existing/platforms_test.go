package existing

import (
	"bytes"
	"io"
	"log"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"
	"testing/fstest"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/olmconform/olmconform/fixtures/images"
)

func TestOnlyNodesThatCouldGetAPodCount(t *testing.T) {
	node := func(system, architecture, taint string) (n corev1.Node) {
		n.Labels = map[string]string{corev1.LabelOSStable: system, corev1.LabelArchStable: architecture}
		if taint != "" {
			n.Spec.Taints = []corev1.Taint{{Key: taint, Effect: corev1.TaintEffectNoSchedule}}
		}
		return n
	}
	assert.Equal(t, []string{"amd64", "arm64"}, architecturesOf([]corev1.Node{
		node("linux", "arm64", corev1.TaintNodeNotReady), node("linux", "amd64", ""), node("linux", "amd64", ""),
		node("linux", "s390x", "reserved"), node("windows", "386", ""), {},
	}))
}

func TestEachNodeOfAMixedClusterPullsItsOwnProgram(t *testing.T) {
	other, known := map[string]string{"amd64": "arm64", "arm64": "amd64"}[runtime.GOARCH]
	// Go's own formatter is a small static program. Its copy only claims to be for the other architecture.
	goroot, err := exec.CommandContext(t.Context(), "go", "env", "GOROOT").Output()
	require.NoError(t, err)
	program, err := os.ReadFile(filepath.Join(string(bytes.TrimSpace(goroot)), "bin", "gofmt"))
	if err != nil || !known || runtime.GOOS != "linux" {
		t.Skip("needs gofmt, on Linux for amd64 or arm64")
	}
	foreign := bytes.ReplaceAll(program, []byte("GOARCH="+runtime.GOARCH), []byte("GOARCH="+other))
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(dir, fstest.MapFS{
		"olm-fixture": {Data: program}, "olm-reference": {Data: program},
		other + "/olm-fixture": {Data: foreign}, other + "/olm-reference": {Data: foreign},
	}))
	builder, err := images.Load(dir)
	require.NoError(t, err)
	_, err = builder.For("amd64", "s390x")
	require.ErrorContains(t, err, "no programs for s390x")
	builder, err = builder.For("amd64", "arm64")
	require.NoError(t, err)
	operator, err := builder.Operator()
	require.NoError(t, err)

	server := httptest.NewServer(registry.New(registry.Logger(log.New(io.Discard, "", 0))))
	defer server.Close()
	repository, err := NewRepository(server.Listener.Addr().String() + "/team/olmconform")
	require.NoError(t, err)
	require.NoError(t, repository.Publish(t.Context(), "operator:1", operator))
	tag, err := name.NewTag(repository.Reference("operator:1"))
	require.NoError(t, err)

	programs := map[v1.Hash]bool{}
	for _, architecture := range []string{"amd64", "arm64"} {
		pulled, err := remote.Image(tag, remote.WithPlatform(v1.Platform{OS: "linux", Architecture: architecture}))
		require.NoError(t, err)
		config, err := pulled.ConfigFile()
		require.NoError(t, err)
		assert.Equal(t, architecture, config.Architecture)
		programs[config.RootFS.DiffIDs[0]] = true
	}
	assert.Len(t, programs, 2)
}
