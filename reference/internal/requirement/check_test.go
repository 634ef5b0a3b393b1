package requirement

import (
	"testing"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/version"
	apiregistrationv1 "k8s.io/kube-aggregator/pkg/apis/apiregistration/v1"
	"sigs.k8s.io/yaml"
)

func parse[T any](t *testing.T, text string) T {
	t.Helper()
	var value T
	if err := yaml.UnmarshalStrict([]byte(text), &value); err != nil {
		t.Fatal(err)
	}
	return value
}

func TestCheck(t *testing.T) {
	ownedBy := func(kind string) *corev1.ServiceAccount {
		return &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{OwnerReferences: []metav1.OwnerReference{{Kind: kind, UID: "other"}}}}
	}
	found := cluster{
		version: version.MustParseGeneric("v1.30.2-gke.1"),
		crds: parse[map[string]*apiextensionsv1.CustomResourceDefinition](t, `
ready:
  spec: {versions: [{name: v1, served: true}, {name: v0, served: false}]}
  status: {conditions: [{type: Established, status: "True"}, {type: NamesAccepted, status: "True"}]}
new: {spec: {versions: [{name: v1, served: true}]}}`),
		apiServices: parse[map[string]*apiregistrationv1.APIService](t,
			`{v1.up: {status: {conditions: [{type: Available, status: "True"}]}}, v1.down: {}}`),
		served: map[metav1.GroupVersionKind]bool{{Group: "up", Version: "v1", Kind: "Lamp"}: true},
		accounts: map[string]*account{
			"op": {
				ServiceAccount: ownedBy("ConfigMap"),
				namespaceRules: parse[[]rbacv1.PolicyRule](t, `[{apiGroups: [""], resources: [pods], verbs: ["*"]}]`),
				clusterRules:   parse[[]rbacv1.PolicyRule](t, `[{apiGroups: [""], resources: [secrets], verbs: [get]}]`),
			},
			"taken": {ServiceAccount: ownedBy(v1alpha1.ClusterServiceVersionKind)},
		},
	}
	asks := func(field, account, resources string) string {
		rule := `{apiGroups: [""], resources: [` + resources + `], verbs: [get]}`
		return `install: {spec: {` + field + `: [{serviceAccountName: ` + account + `, rules: [` + rule + `]}]}}`
	}
	for _, c := range []struct {
		spec                  string
		want                  v1alpha1.StatusReason
		outdated, unwatchable bool
	}{
		{spec: `minKubeVersion: 1.30.2`, want: present},
		{spec: `minKubeVersion: v1.19.0-0`, want: present},
		{spec: `minKubeVersion: 1.31.0`, want: notSatisfied, unwatchable: true},
		{spec: `minKubeVersion: soon`, want: notSatisfied},
		{spec: `customresourcedefinitions: {owned: [{name: ready, version: v1}]}`, want: present},
		{spec: `customresourcedefinitions: {owned: [{name: ready, version: v0}]}`, want: notPresent, outdated: true},
		{spec: `customresourcedefinitions: {required: [{name: ready, version: v0}]}`, want: notPresent},
		{spec: `customresourcedefinitions: {owned: [{name: new, version: v1}]}`, want: notAvailable},
		{spec: `customresourcedefinitions: {owned: [{name: absent, version: v1}]}`, want: notPresent},
		{spec: `apiservicedefinitions: {required: [{group: up, version: v1, kind: Lamp}]}`, want: present},
		{spec: `apiservicedefinitions: {required: [{group: up, version: v1, kind: Wick}]}`, want: notPresent, unwatchable: true},
		{spec: `apiservicedefinitions: {required: [{group: down, version: v1}]}`, want: notPresent},
		{spec: `apiservicedefinitions: {owned: [{deploymentName: absent}]}`, want: deploymentNotFound},
		{spec: `nativeAPIs: [{group: up, version: v1, kind: Lamp}]`, want: present},
		{spec: `nativeAPIs: [{group: up, version: v2, kind: Lamp}]`, want: notPresent, unwatchable: true},
		{spec: asks("permissions", "op", "pods, secrets"), want: present},
		{spec: asks("permissions", "op", "pods, services"), want: notSatisfied},
		{spec: asks("clusterPermissions", "op", "secrets"), want: present},
		{spec: asks("clusterPermissions", "op", "pods"), want: notSatisfied},
		{spec: asks("permissions", "absent", "pods"), want: notPresent},
		{spec: asks("permissions", "taken", ""), want: notSatisfied},
	} {
		report := check(parse[*v1alpha1.ClusterServiceVersion](t, `spec: {`+c.spec+`}`), found)
		hasStatus := len(report.Statuses) == 1 && report.Statuses[0].Status == c.want
		if !hasStatus || report.Outdated != c.outdated || report.Unwatchable != c.unwatchable {
			t.Errorf("got %+v, want %+v", report, c)
		}
		if met := len(report.Unmet()) == 0; met != (c.want == present) {
			t.Errorf("%s: unmet are %v", c.spec, report.Unmet())
		}
	}
}
