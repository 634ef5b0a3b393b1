package kube

import (
	"context"
	"errors"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	expiring "k8s.io/apimachinery/pkg/util/cache"
	"k8s.io/utils/lru"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"
	"sigs.k8s.io/yaml"
)

func parse[T any](t *testing.T, text string) *T {
	t.Helper()
	value := new(T)
	require.NoError(t, yaml.UnmarshalStrict([]byte(text), value))
	return value
}

func clientWith(objects ...client.Object) Client {
	cluster := fake.NewClientBuilder().WithScheme(Scheme).WithObjects(objects...).Build()
	return Client{Client: cluster, Live: cluster, superseded: lru.New(8), created: expiring.NewExpiring()}
}

func TestEnsureCreatesOnceWhileTheCacheIsLate(t *testing.T) {
	c := clientWith()
	creates := 0
	c.Client = interceptor.NewClient(c.Client.(client.WithWatch), interceptor.Funcs{
		Get: func(_ context.Context, _ client.WithWatch, key client.ObjectKey, _ client.Object, _ ...client.GetOption) error {
			return apierrors.NewNotFound(corev1.Resource("configmaps"), key.Name)
		},
		Create: func(ctx context.Context, cluster client.WithWatch, obj client.Object, opts ...client.CreateOption) error {
			creates++
			return cluster.Create(ctx, obj, opts...)
		},
	})
	named := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: "a", Name: "b"}}
	ensure := func() { require.NoError(t, c.Ensure(t.Context(), Blank(named), func() error { return nil })) }

	ensure()
	ensure()
	require.Equal(t, 1, creates)

	require.NoError(t, c.Delete(t.Context(), named))
	ensure()
	require.Equal(t, 2, creates, "an object that was deleted at once is made again")
}

func TestOwnedBy(t *testing.T) {
	owner := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "owner", UID: "now"}}
	for metadata, claimed := range map[string]bool{
		`{}`:       true,
		`{uid: a}`: false,
		`{uid: a, labels: {olm.managed: "true"}}`:                                                  true,
		`{uid: a, ownerReferences: [{kind: ConfigMap, name: owner, uid: earlier}]}`:                true,
		`{uid: a, ownerReferences: [{kind: Secret, name: owner}]}`:                                 false,
		`{uid: a, labels: {olm.managed: "true"}, ownerReferences: [{kind: ConfigMap, name: foe}]}`: false,
	} {
		live := parse[rbacv1.Role](t, "metadata: "+metadata)
		err := OwnedBy(owner)(live)
		require.Equal(t, claimed, IsOwnedBy(live, owner), metadata)
		require.Equal(t, claimed, !errors.Is(err, ErrForeign), metadata)
	}
}

func TestConvergeWritesOnlyWhatDiffers(t *testing.T) {
	const name = "metadata: {name: x, labels: {olm.managed: 'true'}}\n"
	const rule, aggregation = "rules: [{verbs: [get]}]\n", "aggregationRule: {clusterRoleSelectors: [{}]}\n"
	role := func(text string) client.Object { return parse[rbacv1.ClusterRole](t, name+text) }
	service := func(spec string) client.Object { return parse[corev1.Service](t, name+"spec: "+spec) }
	for name, test := range map[string]struct {
		live, want client.Object
		written    bool
	}{
		"the same rules":          {role(rule), role(rule), false},
		"a rule too many":         {role(rule), role(""), true},
		"aggregated rules":        {role(rule + aggregation), role(aggregation), false},
		"the end of aggregation":  {role(rule + aggregation), role(rule), true},
		"the server's defaults":   {service("{clusterIP: 10.0.0.1, selector: {a: b}}"), service("{selector: {a: b}}"), false},
		"a selector that narrows": {service("{selector: {a: b, c: d}}"), service("{selector: {a: b}}"), true},
		"another type":            {service("{type: NodePort}"), service("{type: ClusterIP}"), true},
	} {
		t.Run(name, func(t *testing.T) {
			c := clientWith(test.live)
			converge := func() string {
				require.NoError(t, c.Converge(t.Context(), func(client.Object) error { return nil }, test.want))
				after := Blank(test.want)
				require.NoError(t, c.Get(t.Context(), client.ObjectKeyFromObject(after), after))
				return after.GetResourceVersion()
			}
			first := converge()
			require.Equal(t, test.written, first != test.live.GetResourceVersion())
			require.Equal(t, first, converge(), "it did not converge")
		})
	}
}

func TestConvergeStopsAtARefusedClaim(t *testing.T) {
	meta := metav1.ObjectMeta{Namespace: "ns", Name: "x"}
	theirs := parse[rbacv1.Role](t, "{metadata: {namespace: ns, name: x, uid: a}, rules: [{verbs: ['*']}]}")
	c := clientWith(theirs)
	err := c.Converge(t.Context(), OwnedBy(&corev1.ConfigMap{}), RoleWithBinding(meta, nil, Account("ns", "operator"))...)
	require.ErrorIs(t, err, ErrForeign)
	require.Len(t, Cached[rbacv1.Role](t.Context(), c, "ns", "x").Rules, 1)
	require.Nil(t, Cached[rbacv1.RoleBinding](t.Context(), c, "ns", "x"), "someone else's role was bound")
}
