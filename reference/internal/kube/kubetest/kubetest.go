// Package kubetest has what the tests of several controllers need: a cluster in memory, objects from YAML, and names.
package kubetest

import (
	"context"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/api/meta/testrestmapper"
	"k8s.io/apimachinery/pkg/util/uuid"
	"k8s.io/client-go/tools/events"
	"pgregory.net/rapid"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"
	"sigs.k8s.io/yaml"

	"github.com/olmconform/olmconform/reference/internal/kube"
)

// Parse reads a value from YAML.
func Parse[T any](t testing.TB, text string) *T {
	t.Helper()
	value := new(T)
	require.NoError(t, yaml.UnmarshalStrict([]byte(text), value))
	return value
}

// Cluster returns the builder of an API server in memory, which gives UIDs and tracks field managers.
func Cluster() *fake.ClientBuilder {
	create := func(ctx context.Context, server client.WithWatch, obj client.Object, opts ...client.CreateOption) error {
		if obj.GetUID() == "" {
			obj.SetUID(uuid.NewUUID())
		}
		return server.Create(ctx, obj, opts...)
	}
	return fake.NewClientBuilder().WithScheme(kube.Scheme).WithReturnManagedFields().
		WithRESTMapper(testrestmapper.TestOnlyStaticRESTMapper(kube.Scheme)).
		WithInterceptorFuncs(interceptor.Funcs{Create: create})
}

// Client returns the controller's client for a server.
func Client(server client.Client) kube.Client {
	return kube.NewClient(client.WithFieldOwner(server, kube.Name), &events.FakeRecorder{})
}

// Name draws any name that most kinds allow: a DNS subdomain of up to 253 characters.
func Name() *rapid.Generator[string] {
	part := rapid.OneOf(rapid.StringMatching(`[a-z0-9]([a-z0-9-]{0,8}[a-z0-9])?`), rapid.StringMatching(`[a-z0-9][a-z0-9-]{35,60}[a-z0-9]`))
	return rapid.Map(rapid.SliceOfN(part, 1, 4), func(parts []string) string { return strings.Join(parts, ".") })
}
