package steps

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"slices"
	"strings"

	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/openapi3"
	"k8s.io/kube-openapi/pkg/validation/spec"

	"github.com/olmconform/olmconform/internal/bed/target"
	"github.com/olmconform/olmconform/internal/world"
)

var toolingSentences = topic{"What tools read", []sentence{
	{"the target reports (no|the) metric {name}[ as {text}][ with:]",
		"the target reports the metric \"csv_succeeded\" as \"1\" with:\n| name | lantern.v1.0.0 |",
		"A series that has these labels, among others, at the target file's `metrics`.", (*scene).reportsMetric},
	{"the API server explains the field {name} of package manifests", `the API server explains the field "status" of package manifests`,
		"Its OpenAPI v3 document has that field, which is what `kubectl explain` reads.", (*scene).explainsField},
}}

const skipWithoutMetrics = world.Skip("the target file does not say where the metrics are served")

func (s *scene) reportsMetric(which, name, value string, labels settings) world.Probe {
	wanted := fmt.Sprintf("%s metric %s%v %s", which, name, labels, value)
	return func(ctx context.Context) error {
		if len(s.Bed.Target.Metrics) == 0 {
			return skipWithoutMetrics
		}
		var found []string
		for _, service := range s.Bed.Target.Metrics {
			families, err := s.scrape(ctx, service)
			if err != nil {
				return mismatch(wanted, "%s: %v", service, err)
			}
			for _, series := range families[name].GetMetric() {
				if s.hasLabels(series, labels) {
					found = append(found, fmt.Sprint(series.GetGauge().GetValue()+series.GetCounter().GetValue()))
				}
			}
		}
		if matches := len(found) > 0 && (value == "" || slices.Contains(found, value)); matches != (which == "the") {
			return mismatch(wanted, "the values %v", found)
		}
		return nil
	}
}

func (s *scene) hasLabels(series *dto.Metric, wanted settings) bool {
	for key, value := range wanted {
		matches := func(l *dto.LabelPair) bool {
			return l.GetName() == key && globMatches(value, s.Plain(l.GetValue()))
		}
		if !slices.ContainsFunc(series.GetLabel(), matches) {
			return false
		}
	}
	return true
}

func (s *scene) scrape(ctx context.Context, address string) (map[string]*dto.MetricFamily, error) {
	service, port, err := target.Port{Service: address}.Forward()
	if err != nil {
		return nil, err
	}
	dial := func(ctx context.Context, _, _ string) (net.Conn, error) {
		return s.Bed.Cluster.DialService(ctx, service.Namespace, service.Name, port)
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+service.Name+"/metrics", nil)
	if err != nil {
		return nil, err
	}
	response, err := (&http.Transport{DialContext: dial, DisableKeepAlives: true}).RoundTrip(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("the answer is %s", response.Status)
	}
	parser := expfmt.NewTextParser(model.UTF8Validation)
	return parser.TextToMetricFamilies(response.Body)
}

func (s *scene) explainsField(path string) world.Probe {
	wanted := "a schema of PackageManifest with the field " + path
	return func(context.Context) error {
		server, err := discovery.NewDiscoveryClientForConfig(s.Bed.Cluster.RESTConfig())
		if err != nil {
			return err
		}
		document, err := openapi3.NewRoot(server.OpenAPIV3()).GVSpec(schema.GroupVersion{Group: "packages.operators.coreos.com", Version: "v1"})
		if err != nil || document.Components == nil {
			return mismatch(wanted, "no schemas: %v", err)
		}
		schemas := document.Components.Schemas
		for _, root := range schemas {
			var kinds []schema.GroupVersionKind
			isManifest := root.Extensions.GetObject("x-kubernetes-group-version-kind", &kinds) == nil &&
				slices.ContainsFunc(kinds, func(kind schema.GroupVersionKind) bool { return kind.Kind == "PackageManifest" })
			if isManifest && hasField(schemas, root, strings.Split(path, ".")) {
				return nil
			}
		}
		return mismatch(wanted, "no such field")
	}
}

// hasField looks through references and lists, as kubectl does.
func hasField(schemas map[string]*spec.Schema, within *spec.Schema, path []string) bool {
	const deepest = 10 // References may form a circle.
	for range deepest {
		switch reference := strings.TrimPrefix(within.Ref.String(), "#/components/schemas/"); {
		case schemas[reference] != nil:
			within = schemas[reference]
		case len(within.AllOf) > 0:
			within = &within.AllOf[0]
		case within.Items != nil && within.Items.Schema != nil:
			within = within.Items.Schema
		}
	}
	field, ok := within.Properties[path[0]]
	return ok && (len(path) == 1 || hasField(schemas, &field, path[1:]))
}
