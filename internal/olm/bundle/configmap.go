// Package bundle carries the manifests of a registry+v1 bundle in a ConfigMap, as an unpack Job does.
package bundle

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/olmconform/olmconform/internal/olm/manifest"
)

const (
	// AnnotationPrefix starts the keys of a bundle's annotations.yaml, and its image's labels.
	AnnotationPrefix = "operators.operatorframework.io.bundle."
	// SourceImageAnnotation names the image that a ConfigMap was unpacked from.
	SourceImageAnnotation = "olm.sourceImage"

	annotationsFile    = "metadata/annotations.yaml"
	encodingAnnotation = "olm.contentEncoding"
	gzipEncoding       = "gzip+base64"
)

var notInKeys = regexp.MustCompile(`[^-A-Za-z0-9_.]`)

// Packing says how a bundle goes into a ConfigMap.
type Packing struct {
	Compress bool
	// ManifestsOnly leaves out the files in metadata/. Without it, as with opm, nothing
	// tells a Kubernetes object there from one that is to be installed.
	ManifestsOnly bool
}

// ToConfigMap replaces the data of cm with the files in the manifests and metadata folders of a
// bundle. It keeps the labels and annotations that cm has.
func ToConfigMap(bundle fs.FS, cm *corev1.ConfigMap, packing Packing) error {
	cm.Data, cm.BinaryData = map[string]string{}, map[string][]byte{}
	delete(cm.Annotations, encodingAnnotation)
	if packing.Compress {
		metav1.SetMetaDataAnnotation(&cm.ObjectMeta, encodingAnnotation, gzipEncoding)
	}
	size := 0
	for _, dir := range []string{"manifests", "metadata"} {
		isOptional := packing.ManifestsOnly && dir == "metadata"
		files, err := fs.ReadDir(bundle, dir)
		if err != nil && (!isOptional || !errors.Is(err, fs.ErrNotExist)) {
			return err
		}
		for _, file := range files {
			name := path.Join(dir, file.Name())
			if isOptional && name != annotationsFile {
				continue
			}
			added, err := addFile(cm, bundle, name, packing.Compress)
			if err != nil {
				return err
			}
			if size += added; size > corev1.MaxSecretSize {
				return fmt.Errorf("the bundle does not fit the %d bytes of a ConfigMap", corev1.MaxSecretSize)
			}
		}
	}
	return nil
}

func addFile(cm *corev1.ConfigMap, bundle fs.FS, name string, compress bool) (size int, err error) {
	if name == annotationsFile {
		annotations, err := Annotations(bundle, name)
		for key, value := range annotations {
			metav1.SetMetaDataAnnotation(&cm.ObjectMeta, key, value)
		}
		return 0, err
	}
	content, err := fs.ReadFile(bundle, name)
	if err != nil {
		return 0, err
	}
	key := notInKeys.ReplaceAllString(path.Base(name), "-")
	if _, taken := cm.Data[key]; taken || cm.BinaryData[key] != nil {
		return 0, fmt.Errorf("%s: another file also becomes the ConfigMap key %q", name, key)
	}
	if !compress {
		cm.Data[key] = string(content)
		return len(content), nil
	}
	var zipped bytes.Buffer
	writer := gzip.NewWriter(&zipped)
	_, err = writer.Write(content)
	err = errors.Join(err, writer.Close())
	cm.BinaryData[key] = base64.StdEncoding.AppendEncode(nil, zipped.Bytes())
	return len(cm.BinaryData[key]), err
}

// Annotations reads the keys that start with AnnotationPrefix from a bundle's annotations file.
// Other keys often hold unquoted numbers and booleans, and OLM never reads them.
func Annotations(bundle fs.FS, name string) (map[string]string, error) {
	documents, err := manifest.ReadFile(bundle, name)
	if err != nil || len(documents) == 0 {
		return nil, err
	}
	var file struct {
		Annotations map[string]any `json:"annotations"`
	}
	if err := documents[0].Decode(&file); err != nil {
		return nil, err
	}
	annotations := map[string]string{}
	for key, value := range file.Annotations {
		if strings.HasPrefix(key, AnnotationPrefix) && value != nil {
			annotations[key] = fmt.Sprint(value)
		}
	}
	return annotations, nil
}

// FromConfigMap returns the Kubernetes objects of an unpacked bundle, in the order of their keys.
// Like opm, it passes over whatever is not an object, such as dependencies.yaml or a README.
func FromConfigMap(cm *corev1.ConfigMap) ([]*unstructured.Unstructured, error) {
	files := map[string][]byte{}
	for key, content := range cm.Data {
		files[key] = []byte(content)
	}
	if cm.Annotations[encodingAnnotation] == gzipEncoding {
		// One limit for all, since a megabyte of gzip can hold a gigabyte.
		size := 0
		for key, encoded := range cm.BinaryData {
			reader, err := gzip.NewReader(base64.NewDecoder(base64.StdEncoding, bytes.NewReader(encoded)))
			if err != nil {
				return nil, fmt.Errorf("%s: %w", key, err)
			}
			if files[key], err = manifest.Read(key, reader); err != nil {
				return nil, err
			}
			if size += len(files[key]); size > manifest.MaxFileBytes {
				return nil, fmt.Errorf("the bundle is larger than the limit of %d MiB", manifest.MaxFileBytes>>20)
			}
		}
	}
	var objects []*unstructured.Unstructured
	for _, key := range slices.Sorted(maps.Keys(files)) {
		documents, err := manifest.Parse(key, files[key])
		if err != nil && manifest.HasExtension(key) && !strings.HasPrefix(key, ".") {
			return nil, err
		}
		for _, document := range documents {
			if object := new(unstructured.Unstructured); object.UnmarshalJSON(document.JSON) == nil {
				objects = append(objects, object)
			}
		}
	}
	return objects, nil
}
