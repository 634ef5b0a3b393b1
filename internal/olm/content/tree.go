package content

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	"github.com/operator-framework/operator-registry/alpha/declcfg"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/olmconform/olmconform/internal/olm/catalog"
	"github.com/olmconform/olmconform/internal/olm/manifest"
)

// MaxFiles is how many files a folder or an image may hold.
const MaxFiles = 200_000

// survey is what a tree of files turned out to hold.
type survey struct {
	tree      fs.FS
	files     int
	fileBased bool
	bundles   []*Bundle
	// loose has the objects that are in no bundle, and packages the package files, both by folder.
	loose    map[string][]Object
	packages map[string][]catalog.PackageManifest
	// unreadable matters only if the tree is no file-based catalog, which may ignore that file.
	unreadable error
}

// loadTree recognises the layout of a folder, or of one file, by what the files hold.
func loadTree(tree fs.FS, start string) (*Source, error) {
	s := survey{tree: tree, loose: map[string][]Object{}, packages: map[string][]catalog.PackageManifest{}}
	if err := fs.WalkDir(tree, start, func(name string, entry fs.DirEntry, err error) error {
		return s.visit(name, entry, name == start, err)
	}); err != nil {
		return nil, err
	}
	if s.fileBased {
		return loadFileBased(tree, start)
	}
	if s.unreadable != nil {
		return nil, s.unreadable
	}
	var configMaps []Object
	for _, dir := range slices.Sorted(maps.Keys(s.loose)) {
		configMaps = append(configMaps, slices.DeleteFunc(ofKind(s.loose[dir], "ConfigMap"), isNoCatalog)...)
		// An operator's repository keeps templates of its CSV beside the finished bundles.
		if declared := s.packageAbove(dir); declared != "" || !s.hasBundleFolder() {
			s.bundles = append(s.bundles, looseBundles(s.loose[dir], declared)...)
		}
	}
	switch {
	case len(s.bundles) > 0:
		return fromBundles(s.bundles, slices.Concat(slices.Collect(maps.Values(s.packages))...)), nil
	case len(configMaps) > 1:
		return nil, configMaps[1].Document.Errorf("this is a second ConfigMap catalog; check one at a time")
	case len(configMaps) == 1:
		var cm corev1.ConfigMap
		if err := configMaps[0].Document.Decode(&cm); err != nil {
			return nil, err
		}
		return fromConfigMap(cm.Data), nil
	}
	return nil, errors.New("found no bundle, package manifest, file-based catalog or ConfigMap catalog")
}

func (s *survey) visit(name string, entry fs.DirEntry, isStart bool, err error) error {
	if s.files++; s.files > MaxFiles {
		return fmt.Errorf("there are more files than the limit of %d", MaxFiles)
	}
	switch {
	case err != nil:
		return err
	case entry.IsDir() && isHidden(name):
		return fs.SkipDir
	case entry.IsDir() && s.has(name, manifestsDir) && (isStart || s.has(name, metadataDir)):
		m, err := readBundle(s.tree, name)
		if err != nil {
			return err
		}
		s.bundles = append(s.bundles, m.bundle("", path.Join(name, manifestsDir)))
		return fs.SkipDir
	case isStart && !entry.IsDir(), !entry.IsDir() && !isHidden(name) && manifest.HasExtension(name):
		s.unreadable = cmp.Or(s.unreadable, s.read(name))
	}
	if s.fileBased {
		return fs.SkipAll
	}
	return nil
}

func (s *survey) has(dir, folder string) bool {
	info, err := fs.Stat(s.tree, path.Join(dir, folder))
	return err == nil && info.IsDir()
}

func (s *survey) hasBundleFolder() bool { return len(s.bundles) > 0 && s.bundles[0].packageName != "" }

func (s *survey) read(name string) error {
	data, err := readFile(s.tree, name)
	if err != nil {
		return err
	}
	documents, err := manifest.Parse(name, data)
	dir := path.Dir(name)
	s.loose[dir] = append(s.loose[dir], objectsAmong(documents)...)
	for _, document := range documents {
		var keys struct{ Schema, PackageName any }
		if document.Decode(&keys) != nil {
			continue
		}
		if keys.Schema == declcfg.SchemaPackage || keys.Schema == declcfg.SchemaChannel || keys.Schema == declcfg.SchemaBundle {
			s.fileBased = true
		} else if keys.PackageName != nil {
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
