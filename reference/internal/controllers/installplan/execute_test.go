package installplan

import (
	"cmp"
	"encoding/json"
	"testing"

	operatorsv1 "github.com/operator-framework/api/pkg/operators/v1"
	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	"github.com/olmconform/olmconform/reference/internal/crdupgrade"
	"github.com/olmconform/olmconform/reference/internal/grant"
	"github.com/olmconform/olmconform/reference/internal/kube"
	"github.com/olmconform/olmconform/reference/internal/kube/kubetest"
	"github.com/olmconform/olmconform/reference/internal/plansteps"
	"github.com/olmconform/olmconform/reference/internal/requirement"
)

type cluster struct {
	*testing.T
	*reconciler
	// user writes under another field manager than the controller's.
	user client.Client
}

func newCluster(t *testing.T) cluster {
	return newInterceptedCluster(t, interceptor.Funcs{})
}

func newInterceptedCluster(t *testing.T, intercept interceptor.Funcs) cluster {
	nothing := func(client.Object) []string { return nil }
	server := kubetest.Cluster().
		WithIndex(&corev1.ConfigMap{}, "grantMentions", nothing).
		WithIndex(&v1alpha1.InstallPlan{}, bringsIndex, nothing).
		WithIndex(&v1alpha1.ClusterServiceVersion{}, requirement.ByAPI, nothing).
		Build()
	c := kubetest.Client(interceptor.NewClient(server, intercept))
	return cluster{t, &reconciler{client: c, grants: grant.Store{Client: c, Namespace: "olm"}}, client.WithFieldOwner(server, "user")}
}

// release is one version of a package, and where it is installed.
type release struct{ namespace, pkg, version, replaces string }

var v1, v2 = release{"a", "lamp", "1.0.0", ""}, release{"a", "lamp", "2.0.0", "lamp.v1.0.0"}

func (r release) name() string { return r.pkg + ".v" + r.version }

// install executes the plan of a bundle that ships the manifests.
func (c cluster) install(r release, manifests ...string) error {
	csv := "{apiVersion: operators.coreos.com/v1alpha1, kind: ClusterServiceVersion, metadata: {name: " + r.name() + "}, " +
		"spec: {version: " + r.version + ", replaces: '" + r.replaces + "'}}"
	plan := &v1alpha1.InstallPlan{}
	plan.Namespace, plan.Annotations = r.namespace, plansteps.Targets{r.pkg: {CSV: r.name()}}.Annotations()
	for _, manifest := range append([]string{csv}, manifests...) {
		obj := kubetest.Parse[unstructured.Unstructured](c, manifest)
		text, err := json.Marshal(obj)
		require.NoError(c, err)
		resource := v1alpha1.StepResource{Kind: obj.GetKind(), Name: obj.GetName(), Manifest: string(text)}
		plan.Status.Plan = append(plan.Status.Plan, &v1alpha1.Step{Resolving: r.name(), Resource: resource})
	}
	return c.execute(c.Context(), plan, &operatorsv1.OperatorGroup{})
}

func (c cluster) userMakes(manifest string) {
	obj := kubetest.Parse[unstructured.Unstructured](c, manifest)
	obj.SetNamespace("a")
	require.NoError(c, c.user.Create(c.Context(), obj))
}

func get[T any, P interface {
	*T
	client.Object
}](c cluster, namespace string) P {
	obj := kube.Cached[T, P](c.Context(), c.client, namespace, "x")
	require.NotNil(c, obj)
	return obj
}

func core(kind, metadata, fields string) string {
	return "{apiVersion: v1, kind: " + kind + ", metadata: {name: x, " + metadata + "}, " + fields + "}"
}

func rbac(kind, fields string) string {
	return "{apiVersion: rbac.authorization.k8s.io/v1, kind: " + kind + ", metadata: {name: x}, " + fields + "}"
}

func TestAnUpgradeWithdrawsWhatItDropsAndKeepsWhatAUserAdded(t *testing.T) {
	c := newCluster(t)
	require.NoError(t, c.install(v1, core("Secret", "labels: {old: a}", "stringData: {old: a, both: a}")))
	secret := get[corev1.Secret](c, "a")
	secret.Data["theirs"] = []byte("c")
	require.NoError(t, c.user.Update(t.Context(), secret))

	require.NoError(t, c.install(v2, core("Secret", "", "stringData: {both: b}")))
	upgraded := get[corev1.Secret](c, "a")
	require.Equal(t, secret.UID, upgraded.UID)
	require.Equal(t, map[string][]byte{"both": []byte("b"), "theirs": []byte("c")}, upgraded.Data)
	require.NotContains(t, upgraded.Labels, "old")
	require.Len(t, upgraded.OwnerReferences, 2, "it must outlive either version")
}

func TestAUsersObjectIsLeftAsItIs(t *testing.T) {
	for shipped, want := range map[string]error{"data: {a: theirs}": nil, "data: {a: ours}": kube.ErrForeign} {
		c := newCluster(t)
		c.userMakes(core("ConfigMap", "", "data: {a: theirs}"))
		before := get[corev1.ConfigMap](c, "a")
		require.ErrorIs(t, c.install(v1, core("ConfigMap", "", shipped)), want)
		require.Equal(t, before, get[corev1.ConfigMap](c, "a"))
	}
}

func TestAUsersAccountIsOnlyAddedTo(t *testing.T) {
	c := newCluster(t)
	c.userMakes(core("ServiceAccount", "annotations: {role: theirs}", "imagePullSecrets: [{name: theirs}]"))
	require.NoError(t, c.install(v1, core("ServiceAccount", "annotations: {role: ours, new: ours}", "imagePullSecrets: [{name: ours}]")))
	account := get[corev1.ServiceAccount](c, "a")
	require.Equal(t, map[string]string{"role": "theirs", "new": "ours"}, account.Annotations)
	require.Equal(t, []corev1.LocalObjectReference{{Name: "theirs"}, {Name: "ours"}}, account.ImagePullSecrets)
	require.Empty(t, account.OwnerReferences)
}

func TestAnOperatorsAccountKeepsThePullSecretsOfOthers(t *testing.T) {
	c := newCluster(t)
	require.NoError(t, c.install(v1, core("ServiceAccount", "", "imagePullSecrets: [{name: old}]")))
	account := get[corev1.ServiceAccount](c, "a")
	account.ImagePullSecrets = append(account.ImagePullSecrets, corev1.LocalObjectReference{Name: "theirs"})
	require.NoError(t, c.user.Update(t.Context(), account))

	require.NoError(t, c.install(v2, core("ServiceAccount", "", "")))
	require.Equal(t, []corev1.LocalObjectReference{{Name: "theirs"}}, get[corev1.ServiceAccount](c, "a").ImagePullSecrets)
}

func TestAnObjectThatTwoOperatorsShip(t *testing.T) {
	for name, test := range map[string]struct {
		second      release
		ships, stay string
		err         error
	}{
		"another package, the same content": {release{"b", "wick", "9.0.0", ""}, "get", "get", nil},
		"another package, other content":    {release{"b", "wick", "9.0.0", ""}, "list", "get", kube.ErrForeign},
		"an older version elsewhere":        {release{"b", "lamp", "0.1.0", ""}, "list", "get", nil},
		"a newer version elsewhere":         {release{"b", "lamp", "2.0.0", ""}, "list", "list", nil},
	} {
		c := newCluster(t)
		require.NoError(t, c.install(v1, rbac("ClusterRole", "rules: [{verbs: [get]}]")))
		require.ErrorIs(t, c.install(test.second, rbac("ClusterRole", "rules: [{verbs: ["+test.ships+"]}]")), test.err, name)
		require.Equal(t, []string{test.stay}, get[rbacv1.ClusterRole](c, "").Rules[0].Verbs, name)
	}
}

func TestRightsAreOnRecordOnlyOnceAllAreGranted(t *testing.T) {
	c := newCluster(t)
	c.userMakes(core("ConfigMap", "", ""))
	manifests := []string{rbac("ClusterRole", "rules: [{verbs: [get]}]"), core("ConfigMap", "", "data: {a: b}")}
	record := func() grant.Record {
		record, err := c.grants.Get(t.Context(), kube.Original(t.Context(), c.client, "a", v1.name()))
		require.NoError(t, err)
		return record
	}
	require.ErrorIs(t, c.install(v1, manifests...), kube.ErrForeign)
	require.Len(t, record().ClusterScoped, 1, "it could be orphaned")
	require.Empty(t, record().Objects())

	require.NoError(t, c.user.Delete(t.Context(), get[corev1.ConfigMap](c, "a")))
	require.NoError(t, c.install(v1, manifests...))
	require.Len(t, record().ClusterRoles, 1)
}

func TestAnUnsupportedKindStopsAPlanBeforeAnyStep(t *testing.T) {
	c := newCluster(t)
	require.ErrorIs(t, c.install(v1, core("Pod", "", "")), errUnsupported)
	require.Nil(t, kube.Original(t.Context(), c.client, "a", v1.name()))
}

func TestMustRecreate(t *testing.T) {
	for _, test := range []struct {
		kind, live, want string
		recreate         bool
	}{
		{"RoleBinding", "roleRef: {kind: Role, name: a}", "roleRef: {kind: Role, name: a}, subjects: []", false},
		{"RoleBinding", "roleRef: {kind: Role, name: a}", "roleRef: {kind: ClusterRole, name: a}", true},
		{"ClusterRoleBinding", "roleRef: {name: a}", "roleRef: {name: b}", true},
		{"PriorityClass", "value: 0, preemptionPolicy: PreemptLowerPriority", "description: a", false},
		{"PriorityClass", "value: 1", "value: 2", true},
		{"Service", "spec: {clusterIP: 10.0.0.1}", "spec: {}", false},
		{"Service", "spec: {clusterIP: 10.0.0.1}", "spec: {clusterIP: None}", true},
		{"Secret", "type: a, immutable: true", "type: b", false},
		{"ConfigMap", "immutable: true", "data: {a: b}", false},
	} {
		parse := func(fields string) *unstructured.Unstructured {
			return kubetest.Parse[unstructured.Unstructured](t, core(test.kind, "", fields))
		}
		require.Equal(t, test.recreate, mustRecreate(parse(test.live), parse(test.want)), "%+v", test)
	}
}

func TestUpgradeKeepsOnlyAWorkingConversionThatIsStillDeclared(t *testing.T) {
	for _, test := range []struct {
		authority      string
		declared, kept bool
	}{{"YQ==", true, true}, {"YQ==", false, false}, {"Cg==", true, false}} {
		conversion := "{strategy: Webhook, webhook: {clientConfig: {caBundle: " + test.authority + "}}}"
		next := upgraded(kubetest.Parse[crdupgrade.CRD](t, "spec: {conversion: "+conversion+"}"), &crdupgrade.CRD{}, test.declared)
		require.Equal(t, test.kept, crdupgrade.UsesWebhook(next), "%+v", test)
	}
}

func TestASharedCRDLosesNothing(t *testing.T) {
	crd := func(spec string) *crdupgrade.CRD { return kubetest.Parse[crdupgrade.CRD](t, "spec: {"+spec+"}") }
	const one, two = "versions: [{name: v1, served: true}]", "versions: [{name: v2, served: true}]"
	const both = "versions: [{name: v2, served: true}, {name: v1, served: true}]"
	newer := &v1alpha1.ClusterServiceVersion{}
	for name, test := range map[string]struct {
		current, next string
		newer         *v1alpha1.ClusterServiceVersion
		want          string
	}{
		"an older install":                {both, one, newer, both},
		"an older install that lacks one": {two, one, newer, ""},
		"a newer install":                 {one, two, nil, both},
		"a webhook that would see all":    {one, one + ", conversion: {strategy: Webhook}", nil, one},
	} {
		got, err := shared(crd(test.current), crd(test.next), test.newer)
		require.Equal(t, test.want == "", err != nil, name)
		require.Equal(t, crd(test.want), cmp.Or(got, crd("")), name)
	}
}
