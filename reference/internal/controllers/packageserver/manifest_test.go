package packageserver

import (
	"encoding/json"
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	registryapi "github.com/operator-framework/operator-registry/pkg/api"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"
)

func lantern() manifest {
	source := &v1alpha1.CatalogSource{ObjectMeta: metav1.ObjectMeta{Namespace: "ns", Name: "one"}}
	source.Spec.DisplayName = "One"
	pkg := &registryapi.Package{Name: "lantern", DefaultChannelName: "stable", Channels: []*registryapi.Channel{
		{Name: "stable", CsvName: "v10"}, {Name: "alpha", CsvName: "v1", Deprecation: &registryapi.Deprecation{Message: "old"}},
	}}
	bundles := []*registryapi.Bundle{
		{ChannelName: "stable", CsvName: "v9", Version: "9.0.0"},
		{ChannelName: "stable", CsvName: "v10", Version: "10.0.0"},
		{ChannelName: "stable", CsvName: "v8", Version: "8.0.0", Properties: []*registryapi.Property{{Type: "olm.deprecated"}}},
	}
	heads := map[string]string{"stable": `{
		"metadata": {"labels": {"catalog": "trusted", "operatorframework.io/arch.arm64": "supported"}},
		"spec": {"version": "10.0.0", "provider": {"name": "Acme"}, "icon": [{"base64data": "aG\n k=", "mediatype": "image/png"}],
			"customresourcedefinitions": {"owned": [{"name": "lamps.example.com", "version": "v1", "kind": "Lamp",
				"specDescriptors": [{"path": "x"}]}]},
			"install": {"spec": {"deployments": [{"spec": {"template": {"spec": {"containers": [{"image": "op"}]}}}}]}}}}`}
	return newManifest(source, pkg, bundles, func(channel string) *head {
		h := &head{}
		_ = json.Unmarshal([]byte(heads[channel]), h) // Channel alpha has none.
		return h
	})
}

func TestNewManifest(t *testing.T) {
	var got, want any
	data, err := json.Marshal(lantern())
	if err != nil {
		t.Fatal(err)
	}
	err = errors.Join(json.Unmarshal(data, &got), yaml.Unmarshal([]byte(`
apiVersion: packages.operators.coreos.com/v1
kind: PackageManifest
metadata:
  name: lantern
  namespace: ns
  labels:
    catalog: one
    catalog-namespace: ns
    provider: Acme
    provider-url: ""
    operatorframework.io/arch.arm64: supported
    operatorframework.io/os.linux: supported
spec: {}
status:
  catalogSource: one
  catalogSourceNamespace: ns
  catalogSourceDisplayName: One
  catalogSourcePublisher: ""
  packageName: lantern
  defaultChannel: stable
  provider: {name: Acme}
  channels:
  - name: alpha
    currentCSV: v1
    currentCSVDesc: {provider: {}, customresourcedefinitions: {}, apiservicedefinitions: {}}
    deprecation: {message: old}
    entries: []
  - name: stable
    currentCSV: v10
    currentCSVDesc:
      version: 10.0.0
      provider: {name: Acme}
      customresourcedefinitions: {owned: [{name: lamps.example.com, version: v1, kind: Lamp}]}
      apiservicedefinitions: {}
      relatedImages: [op]
    entries: [{name: v10, version: 10.0.0}, {name: v9, version: 9.0.0}]`), &want))
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestRender(t *testing.T) {
	page := &v1alpha1.Icon{Data: "aGk=", MediaType: "text/html"}
	for _, c := range []struct {
		name                      string
		render                    func(http.ResponseWriter, *http.Request, []manifest)
		manifest                  manifest
		accept, contentType, part string
	}{
		{"an icon", icon, lantern(), "", "image/png", "hi"},
		{"no icon", icon, manifest{}, "", "image/svg+xml", "<svg"},
		{"a page posing as an icon", icon, manifest{icon: page}, "", "image/svg+xml", "<svg"},
		{"a list", list, lantern(), "", "application/json", `"kind":"PackageManifestList"`},
		{"a table", get, lantern(), "application/json;as=Table;v=v1;g=meta.k8s.io", "application/json", `"cells":["lantern","One",`},
	} {
		w, r := httptest.NewRecorder(), httptest.NewRequest(http.MethodGet, "/", nil)
		r.Header.Set("Accept", c.accept)
		c.render(w, r, []manifest{c.manifest})
		if got := w.Header().Get("Content-Type"); got != c.contentType || !strings.Contains(w.Body.String(), c.part) {
			t.Errorf("%s: got %s %s", c.name, got, w.Body)
		}
	}
}
