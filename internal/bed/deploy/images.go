package deploy

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/partial"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/olmconform/olmconform/internal/bed/target"
)

func openImage(path string) (v1.Image, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !info.IsDir() {
		image, err := tarball.ImageFromPath(path, nil)
		if err != nil {
			return nil, fmt.Errorf("%s is not an uncompressed archive of one image: %w", path, err)
		}
		return image, nil
	}
	index, err := layout.ImageIndexFromPath(path)
	if err != nil {
		return nil, fmt.Errorf("%s is not an OCI layout: %w", path, err)
	}
	found, err := partial.FindImages(index, func(v1.Descriptor) bool { return true })
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if len(found) != 1 {
		return nil, fmt.Errorf("%s holds %d single-platform images instead of one", path, len(found))
	}
	return found[0], nil
}

// RenameImages replaces each image name that is a key of renames. It looks in every string, since
// implementations take their helpers' images as flags or variables.
func RenameImages(objects []*unstructured.Unstructured, renames map[string]string) {
	for _, object := range objects {
		editStrings(object.Object, func(_, text string) string {
			return target.ImageWord.ReplaceAllStringFunc(text, func(word string) string { return cmp.Or(renames[word], word) })
		})
	}
}

// mentionsImage reports whether RenameImages would find the name.
func mentionsImage(objects []*unstructured.Unstructured, name string) bool {
	found := false
	for _, object := range objects {
		editStrings(object.Object, func(_, text string) string {
			found = found || strings.Contains(text, name) && slices.Contains(target.ImageWord.FindAllString(text, -1), name)
			return text
		})
	}
	return found
}

// ContainerImages returns the value of every field named "image".
func ContainerImages(objects []*unstructured.Unstructured) map[string]bool {
	found := map[string]bool{}
	for _, object := range objects {
		editStrings(object.Object, func(field, text string) string {
			if field == "image" {
				found[text] = true
			}
			return text
		})
	}
	return found
}

// editStrings replaces, in place, every string in decoded JSON. field is empty for a list's item.
func editStrings(value any, edit func(field, text string) string) {
	visit := func(field string, child any) any {
		if text, ok := child.(string); ok {
			return edit(field, text)
		}
		editStrings(child, edit)
		return child
	}
	switch value := value.(type) {
	case map[string]any:
		for field, child := range value {
			value[field] = visit(field, child)
		}
	case []any:
		for i, child := range value {
			value[i] = visit("", child)
		}
	}
}
