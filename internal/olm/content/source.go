// Package content reads what operator authors publish, in any of OLM's layouts, and packs it again
// for a cluster to install.
package content

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/blang/semver/v4"

	"github.com/olmconform/olmconform/internal/olm/catalog"
)

// Source is the content of one path or image.
type Source struct {
	// Name is the path or the image, as the user gave it.
	Name string
	// Catalog is nil if the packages and channels are not valid. Fault then says why.
	Catalog *catalog.Catalog
	Fault   error
	// Bundles are in the order of their packages and versions.
	Bundles  []*Bundle
	Warnings []string

	// graphs says where the edges of each package come from.
	graphs map[string]updateGraph
}

func newSource(bundles []*Bundle) *Source {
	return &Source{
		Bundles: bundles, Catalog: &catalog.Catalog{Packages: map[string]*catalog.Package{}}, graphs: map[string]updateGraph{},
	}
}

func (s *Source) warn(format string, args ...any) {
	if warning := fmt.Sprintf(format, args...); !slices.Contains(s.Warnings, warning) {
		s.Warnings = append(s.Warnings, warning)
	}
}

// Load reads a path, or else pulls an image. It fails on what cannot be read. What can be read but
// is wrong is recorded as a fault of the source or of a bundle. pull is for the images that a catalog template names.
func Load(ctx context.Context, name string, pull Puller) (*Source, error) {
	if _, err := os.Stat(name); !errors.Is(err, fs.ErrNotExist) {
		return loadNamedPath(name, pull)
	}
	source, err := loadImage(ctx, name)
	return named(name, source, err)
}

// LoadPath is Load for a folder, a file or an image archive.
func LoadPath(name string) (*Source, error) { return loadNamedPath(name, nil) }

func loadNamedPath(name string, pull Puller) (*Source, error) {
	info, err := os.Stat(name)
	if err != nil {
		return nil, err
	}
	source, err := loadPath(name, info, pull)
	return named(name, source, err)
}

func named(name string, source *Source, err error) (*Source, error) {
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	source.Name = name
	slices.SortStableFunc(source.Bundles, byPackageAndVersion)
	for _, b := range source.Bundles {
		if b.Manifests != nil && b.unreadable != nil && source.AgeOf(b) == Latest {
			return nil, fmt.Errorf("%s: %w", name, b.unreadable)
		}
	}
	return source, nil
}

func byPackageAndVersion(a, b *Bundle) int {
	return cmp.Or(cmp.Compare(a.Package, b.Package), byVersion(a, b))
}

func loadPath(name string, info fs.FileInfo, pull Puller) (*Source, error) {
	if !info.IsDir() && filepath.Ext(name) == ".tar" {
		return loadArchive(name)
	}
	dir, start := name, "."
	if !info.IsDir() {
		file, err := filepath.EvalSymlinks(name)
		if err != nil {
			return nil, err
		}
		dir, start = filepath.Dir(file), filepath.Base(file)
	}
	// Bundles are packed into images and pushed, so a link must not bring in a file from elsewhere.
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	source, err := loadTree(root.FS(), start, pull)
	if err == nil && len(source.Bundles) == 1 && source.Bundles[0].Manifests != nil && source.Bundles[0].dir == "." {
		err = source.readCIConfigAbove(dir)
	}
	return source, err
}

// readCIConfigAbove lets one version of an operator, named alone, keep the update graph of the operator's folder.
func (s *Source) readCIConfigAbove(dir string) error {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return err
	}
	var config ciConfig
	if err := readSettings(os.DirFS(filepath.Dir(dir)), ".", "ci", &config); err != nil && !errors.Is(err, fs.ErrPermission) {
		return fmt.Errorf("../%w", err)
	}
	if config.UpdateGraph.isOrdered() {
		s.graphs[s.Bundles[0].Package] = config.UpdateGraph
	}
	return nil
}

// Bundle returns the bundle with the given package and name, or nil.
func (s *Source) Bundle(packageName, name string) *Bundle {
	for _, b := range s.BundlesOf(packageName) {
		if b.Name == name {
			return b
		}
	}
	return nil
}

// BundlesOf returns the bundles of one package, oldest first.
func (s *Source) BundlesOf(packageName string) []*Bundle {
	start, _ := slices.BinarySearchFunc(s.Bundles, packageName, func(b *Bundle, name string) int { return cmp.Compare(b.Package, name) })
	end := start
	for end < len(s.Bundles) && s.Bundles[end].Package == packageName {
		end++
	}
	return slices.Clip(s.Bundles[start:end])
}

// Age says whether a bundle is today's release.
type Age int

// The ages.
const (
	// Latest is the newest version of its package, or the head of the default channel.
	Latest Age = iota
	// Head is the head of some other channel.
	Head
	// Earlier is any other version.
	Earlier
)

// AgeOf returns the age of one of the source's bundles.
func (s *Source) AgeOf(b *Bundle) Age {
	versions := s.BundlesOf(b.Package)
	versionUnknown := b.Manifests != nil && b.CSV == nil && b.Version.EQ(semver.Version{})
	if b == versions[len(versions)-1] || b.unreleased || versionUnknown {
		return Latest
	}
	if s.Catalog == nil || s.Catalog.Packages[b.Package] == nil {
		return Earlier
	}
	p, age := s.Catalog.Packages[b.Package], Earlier
	for _, channel := range p.Channels {
		if channel.Head == b.Name && channel.Name == p.DefaultChannel {
			return Latest
		} else if channel.Head == b.Name {
			age = Head
		}
	}
	return age
}
