package steps

import (
	"context"
	"errors"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/olmconform/olmconform/internal/olm/content"
	"github.com/olmconform/olmconform/internal/spec/scenario"
	"github.com/olmconform/olmconform/internal/world"
	"github.com/olmconform/olmconform/internal/world/stage"
)

const yamlSubject = "this/the YAML[ from {name}]"

var yamlSentences = topic{"Your own objects", []sentence{
	{yamlSubject + " is (applied|deleted)[ in {name}]",
		"this YAML is applied\n\"\"\"\napiVersion: example.com/v1\nkind: Wick\nmetadata: {name: first}\nspec: {length: 3}\n\"\"\"",
		"Objects of any kind, from a doc string or from a file relative to the feature file. " +
			"One that exists is changed as by a merge patch, so a part of it is enough, and `null` removes a field. " +
			"Names are kept as they are; every namespace is replaced by the scenario's.", (*scene).writeYAML},
	{yamlSubject + " is (present|absent)[ in {name}]", `the YAML from "ready.yaml" is present`,
		"Each object exists with at least the fields given, or none does. " +
			"An item of a list may be anywhere in it, and `null` asks that there be no such field.", (*scene).hasYAML},
	{patchTemplate, "\"lantern\" 1.0.0 is patched with this YAML\n\"\"\"\nmetadata: {annotations: {team: blue}}\n\"\"\"",
		"A merge patch or, if it is a list, a JSON patch. It reaches objects whose real names the scenario cannot know, but no status.",
		(*scene).patchWithYAML},
	{matchTemplate, "the Deployment \"lantern\" matches this YAML\n\"\"\"\nspec: {replicas: 1, paused: null}\n\"\"\"",
		"It has at least these fields, as for `is present`. Names are written without their suffix.", (*scene).matchesYAML},
}}

var errDocStringOrFile = errors.New(`this step takes either a doc string or a file, as in: the YAML from "objects.yaml"`)

func (d definition) takesYAML() bool {
	return strings.HasPrefix(d.template, yamlSubject) || d.takesFragment()
}

func (all Sources) yaml(featureFile, path, docString string) ([]content.Object, error) {
	switch {
	case (path == "") == (docString == ""):
		return nil, errDocStringOrFile
	case path == "":
		return content.ParseObjects("the doc string", []byte(docString))
	case all.objects[Quote(path)] != nil:
		return all.objects[Quote(path)], nil
	}
	return content.ReadObjects(relativeTo(featureFile, path))
}

func (s *scene) writeYAML(ctx context.Context, path, verb, namespace string) error {
	objects, err := sourcesIn(ctx).yaml(s.disk.featureFile, path, s.docString)
	if err != nil {
		return err
	}
	if verb == "deleted" {
		return stage.Delete(ctx, s.World, objects, namespace)
	}
	if s.disk.stage != nil && !slices.ContainsFunc(objects, isCRD) {
		var kinds []schema.GroupVersionKind
		for _, object := range objects {
			kinds = append(kinds, object.GroupVersionKind())
		}
		if err := s.disk.stage.Serve(ctx, kinds); err != nil {
			return err
		}
	}
	return stage.Apply(ctx, s.World, objects, namespace)
}

func isCRD(object content.Object) bool { return object.GetKind() == content.KindCRD }

func (s *scene) hasYAML(path, state, namespace string) world.Probe {
	objects, err := Sources{}.yaml(s.disk.featureFile, path, s.docString)
	if err != nil {
		return func(context.Context) error { return err }
	}
	return stage.Has(s.World, objects, namespace, state == "present")
}

func lintYAML(s scenario.Scenario, step scenario.Step, d definition) error {
	values, _, err := d.arguments(step.Text, step.Table)
	if err != nil {
		return err
	}
	if d.takesFragment() {
		_, err := fragment(s.File, values[1].String(), step.DocString, d.action)
		return err
	}
	objects, err := Sources{}.yaml(s.File, values[0].String(), step.DocString)
	if d.action && slices.ContainsFunc(objects, isCRD) && !s.Has(scenario.Exclusive) {
		return errors.New("a scenario that applies or deletes a CRD needs the tag " + scenario.Exclusive)
	}
	return err
}
