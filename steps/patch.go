package steps

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/olmconform/olmconform/internal/olm/manifest"
	"github.com/olmconform/olmconform/internal/world"
	"github.com/olmconform/olmconform/internal/world/observe"
	"github.com/olmconform/olmconform/internal/world/stage"
)

const (
	patchTemplate = "{object} is patched with this/the YAML[ from {name}]"
	matchTemplate = "{object} matches this/the YAML[ from {name}]"
)

func (d definition) takesFragment() bool {
	return d.template == patchTemplate || d.template == matchTemplate
}

// fragment reads a part of an object, or a JSON patch, as JSON.
func fragment(featureFile, path, docString string, mayBePatch bool) ([]byte, error) {
	if (path == "") == (docString == "") {
		return nil, errDocStringOrFile
	}
	documents, err := manifest.Parse("the doc string", []byte(docString))
	if path != "" {
		documents, err = manifest.ReadPath(relativeTo(featureFile, path))
	}
	if err != nil {
		return nil, err
	}
	if len(documents) != 1 {
		return nil, fmt.Errorf("this step takes one YAML document, not %d", len(documents))
	}
	var fields map[string]any
	var operations []struct{ Op, Path string }
	switch document := documents[0]; {
	case document.Decode(&fields) == nil && len(fields) > 0:
	case !mayBePatch:
		return nil, document.Errorf("write some of the object's fields")
	case document.Decode(&operations) != nil || len(operations) == 0:
		return nil, document.Errorf("write some of the object's fields, or a list of JSON patch operations")
	}
	for _, operation := range operations {
		if oneOf(operation.Op, "add", "remove", "replace", "move", "copy", "test") != nil || !strings.HasPrefix(operation.Path, "/") {
			return nil, documents[0].Errorf("an operation reads like {op: remove, path: /spec/replaces}")
		}
	}
	return bytes.TrimSpace(documents[0].JSON), nil
}

func (s *scene) patchWithYAML(ctx context.Context, ref objectRef, path string) error {
	patch, err := fragment(s.disk.featureFile, path, s.docString, true)
	if err != nil {
		return err
	}
	object, err := fetch[client.Object](ctx, s, ref)
	if err != nil {
		return err
	}
	patchType := types.MergePatchType
	if patch[0] == '[' {
		patchType = types.JSONPatchType
	}
	raw := client.RawPatch(patchType, patch)
	// The API server would drop a misspelt field, and the step would then pass for nothing.
	trial := object.DeepCopyObject().(client.Object)
	if err := s.Client.Patch(ctx, trial, raw, client.DryRunAll, client.FieldValidation("Strict")); err != nil {
		return fmt.Errorf("changing %s: %w", observe.Name(object), err)
	}
	return s.Patch(ctx, object, raw)
}

func (s *scene) matchesYAML(ref objectRef, path string) world.Check {
	var wanted any
	text, err := fragment(s.disk.featureFile, path, s.docString, false)
	if err == nil {
		err = json.Unmarshal(text, &wanted)
	}
	if err != nil {
		return func(observe.View) error { return irreparable("YAML to match", "%v", err) }
	}
	return each(s, ref, "to match the YAML", func(_ observe.View, object client.Object) string {
		var actual any
		stored, err := json.Marshal(object)
		if err := errors.Join(err, json.Unmarshal([]byte(s.Plain(string(stored))), &actual)); err != nil {
			return err.Error()
		}
		seen := stage.Departure(actual, wanted)
		if _, secret := object.(*corev1.Secret); secret && seen != "" {
			return "another content, which is not shown for a Secret"
		}
		return seen
	})
}
