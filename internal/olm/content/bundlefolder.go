package content

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"testing/fstest"

	"github.com/blang/semver/v4"
	"github.com/operator-framework/operator-registry/alpha/property"

	"github.com/olmconform/olmconform/internal/olm/bundle"
	"github.com/olmconform/olmconform/internal/olm/manifest"
)

const (
	manifestsDir    = "manifests"
	metadataDir     = "metadata"
	annotationsFile = metadataDir + "/annotations.yaml"
)

// readBundle reads the registry+v1 bundle in dir. Its image gets the very bytes that are there, so
// that the target is judged on them.
func readBundle(tree fs.FS, dir string) (*Manifests, error) {
	reader := bundleReader{tree: tree, dir: dir, files: fstest.MapFS{}}
	manifests, err := reader.readFolder(manifestsDir)
	if err != nil {
		return nil, err
	}
	metadata, err := reader.readFolder(metadataDir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	objects := objectsAmong(manifests)
	m := newManifests(objects)
	m.Files, m.Faults = reader.files, append(reader.faults, m.Faults...)
	m.dir, m.unreadable = dir, reader.unreadable
	if m.unreadable != nil {
		m.Faults = slices.Insert(m.Faults, 0, m.unreadable.Error())
	}
	for i, object := range objects {
		if i > 0 && objects[i-1].Document.File == object.Document.File {
			m.Trailing = append(m.Trailing, object)
		}
	}
	var config releaseConfig
	m.fault(readSettings(tree, dir, "release-config", &config))
	m.releases = config.Templates
	for _, document := range metadata {
		m.fault(m.readMetadata(document))
	}
	if m.packageName == "" || m.channels == nil {
		m.fault(fmt.Errorf("%s must name the package and its channels, under %spackage.v1 and channels.v1",
			path.Join(dir, annotationsFile), bundle.AnnotationPrefix))
	}
	return m, nil
}

type bundleReader struct {
	tree   fs.FS
	dir    string
	files  fstest.MapFS
	size   int
	faults []string
	// unreadable is the first file that should be YAML or JSON, and is not.
	unreadable error
}

// readFolder keeps the files of one of a bundle's two folders, and returns their documents.
func (r *bundleReader) readFolder(folder string) ([]manifest.Document, error) {
	entries, err := fs.ReadDir(r.tree, path.Join(r.dir, folder))
	var all []manifest.Document
	for _, entry := range entries {
		name := path.Join(r.dir, folder, entry.Name())
		if isHidden(name) {
			continue
		}
		if entry.IsDir() {
			r.faults = append(r.faults, name+" is a folder, and OLM cannot unpack a bundle that has one there")
			continue
		}
		data, err := readFile(r.tree, name)
		if err != nil {
			return nil, err
		}
		if r.size += len(data); r.size > manifest.MaxFileBytes {
			return nil, fmt.Errorf("%s: the bundle is larger than the limit of %d MiB", name, manifest.MaxFileBytes>>20)
		}
		r.files[path.Join(folder, entry.Name())] = &fstest.MapFile{Data: data}
		documents, err := manifest.Parse(name, data)
		if manifest.HasExtension(name) {
			r.unreadable = cmp.Or(r.unreadable, err)
		}
		all = append(all, documents...)
	}
	return all, err
}

func isHidden(name string) bool { return name != "." && strings.HasPrefix(path.Base(name), ".") }

func readFile(tree fs.FS, name string) ([]byte, error) {
	// Opening a pipe would wait for ever.
	info, err := fs.Stat(tree, name)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file", name)
	}
	file, err := tree.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return manifest.Read(name, file)
}

// readMetadata goes by a document's keys and not by its file's name, as opm does.
func (m *Manifests) readMetadata(document manifest.Document) error {
	if !bytes.HasPrefix(document.JSON, []byte("{")) {
		return nil
	}
	// Other annotations often hold unquoted numbers, and OLM never reads them.
	var file struct {
		Annotations struct {
			MediaType      string `json:"operators.operatorframework.io.bundle.mediatype.v1"`
			Package        string `json:"operators.operatorframework.io.bundle.package.v1"`
			Channels       string `json:"operators.operatorframework.io.bundle.channels.v1"`
			DefaultChannel string `json:"operators.operatorframework.io.bundle.channel.default.v1"`
		} `json:"annotations"`
		Dependencies []property.Property `json:"dependencies"`
		Properties   []property.Property `json:"properties"`
	}
	if err := document.Decode(&file); err != nil {
		return err
	}
	if annotations := file.Annotations; annotations.Package != "" {
		if annotations.MediaType != "" && annotations.MediaType != "registry+v1" {
			return document.Errorf("the media type is %q, but OLM installs only registry+v1", annotations.MediaType)
		}
		m.packageName, m.defaultChannel = annotations.Package, annotations.DefaultChannel
		for channel := range strings.SplitSeq(annotations.Channels, ",") {
			if channel = strings.TrimSpace(channel); channel != "" {
				m.channels = append(m.channels, channel)
			}
		}
	}
	m.properties = append(m.properties, file.Properties...)
	for i, dependency := range file.Dependencies {
		required, err := requirement(dependency)
		if err != nil {
			return document.Errorf("dependency %d: %w", i+1, err)
		}
		m.properties = append(m.properties, required)
	}
	return nil
}

// requirement turns an entry of dependencies.yaml into the property that a catalog has for it.
func requirement(dependency property.Property) (property.Property, error) {
	switch dependency.Type {
	case property.TypePackage:
		var on property.Package
		if err := json.Unmarshal(dependency.Value, &on); err != nil {
			return dependency, fmt.Errorf("packageName and version must be text, so put them in quotes: %w", err)
		}
		if _, err := semver.ParseRange(on.Version); err != nil {
			return dependency, fmt.Errorf("%q is not a range of versions: %w", on.Version, err)
		}
		return property.MustBuildPackageRequired(on.PackageName, on.Version), nil
	case property.TypeGVK, "olm.label":
		return property.Property{Type: dependency.Type + ".required", Value: dependency.Value}, nil
	case property.TypeConstraint:
		return dependency, nil
	}
	return dependency, fmt.Errorf("the type %q is not olm.package, olm.gvk, olm.label or olm.constraint", dependency.Type)
}
