package schemas_test

import (
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	generator "github.com/invopop/jsonschema"
	validator "github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/olmconform/olmconform/internal/bed/target"
	"github.com/olmconform/olmconform/internal/olm/manifest"
	"github.com/olmconform/olmconform/internal/report"
	"github.com/olmconform/olmconform/internal/report/render"
	"github.com/olmconform/olmconform/internal/spec/scenario"
)

const (
	module       = "github.com/olmconform/olmconform"
	reportSchema = "docs/schemas/report.schema.json"
	targetSchema = "docs/schemas/target.schema.json"
)

var update = flag.Bool("update", false, "rewrite the schemas")

func scalars(t reflect.Type) *generator.Schema {
	switch t {
	case reflect.TypeFor[report.Status]():
		return &generator.Schema{Enum: []any{report.Passed, report.Failed, report.Skipped, report.Flaky, report.KnownFailure}}
	case reflect.TypeFor[report.Verdict]():
		return &generator.Schema{Enum: []any{report.Absent, report.Present, report.NotJudged}}
	case reflect.TypeFor[time.Duration]():
		return &generator.Schema{Type: "string", Pattern: `^([0-9]*\.?[0-9]+(ns|us|µs|ms|s|m|h))+$`}
	}
	return nil
}

func generate(t *testing.T, r generator.Reflector, dir, title string, root any) *generator.Schema {
	t.Helper()
	r.Anonymous, r.ExpandedStruct, r.Mapper = true, true, scalars
	require.NoError(t, r.AddGoComments(module, dir))
	for name, comment := range r.CommentMap {
		r.CommentMap[name] = strings.Join(strings.Fields(comment), " ")
	}
	schema := r.Reflect(root)
	schema.Title = title
	return schema
}

func TestSchemasAreCurrent(t *testing.T) {
	t.Chdir("../../..")
	// Reports may gain fields, whereas an unknown key in a target file is a mistake.
	reports := generate(t, generator.Reflector{AllowAdditionalProperties: true}, "internal/report", "olmconform report", report.Report{})
	reports.Properties.Value("schemaVersion").Const = report.SchemaVersion

	fromYAML := generator.Reflector{FieldNameTag: "yaml", RequiredFromJSONSchemaTags: true}
	targets := generate(t, fromYAML, "internal/bed/target", "olmconform target", target.Spec{})
	targets.Required = []string{"name"}
	targets.Properties.Value("profiles").Items.Pattern = "^@?(" + strings.Join(scenario.Profiles, "|") + ")$"
	targets.Definitions["KnownFailure"].Required = []string{"reason", "evidence"}
	targets.Definitions["KnownFailure"].OneOf = []*generator.Schema{{Required: []string{"scenario"}}, {Required: []string{"law"}}}
	targets.Definitions["Host"].Required = []string{"processes"}
	targets.Definitions["Process"].Required = []string{"name", "command"}

	for path, schema := range map[string]*generator.Schema{reportSchema: reports, targetSchema: targets} {
		want, err := json.MarshalIndent(schema, "", "  ")
		require.NoError(t, err)
		if *update {
			require.NoError(t, os.WriteFile(path, append(want, '\n'), 0o644))
		}
		have, err := os.ReadFile(path)
		require.NoError(t, err)
		assert.JSONEq(t, string(want), string(have), "%s is out of date: run go generate ./internal/report/schemas", path)
	}
}

func validate(t *testing.T, schemaPath, path string) error {
	t.Helper()
	schema, err := validator.NewCompiler().Compile(schemaPath)
	require.NoError(t, err)
	documents, err := manifest.ReadPath(path)
	require.NoError(t, err)
	var instance any
	require.NoError(t, documents[0].Decode(&instance))
	return schema.Validate(instance)
}

func TestWrittenReportsFitTheirSchema(t *testing.T) {
	t.Chdir("../../..")
	for status, valid := range map[report.Status]bool{report.KnownFailure: true, "unheard-of": false} {
		r := report.Report{Scenarios: []report.Scenario{
			{ID: "a", Status: status, Tags: []string{"@core"}, Steps: []report.Step{{}}, Timeline: []report.Change{{}}},
			{ID: "untagged", Status: report.Passed},
		}}
		r.Judge(report.Scope{Scenarios: r.Scenarios, Specification: true})
		dir := t.TempDir()
		require.NoError(t, render.Write(dir, &r))
		err := validate(t, reportSchema, filepath.Join(dir, "report.json"))
		assert.Equal(t, valid, err == nil, "%s: %v", status, err)
	}
}

func TestShippedTargetsFitTheirSchema(t *testing.T) {
	t.Chdir("../../..")
	for _, name := range []string{target.Reference, target.None, target.Installed, "reference-program", "upstream"} {
		assert.NoError(t, validate(t, targetSchema, "fixtures/targets/"+name+".yaml"))
	}
}

func TestSchemaAndLoaderRefuseTheSameMistakes(t *testing.T) {
	t.Chdir("../../..")
	for _, text := range []string{
		"concurrency: 1",
		"{name: a, timescale: 2}",
		"{name: a, profiles: [basic]}",
		"{name: a, timers: {retryWindow: soon}}",
		"{name: a, knownFailures: [{scenario: b}]}",
		"{name: a, host: {processes: [{name: b}]}}",
	} {
		path := filepath.Join(t.TempDir(), "target.yaml")
		require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
		_, err := target.Load(path)
		require.Error(t, err, text)
		require.Error(t, validate(t, targetSchema, path), text)
	}
}
