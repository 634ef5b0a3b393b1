package check_test

import (
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
)

const (
	install     = "install/lantern.v2.0.0-OwnNamespace"
	upgrade     = "upgrade/lantern.v1.0.0-to-lantern.v2.0.0"
	lastUpgrade = "upgrade/lantern.v2.0.0-to-lantern.v3.0.0"
)

const template = `schema: olm.template.basic
entries:
  - {schema: olm.package, name: lantern, defaultChannel: stable}
  - schema: olm.channel
    package: lantern
    name: stable
    entries:
      - {name: lantern.v1.0.0}
      - {name: lantern.v2.0.0, replaces: lantern.v1.0.0}
      - {name: lantern.v3.0.0, replaces: lantern.v2.0.0}
  - {schema: olm.bundle, image: "registry.invalid/lantern:1.0.0"}
  - {schema: olm.bundle, image: "registry.invalid/lantern:2.0.0"}
  - {schema: olm.bundle, image: "registry.invalid/lantern:3.0.0"}
`

const webhook = `  webhookdefinitions:
    - type: ValidatingAdmissionWebhook
      generateName: wicks.example.com
      deploymentName: lantern
      containerPort: 443
      targetPort: 4343
      webhookPath: /own-path
      sideEffects: None
      failurePolicy: Fail
      admissionReviewVersions: [v1]
      rules: [{apiGroups: [example.com], apiVersions: [v1], resources: [wicks], operations: [CREATE, DELETE]}]
  install:`

const servingService = `---
apiVersion: v1
kind: Service
metadata: {name: metrics, annotations: {service.beta.openshift.io/serving-cert-secret-name: metrics-tls}}
spec: {selector: {app: lantern}, ports: [{port: 8443}]}
`

const lampCRD = `---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: lamps.other.example}
spec:
  group: other.example
  scope: Cluster
  names: {kind: Lamp, plural: lamps}
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]
`

func inContainer(field string) edit {
	return edit{loneCSV, "resources: {requests", field + "\n                    resources: {requests"}
}

func inPod(field string) []edit {
	return []edit{{loneCSV, "containers:", field + "\n                containers:"}}
}

func nativeAPI(api string) edit {
	return edit{loneCSV, "  install:", "  nativeAPIs: [" + api + "]\n  install:"}
}

func frozenSettings(dir, value string) edit {
	const head = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\nimmutable: true\ndata: "
	return edit{dir + "/manifests/cm.yaml", "", head + value}
}

// authorCase is an operator as its author might keep it. A path among its arguments starts with "./".
type authorCase struct {
	sample string
	edits  []edit
	args   []string
	status int
	// want is as for assertResults.
	want map[string]string
	// noCluster is set if the answer must come without one.
	noCluster bool
}

func authorCases() map[string]authorCase {
	const lone = "lantern/2.0.0"
	upgrades, installs := []string{"./", "--tags", "@valid or @upgrade and @latest"}, []string{"./", "--tags", "not @guarantees"}
	onOpenShift := append(slices.Clip(installs), "--platform", "openshift")
	noEdge := edit{newCSV, "replaces: lantern.v1.0.0", ""}
	servingCert := []edit{{"manifests/svc.yaml", "", servingService}, inContainer("envFrom: [{secretRef: {name: metrics-tls}}]")}
	routes := []edit{nativeAPI("{group: route.openshift.io, version: v1, kind: Route}")}
	settings := inContainer("envFrom: [{configMapRef: {name: settings}}]")
	chart := edit{"root/chart/templates/role.yaml", "", "{{- if .Values.role }}\nkind: Role"}
	unlinked := copyOf(".new", "2.0.0", "3.0.0", "replaces: lantern.v1.0.0", "")
	tightened := []edit{{newCRD, "type: integer", "type: integer, minimum: 5"}, {newCSV, `"length": 3`, `"length": 5`}}
	return map[string]authorCase{
		"ordinary": {
			sample: "lantern", edits: []edit{{oldCSV, "  install:", webhook}}, args: []string{"./"},
			want: map[string]string{install: "^passed", "guarantees/lantern.v2.0.0": "^passed", upgrade: `^passed\s*$`},
		},
		"semver-mode": {
			sample: "lantern", edits: append(release("3.0.0", ""), edit{"ci.yaml", "", "updateGraph: semver-mode"}), args: upgrades,
			want: map[string]string{lastUpgrade: "^passed"},
		},
		"edges-in-template": {
			sample: "lantern", edits: append(release("3.0.0", ""), edit{"catalog-templates/basic.yaml", "", template}), args: upgrades,
			want: map[string]string{lastUpgrade: "^passed"},
		},
		"old-version": {
			sample: "lantern", edits: []edit{{oldCRD, "k8s.io/v1", "k8s.io/v1beta1"}}, args: installs,
			want: map[string]string{
				"valid/lantern.v1.0.0": "^skipped not checkable.*v1beta1", upgrade: "^skipped not checkable", install: "^passed",
			},
		},
		"project-root": {
			sample: lone, edits: append(copyOf("root/bundle"), chart),
			args: []string{"./root", "--tags", "not @guarantees"}, want: map[string]string{install: "^passed"},
		},
		"serving-cert": {
			sample: lone, edits: servingCert, args: installs, status: 4, want: map[string]string{install: "^skipped.*--platform openshift"},
		},
		"serving-cert on OpenShift": {sample: lone, edits: servingCert, args: onOpenShift, want: map[string]string{install: "^passed"}},
		"needs-routes": {
			sample: lone, edits: routes, args: installs, status: 4, want: map[string]string{install: "^skipped.*--platform openshift"},
		},
		"needs-routes on OpenShift": {sample: lone, edits: routes, args: onOpenShift, want: map[string]string{install: "^passed"}},
		"prerequisite": {
			sample: lone, edits: []edit{settings}, args: installs, status: 4,
			want: map[string]string{install: `^skipped.*ConfigMap "settings".*--apply`},
		},
		"a class that the operator makes": {
			sample: lone, edits: inPod("priorityClassName: bright"), args: installs, status: 4,
			want: map[string]string{install: `^skipped.*PriorityClass "bright".*--apply`},
		},
		"a class that an administrator makes": {
			sample: lone, edits: inPod("runtimeClassName: walled"), args: installs, status: 4,
			want: map[string]string{install: `^skipped.*RuntimeClass "walled".*--apply`},
		},
		"a class of OpenShift's": {
			sample: lone, edits: inPod("priorityClassName: openshift-user-critical"), args: onOpenShift,
			want: map[string]string{install: "^passed"},
		},
		"prerequisites given": {
			sample: lone, edits: []edit{
				settings, nativeAPI("{group: other.example, version: v1, kind: Lamp}"),
				{"lamps.yaml", "", "---\n{apiVersion: other.example/v1, kind: Lamp, metadata: {name: one}}\n" + lampCRD},
			},
			args: []string{"./", "--apply", "testdata/settings.yaml", "--apply", "./lamps.yaml"},
			want: map[string]string{install: `^passed\s*$`, "guarantees/lantern.v2.0.0": `^passed\s*$`},
		},
		"hub-metadata": {
			sample: lone, edits: []edit{{loneCSV, "  annotations:", "  annotations:\n    categories: Lamps\n    capabilities: Glowing"}},
			args: []string{"./", "--tags", "@valid"}, noCluster: true,
			want: map[string]string{"valid/lantern.v2.0.0": "^passed.*Glowing.*Lamps"},
		},
		"no-edges": {
			sample: "lantern", edits: []edit{noEdge}, args: []string{"./2.0.0", "--catalog", "./1.0.0", "--tags", "@valid or @upgrade"},
			want: map[string]string{upgrade: "^passed"},
		},
		"replaces-forgotten": {
			sample: "lantern", edits: unlinked, args: []string{"./.new", "--catalog", "./"},
			status: 1, noCluster: true,
			want: map[string]string{"valid/catalog": "^failed.*no edge leads from the released lantern.v2.0.0"},
		},
		"immutable-field": {
			sample: "lantern", edits: []edit{frozenSettings("1.0.0", "{a: b}"), frozenSettings("2.0.0", "{a: c}")}, args: upgrades,
			status: 1, noCluster: true, want: map[string]string{upgrade: "^failed.*ConfigMap.*field is immutable"},
		},
		"selector-changed": {
			sample: "lantern", edits: []edit{{newCSV, "app: lantern", "app: new"}}, args: upgrades,
			status: 1, noCluster: true, want: map[string]string{upgrade: "^failed.*gh-952"},
		},
		"crd-tightened": {
			sample: "lantern", edits: tightened, args: upgrades,
			status: 1, noCluster: true, want: map[string]string{upgrade: "^failed.*no longer admits.*spec.length"},
		},
		"invalid": {
			sample: lone, edits: []edit{{loneCSV, "1.25.0", `"1.25"`}}, args: []string{"./"}, status: 1, noCluster: true,
			want: map[string]string{"valid/lantern.v2.0.0": "^failed.*MinKubeVersion", install: "^skipped not tried"},
		},
		"dependency not given": {
			sample: lone, edits: []edit{needs("oil")}, args: installs, status: 4, want: map[string]string{install: "^skipped.*--catalog"},
		},
	}
}

func TestOperatorsAsTheirAuthorsKeepThem(t *testing.T) {
	for name, c := range authorCases() {
		t.Run(name, func(t *testing.T) {
			dir, args := variant(t, c.sample, "operator", c.edits...), []string{"check"}
			for _, arg := range c.args {
				if len(arg) > 1 && arg[:2] == "./" {
					arg = filepath.Join(dir, arg)
				}
				args = append(args, arg)
			}
			status, r, output := olmconform(t, args...)
			assert.Equal(t, c.status, status, output)
			assertResults(t, r, c.want)
			assert.Equal(t, c.noCluster, r.Cluster.Kind == "none")
			assert.Contains(t, output, "Really tried: ")
		})
	}
}
