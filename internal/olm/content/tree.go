package content

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	"github.com/operator-framework/operator-registry/alpha/declcfg"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/olmconform/olmconform/internal/olm/catalog"
	"github.com/olmconform/olmconform/internal/olm/manifest"
)

// MaxFiles is how many files a folder or an image may hold.
const MaxFiles = 200_000

const (
	projectBundleDir = "bundle"
	templatesDir     = "catalog-templates"
)

// projectFiles mark the root of an operator's source code.
var projectFiles = []string{"PROJECT", "Makefile", "go.mod", "pom.xml", "Dockerfile", "bundle.Dockerfile"}

// survey is what a tree of files turned out to hold.
type survey struct {
	tree  fs.FS
	files int
	// isProject is set for the root of a project that has a bundle. Its tests and vendored code may have others.
	isProject bool
	fileBased bool
	// folders are the bundles that have a folder of their own.
	folders   []*Bundle
	templates []*template
	// loose has the objects that are in no bundle, and packages the package files, both by folder.
	loose    map[string][]Object
	packages map[string][]catalog.PackageManifest
	// unreadable matters only if the tree has no bundle folder and is no file-based catalog, which may ignore that file.
	unreadable error
}

// loadTree recognises the layout of a folder, or of one file, by what the files hold.
func loadTree(tree fs.FS, start string, pull Puller) (*Source, error) {
	s := survey{tree: tree, loose: map[string][]Object{}, packages: map[string][]catalog.PackageManifest{}}
	s.isProject = start == "." && s.exists(projectBundleDir, manifestsDir) &&
		slices.ContainsFunc(projectFiles, func(name string) bool { return s.exists(name) })
	if err := fs.WalkDir(tree, start, func(name string, entry fs.DirEntry, err error) error {
		return s.visit(name, entry, name == start, err)
	}); err != nil {
		return nil, err
	}
	if s.fileBased && (s.folders == nil || s.exists(".indexignore")) {
		return loadFileBased(tree, start)
	}
	if s.unreadable != nil && s.folders == nil {
		return nil, s.unreadable
	}
	bundles := slices.Clone(s.folders)
	var configMaps []Object
	for _, dir := range slices.Sorted(maps.Keys(s.loose)) {
		configMaps = append(configMaps, slices.DeleteFunc(ofKind(s.loose[dir], "ConfigMap"), isNoCatalog)...)
		// An operator's repository keeps templates of its CSV beside the finished bundles.
		if declared := s.packageAbove(dir); declared != "" || s.folders == nil {
			bundles = append(bundles, looseBundles(s.loose[dir], declared)...)
		}
	}
	switch {
	case len(bundles) > 0 || len(s.templates) > 0:
		return s.publish(bundles, pull)
	case len(configMaps) > 1:
		return nil, configMaps[1].Document.Errorf("this is a second ConfigMap catalog; check one at a time")
	case len(configMaps) == 1:
		var cm corev1.ConfigMap
		if err := configMaps[0].Document.Decode(&cm); err != nil {
			return nil, err
		}
		return fromConfigMap(cm.Data), nil
	}
	return nil, errors.New("found no bundle, package manifest, file-based catalog, catalog template or ConfigMap catalog")
}

func (s *survey) visit(name string, entry fs.DirEntry, isStart bool, err error) error {
	if s.files++; s.files > MaxFiles {
		return fmt.Errorf("there are more files than the limit of %d", MaxFiles)
	}
	switch {
	case err != nil:
		return err
	case !entry.IsDir():
		return s.visitFile(name, isStart)
	case isHidden(name), s.isProject && !isStart && name != projectBundleDir && name != templatesDir:
		return fs.SkipDir
	case s.isBundle(name, isStart):
		m, err := readBundle(s.tree, name)
		if err != nil {
			return err
		}
		s.folders = append(s.folders, m.bundle("", path.Join(name, manifestsDir)))
		return fs.SkipDir
	}
	return nil
}

// isBundle takes a folder that was named for a bundle even if it lacks its metadata, so that this is what gets reported.
func (s *survey) isBundle(dir string, isStart bool) bool {
	meant := isStart && !s.exists(projectBundleDir, manifestsDir) || s.isProject && !isStart
	return s.isDir(dir, manifestsDir) && (meant || s.isDir(dir, metadataDir))
}

func (s *survey) exists(elements ...string) bool {
	_, err := fs.Stat(s.tree, path.Join(elements...))
	return err == nil
}

func (s *survey) isDir(elements ...string) bool {
	info, err := fs.Stat(s.tree, path.Join(elements...))
	return err == nil && info.IsDir()
}

func (s *survey) visitFile(name string, isStart bool) error {
	amongTemplates := path.Base(path.Dir(name)) == templatesDir
	// A file-based catalog can be large, and is read again if it turns out to be what was meant.
	if !isStart && (isHidden(name) || !manifest.HasExtension(name) || s.fileBased && !strings.Contains(name, "template")) {
		return nil
	}
	data, err := readFile(s.tree, name)
	if err == nil {
		err = s.read(name, data)
	}
	// Without its template, an operator would be judged by other edges than it has.
	if err != nil && (amongTemplates || templateSchemaLine.Match(data)) {
		return err
	}
	s.unreadable = cmp.Or(s.unreadable, err)
	return nil
}

var templateSchemaLine = regexp.MustCompile(`(?im)^\W*schema\W+olm\.(template\.|semver)`)

func (s *survey) read(name string, data []byte) error {
	documents, err := manifest.Parse(name, data)
	dir := path.Dir(name)
	if err == nil && documents == nil && path.Base(dir) == templatesDir {
		return fmt.Errorf("%s is empty", name)
	}
	s.loose[dir] = append(s.loose[dir], objectsAmong(documents)...)
	for _, document := range documents {
		var keys struct{ Schema, PackageName any }
		if document.Decode(&keys) != nil {
			continue
		}
		switch schema, _ := keys.Schema.(string); {
		case schema == declcfg.SchemaPackage, schema == declcfg.SchemaChannel, schema == declcfg.SchemaBundle:
			s.fileBased = true
		case templateFactories[schema] != nil:
			s.templates = append(s.templates, &template{Document: document, schema: schema})
		case strings.HasPrefix(schema, "olm.template."):
			return document.Errorf("opm has no template with the schema %q", schema)
		case keys.PackageName != nil:
			var declared catalog.PackageManifest
			if err := document.Decode(&declared); err != nil {
				return err
			}
			s.packages[dir] = append(s.packages[dir], declared)
		}
	}
	return err
}

// packageAbove returns the name in the package file of dir or of its parent, or "".
func (s *survey) packageAbove(dir string) string {
	if declared := slices.Concat(s.packages[dir], s.packages[path.Dir(dir)]); len(declared) > 0 {
		return declared[0].PackageName
	}
	return ""
}

func isNoCatalog(configMap Object) bool {
	data, _, _ := unstructured.NestedMap(configMap.Object, "data")
	return data[catalog.KeyCSVs] == nil && data[catalog.KeyPackages] == nil
}

// looseBundles makes a bundle of each CSV in a folder of the package-manifest layout. The oldest
// form of it has many CSVs in one folder, each taking the CRDs that it owns.
func looseBundles(objects []Object, packageName string) []*Bundle {
	var bundles []*Bundle
	csvs := ofKind(objects, v1alpha1.ClusterServiceVersionKind)
	for _, csv := range csvs {
		own := objects
		if len(csvs) > 1 {
			var declared catalog.CSV
			_ = csv.Document.Decode(&declared) // newManifests reports it.
			own = []Object{csv}
			for _, crd := range ofKind(objects, KindCRD) {
				if slices.ContainsFunc(declared.OwnedCRDs(), func(api catalog.API) bool { return api.Name == crd.GetName() }) {
					own = append(own, crd)
				}
			}
		}
		bundles = append(bundles, newManifests(own).withFiles().bundle(packageName, csv.Document.File))
	}
	return bundles
}
