package content

import (
	"encoding/json"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/olmconform/olmconform/internal/olm/manifest"
)

// ReadObjects reads a file of objects, such as "kubectl apply" takes.
func ReadObjects(file string) ([]Object, error) {
	documents, err := manifest.ReadPath(file)
	if err != nil {
		return nil, err
	}
	return wholeObjects(file, documents)
}

// ParseObjects is ReadObjects for text, which errors call by the given name.
func ParseObjects(name string, text []byte) ([]Object, error) {
	documents, err := manifest.Parse(name, text)
	if err != nil {
		return nil, err
	}
	return wholeObjects(name, documents)
}

// wholeObjects insists that each document is an object with a name, or a list of them.
func wholeObjects(file string, documents []manifest.Document) ([]Object, error) {
	var objects []Object
	for ; len(documents) > 0; documents = documents[1:] {
		document := documents[0]
		var head struct {
			APIVersion, Kind string
			Metadata         struct {
				Name                string
				Labels, Annotations map[string]string
			}
			Items []json.RawMessage
		}
		if err := document.Decode(&head); err != nil {
			return nil, err
		}
		if strings.HasSuffix(head.Kind, "List") && head.Metadata.Name == "" {
			for _, item := range head.Items {
				documents = append(documents, manifest.Document{File: document.File, Line: document.Line, JSON: item})
			}
			continue
		}
		object := new(unstructured.Unstructured)
		if object.UnmarshalJSON(document.JSON) != nil || object.GetAPIVersion() == "" || object.GetName() == "" {
			return nil, document.Errorf("an object needs an apiVersion, a kind and a metadata.name")
		}
		objects = append(objects, Object{object, document})
	}
	if objects == nil {
		return nil, fmt.Errorf("%s holds no object", file)
	}
	return objects, nil
}
