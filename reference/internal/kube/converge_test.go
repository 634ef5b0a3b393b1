package kube_test

import (
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/olmconform/olmconform/reference/internal/kube"
	"github.com/olmconform/olmconform/reference/internal/kube/kubetest"
)

var owner = &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: "ns", Name: "owner", UID: "1"}}

func role(t *testing.T, metadata, rest string) *rbacv1.Role {
	return kubetest.Parse[rbacv1.Role](t, "{metadata: {namespace: ns, name: x, "+metadata+"}, "+rest+"}")
}

func fetch[T client.Object](t *testing.T, c kube.Client, obj T) T {
	t.Helper()
	live, err := kube.Fetch(t.Context(), c, obj)
	require.NoError(t, err)
	return live
}

func TestConvergeWithdrawsItsOwnFieldsAndNoOthers(t *testing.T) {
	const first, rule = "labels: {dropped: a, olm.managed: 'true'}", "rules: [{verbs: [get]}]"
	for name, create := range map[string]func(c kube.Client) error{
		"made by Converge":                     func(c kube.Client) error { return c.Converge(t.Context(), role(t, first, rule)) },
		"made by a release that did not apply": func(c kube.Client) error { return c.Create(t.Context(), role(t, first, rule)) },
	} {
		t.Run(name, func(t *testing.T) {
			server := kubetest.Cluster().Build()
			c, want := kubetest.Client(server).For(owner), role(t, "labels: {kept: b}", "")
			require.NoError(t, create(c))
			edited := fetch(t, c, want)
			edited.Labels["theirs"] = "c"
			require.NoError(t, server.Update(t.Context(), edited, client.FieldOwner("user")))

			require.NoError(t, c.Converge(t.Context(), want))
			live := fetch(t, c, want)
			require.Equal(t, map[string]string{"kept": "b", "theirs": "c", kube.ManagedLabel: "true"}, live.Labels)
			require.Empty(t, live.Rules)
			require.True(t, kube.IsOwnedBy(live, owner))

			require.NoError(t, c.Converge(t.Context(), want))
			require.Equal(t, live.ResourceVersion, fetch(t, c, want).ResourceVersion, "it wrote again")
		})
	}
}

func TestConvergeTakesAwayRulesThatOthersAdded(t *testing.T) {
	server := kubetest.Cluster().Build()
	c, want := kubetest.Client(server).For(owner), role(t, "", "")
	require.NoError(t, c.Converge(t.Context(), want))
	edited := fetch(t, c, want)
	edited.Rules = []rbacv1.PolicyRule{{Verbs: []string{"*"}}}
	require.NoError(t, server.Update(t.Context(), edited, client.FieldOwner("user")))

	require.NoError(t, c.Converge(t.Context(), want))
	require.Empty(t, fetch(t, c, want).Rules)
}

func TestNoWriteReachesSomeoneElsesObject(t *testing.T) {
	theirs := role(t, "uid: a", "rules: [{verbs: ['*']}]")
	c := kubetest.Client(kubetest.Cluster().WithObjects(theirs).Build()).For(owner)
	ctx, ours := t.Context(), role(t, "uid: a", "")
	theirs = fetch(t, c, theirs)

	for name, err := range map[string]error{
		"Converge":    c.Converge(ctx, kube.RoleWithBinding(ours.ObjectMeta, nil, kube.Account("ns", "operator"))...),
		"Apply":       c.Apply(ctx, "manager", kube.Untyped(theirs), ours),
		"Ensure":      c.Ensure(ctx, kube.Blank(ours), func() error { return nil }),
		"PatchChange": c.PatchChange(ctx, theirs, ours),
		"Update":      c.Update(ctx, theirs, ours),
		"Relabel":     c.Relabel(ctx, theirs, map[string]string{"a": "b"}),
		"Delete":      c.Delete(ctx, theirs),
		"Recreate":    c.Recreate(ctx, theirs, ours),
	} {
		require.ErrorIs(t, err, kube.ErrForeign, name)
	}
	require.NoError(t, kube.Remove(ctx, c, theirs))
	require.Equal(t, theirs, fetch(t, c, theirs))
	require.Nil(t, kube.Cached[rbacv1.RoleBinding](ctx, c, "ns", "x"), "someone else's role was bound")
}

func TestSatisfies(t *testing.T) {
	for name, test := range map[string]struct {
		live, want string
		satisfied  bool
	}{
		"the server's defaults":   {"{clusterIP: 10.0.0.1, selector: {a: b}}", "{selector: {a: b}}", true},
		"a selector that narrows": {"{selector: {a: b, c: d}}", "{selector: {a: b}}", false},
		"another type":            {"{type: NodePort}", "{type: ClusterIP}", false},
		"someone else's port":     {"{ports: [{port: 1}, {port: 2}]}", "{ports: [{port: 2}]}", true},
		"a missing port":          {"{ports: [{port: 1}]}", "{ports: [{port: 2}]}", false},
		"an item too many":        {"{externalIPs: [a, b]}", "{externalIPs: [a]}", false},
	} {
		live, want := kubetest.Parse[corev1.ServiceSpec](t, test.live), kubetest.Parse[corev1.ServiceSpec](t, test.want)
		require.Equal(t, test.satisfied, kube.Satisfies(live, want), name)
	}
}

func TestSetPullSecretsWithdrawsOnlyWhatItGave(t *testing.T) {
	account := kubetest.Parse[corev1.ServiceAccount](t, "imagePullSecrets: [{name: theirs}, {name: both}]")
	theirs := account.DeepCopy().ImagePullSecrets
	kube.SetPullSecrets(account, []string{"both", "", "ours"})
	require.Equal(t, append(theirs, corev1.LocalObjectReference{Name: "ours"}), account.ImagePullSecrets)

	kube.SetPullSecrets(account, nil)
	require.Equal(t, theirs, account.ImagePullSecrets)
	require.Empty(t, account.Annotations)
}
