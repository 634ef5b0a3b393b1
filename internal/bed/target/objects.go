package target

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/operator-framework/api/crds"
	"github.com/vladimirvivien/gexe/exec"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/olmconform/olmconform/internal/olm/manifest"
)

// ReadObjects returns, in order, the objects of manifests that have been expanded.
func ReadObjects(ctx context.Context, sources []Manifests) ([]*unstructured.Unstructured, error) {
	var all []manifest.Document
	for _, source := range sources {
		documents, err := source.read(ctx)
		if err != nil {
			return nil, err
		}
		all = append(all, documents...)
	}
	return decodeObjects(all)
}

// CRDs returns OLM's own CRDs.
func CRDs() ([]*unstructured.Unstructured, error) {
	var all []manifest.Document
	for _, name := range slices.Sorted(slices.Values(crds.AssetNames())) {
		documents, err := manifest.Parse(name, crds.MustAsset(name))
		if err != nil {
			return nil, err
		}
		all = append(all, documents...)
	}
	return decodeObjects(all)
}

func (m Manifests) read(ctx context.Context) ([]manifest.Document, error) {
	if m.Path != "" {
		return manifest.ReadPath(m.Path)
	}
	// gexe splits and expands a command given as a string, so the real one is set afterwards.
	var stdout, stderr bytes.Buffer
	process := exec.NewProcWithContext(ctx, "/placeholder")
	process.Command().Path, process.Command().Args = m.Command[0], m.Command
	process.SetStdout(&stdout)
	process.SetStderr(&stderr)

	command := strings.Join(m.Command, " ")
	if err := process.Run().Err(); err != nil {
		return nil, fmt.Errorf("%s: %w\n%s", command, err, bytes.TrimSpace(stderr.Bytes()))
	}
	return manifest.Parse(fmt.Sprintf("output of %q", command), stdout.Bytes())
}

// decodeObjects opens up any List, as kubectl does.
func decodeObjects(documents []manifest.Document) ([]*unstructured.Unstructured, error) {
	var objects []*unstructured.Unstructured
	for _, document := range documents {
		add := func(item runtime.Object) error {
			object := item.(*unstructured.Unstructured)
			if object.GetAPIVersion() == "" || object.GetKind() == "" || object.GetName() == "" {
				return document.Errorf("an object needs apiVersion, kind and metadata.name")
			}
			objects = append(objects, object)
			return nil
		}
		object := &unstructured.Unstructured{}
		if err := json.Unmarshal(document.JSON, &object.Object); err != nil {
			return nil, document.Errorf("this is not a Kubernetes object")
		}
		var err error
		if object.IsList() {
			err = object.EachListItem(add)
		} else {
			err = add(object)
		}
		if err != nil {
			return nil, err
		}
	}
	return objects, nil
}
