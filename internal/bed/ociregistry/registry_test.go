package ociregistry

import (
	"encoding/json"
	"io/fs"
	"net/http/httptest"
	"testing"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/crane"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/stretchr/testify/require"
)

func imageWith(t *testing.T, content string) v1.Image {
	t.Helper()
	image, err := crane.Image(map[string][]byte{"./configs/index.json": []byte(content)})
	require.NoError(t, err)
	return image
}

func parse(t *testing.T, reference string) name.Reference {
	t.Helper()
	parsed, err := name.ParseReference(reference)
	require.NoError(t, err)
	return parsed
}

func TestPublishMovesATagAndTellsObservers(t *testing.T) {
	registry := New("registry.invalid:5000")
	var published []string
	registry.OnPublish(func(repository string) { published = append(published, repository) })
	reference := parse(t, registry.Reference("shop/catalog:v1"))

	_, err := registry.Pull(t.Context(), reference, nil)
	require.ErrorContains(t, err, "UNKNOWN")
	for _, content := range []string{"first", "second"} {
		require.NoError(t, registry.Publish(t.Context(), "shop/catalog:v1", imageWith(t, content)))
		image, err := registry.Pull(t.Context(), reference, nil)
		require.NoError(t, err)
		files, err := Files(image)
		require.NoError(t, err)
		read, err := fs.ReadFile(files, "configs/index.json")
		require.NoError(t, err)
		require.Equal(t, content, string(read))
	}
	require.Equal(t, []string{"shop/catalog", "shop/catalog"}, published)
}

func TestPushesAndPrivatePullsNeedThePullSecret(t *testing.T) {
	server := httptest.NewUnstartedServer(nil)
	registry := New(server.Listener.Addr().String())
	server.Config.Handler = registry
	server.Start()
	defer server.Close()
	var secret struct{ Auths map[string]authn.AuthConfig }
	require.NoError(t, json.Unmarshal(registry.PullSecret(), &secret))
	right := remote.WithAuth(authn.FromConfig(secret.Auths[registry.Host()]))
	wrong := remote.WithAuth(&authn.Basic{Username: username, Password: "guess"})

	public, private := parse(t, registry.Reference("open:v1")), parse(t, registry.Reference("private/closed:v1"))
	require.ErrorContains(t, remote.Write(public, imageWith(t, "x")), "UNAUTHORIZED")
	require.NoError(t, remote.Write(public, imageWith(t, "x"), right))
	require.NoError(t, remote.Write(private, imageWith(t, "y"), right))

	_, err := remote.Image(public)
	require.NoError(t, err)
	_, err = remote.Image(private)
	require.ErrorContains(t, err, "UNAUTHORIZED")
	_, err = remote.Image(private, wrong)
	require.ErrorContains(t, err, "UNAUTHORIZED")
	_, err = remote.Image(private, right)
	require.NoError(t, err)
}
